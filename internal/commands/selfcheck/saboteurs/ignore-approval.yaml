# Approving the plan as it is made leaves no moment in which it could be seen to wait.
symptom: a manual plan is applied without approval
rules:
  - verbs: [create]
    resources: [installplans]
    action: rewrite
    set: {spec.approved: true}
victims:
  - scenario: approval-first-install
    step: awaits approval
  - scenario: approval-strictest-wins
    step: awaits approval
control: config-as-reported
