symptom: a CSV stays Succeeded without its Deployment
rules:
  - verbs: [update, patch]
    resources: [clusterserviceversions/status]
    action: drop
victims:
  - scenario: law-status-is-true
    step: the law "status-is-true" holds
control: law-goes-quiet
