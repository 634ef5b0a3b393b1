symptom: an install stops a shared CRD from being served
rules:
  - verbs: [create, update, patch]
    resources: [customresourcedefinitions]
    action: rewrite
    set: {spec.versions.*.served: false}
victims:
  - scenario: law-neighbours-are-safe
    step: the law "neighbours-are-safe" holds
control: law-status-is-true
