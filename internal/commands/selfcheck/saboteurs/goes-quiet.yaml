symptom: a catalog's pod is replaced without end
rules:
  - verbs: [watch]
    resources: [pods]
    action: rewrite
    set: {status.phase: Failed}
victims:
  - scenario: law-goes-quiet
    step: the law "goes-quiet" holds
control: law-status-is-true
