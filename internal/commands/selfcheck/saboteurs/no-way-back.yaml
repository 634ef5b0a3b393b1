symptom: a deleted CSV comes back at an earlier version
rules:
  - verbs: [create, update, patch]
    resources: [clusterserviceversions]
    action: rewrite
    set: {spec.version: 0.1.0}
victims:
  - scenario: law-no-way-back
    step: the law "no-way-back" holds
control: law-status-is-true
