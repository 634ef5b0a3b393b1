apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: lantern.v1.0.0
  annotations:
    alm-examples: '[{"apiVersion": "example.com/v1", "kind": "Wick", "spec": {"length": 3}}]'
spec:
  displayName: lantern
  version: 1.0.0
  minKubeVersion: 1.25.0
  provider: {name: Example}
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: AllNamespaces, supported: false}
  customresourcedefinitions:
    owned:
      - {name: wicks.example.com, kind: Wick, version: v1}
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: lantern
          rules: [{apiGroups: [example.com], resources: [wicks], verbs: [list]}]
      deployments:
        - name: lantern
          spec:
            selector: {matchLabels: {app: lantern}}
            template:
              metadata: {labels: {app: lantern}}
              spec:
                serviceAccountName: lantern
                containers:
                  - name: operator
                    image: registry.invalid/lantern:1.0.0
                    resources: {requests: {memory: 64Mi}}
