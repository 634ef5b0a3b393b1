symptom: cluster-wide objects outlive their operator
rules:
  - verbs: [delete]
    resources: [priorityclasses, validatingwebhookconfigurations]
    action: drop
victims:
  - scenario: law-nothing-is-left
    step: the law "nothing-is-left" holds
control: law-status-is-true
