symptom: rights stay in a namespace that is no longer a target
rules:
  - verbs: [delete]
    resources: [roles, rolebindings]
    action: drop
victims:
  - scenario: law-rights-have-a-source
    step: the law "rights-have-a-source" holds
control: law-status-is-true
