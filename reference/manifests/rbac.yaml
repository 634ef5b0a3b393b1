---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: olm-reference
  namespace: "{{ .Namespace }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-reference
rules:
  # OLM's own API.
  - apiGroups: [operators.coreos.com]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
  # Wide: before a CRD changes, its existing objects are checked against the new schema.
  # Their API group is not known beforehand.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  # Wide: an approved InstallPlan grants whatever rights its operator asks for.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [get, watch, create, update, patch, delete, bind, escalate]
  # Wide: a plan runs as its OperatorGroup's ServiceAccount where one is set.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  # Wide: catalogs, unpack Jobs, operators and their serving certificates live in any namespace.
  - apiGroups: [""]
    resources: [configmaps, pods, secrets, serviceaccounts, services]
    verbs: [get, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, watch, create, update, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, watch, create, update, patch, delete]
  # OperatorGroups label their target namespaces.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, watch, update, patch]
  # Wide: operators bring CRDs. There is no delete, so users' data is never removed.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, watch, create, update, patch]
  # Wide: operators bring webhooks and API services.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, watch, create, update, patch, delete]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, watch, create, update, patch, delete]
  # The other kinds that a bundle may ship.
  - apiGroups: [policy, scheduling.k8s.io, autoscaling.k8s.io, monitoring.coreos.com, console.openshift.io]
    resources:
      - poddisruptionbudgets
      - priorityclasses
      - verticalpodautoscalers
      - podmonitors
      - prometheusrules
      - servicemonitors
      - consoleclidownloads
      - consolelinks
      - consoleplugins
      - consolequickstarts
      - consoleyamlsamples
    verbs: [get, create, update, patch, delete]
  # At start, another OLM is recognised by what its account may do.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: olm-reference
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: olm-reference}
subjects:
  - {kind: ServiceAccount, name: olm-reference, namespace: "{{ .Namespace }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: olm-reference-leader-election
  namespace: "{{ .Namespace }}"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: olm-reference-leader-election
  namespace: "{{ .Namespace }}"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: olm-reference-leader-election}
subjects:
  - {kind: ServiceAccount, name: olm-reference, namespace: "{{ .Namespace }}"}
---
# Whoever may write a Subscription gets, through its operator, that operator's rights. So no one
# has this role until an administrator binds it, or labels it to be aggregated.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-reference-subscribe
rules:
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [create, update, patch, delete]
---
# What a namespace's admins and editors may do with OLM's API.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-reference-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, clusterserviceversions, installplans, subscriptions]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-reference-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, clusterserviceversions, installplans, operatorgroups, subscriptions]
    verbs: [get, list, watch]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests, packagemanifests/icon]
    verbs: [get, list]
