apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: oil.v1.0.0
  annotations:
    alm-examples: '[{"apiVersion": "example.com/v1", "kind": "Barrel"}]'
spec:
  displayName: oil
  version: 1.0.0
  minKubeVersion: 1.25.0
  provider: {name: Example}
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: AllNamespaces, supported: false}
  customresourcedefinitions:
    owned:
      - {name: barrels.example.com, kind: Barrel, version: v1}
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: oil
          rules: [{apiGroups: [example.com], resources: [barrels], verbs: [list]}]
      deployments:
        - name: oil
          spec:
            selector: {matchLabels: {app: oil}}
            template:
              metadata: {labels: {app: oil}}
              spec:
                serviceAccountName: oil
                containers:
                  - name: operator
                    image: registry.invalid/oil:1.0.0
                    resources: {requests: {memory: 64Mi}}
