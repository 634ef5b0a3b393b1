symptom: a manual plan is applied without approval
rules:
  - verbs: [get, list, watch]
    resources: [installplans]
    action: rewrite
    set: {spec.approved: true}
victims:
  - scenario: approval-first-install
    step: awaits approval
  - scenario: approval-strictest-wins
    step: awaits approval
control: config-as-reported
