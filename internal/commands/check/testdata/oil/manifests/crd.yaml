apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: barrels.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Barrel, plural: barrels}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
