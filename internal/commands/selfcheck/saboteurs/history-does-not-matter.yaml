symptom: an upgrade leaves a Deployment unlike a new one
rules:
  - verbs: [update, patch]
    resources: [deployments]
    action: rewrite
    set: {spec.template.spec.hostname: stale}
victims:
  - scenario: law-history-does-not-matter
    step: the law "history-does-not-matter" holds
control: law-status-is-true
