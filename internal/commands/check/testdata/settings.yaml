apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: lantern-system
data:
  colour: amber
