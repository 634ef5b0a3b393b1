# The catalog's pod is replaced and serves the update, yet subscribers get no second plan.
symptom: a catalog's update does not reach its subscribers
rules:
  - verbs: [create, patch]
    resources: [installplans]
    action: fail
    status: 503
victims:
  - scenario: catalog-update-as-reported
    step: the install plan for "etcd" 0.9.4 exists within
  - scenario: catalog-update-local
    step: the install plan for "lantern" 1.1.0 exists within
  - scenario: catalog-update-twice
    step: the install plan for "lantern" 1.1.0 exists within
control: catalog-configmap-repair
