symptom: the Operator shows a CSV's condition with no type or status
rules:
  - verbs: [update, patch]
    resources: [operators/status]
    action: rewrite
    set:
      status.components.refs.*.conditions.*.type: ""
      status.components.refs.*.conditions.*.status: ""
victims:
  - scenario: operator-status-as-reported
    step: shows "lantern" 1.0.0 as Succeeded
  - scenario: operator-shows-success
    step: shows "lantern" 1.0.0 as Succeeded
  - scenario: operator-follows-phases
    step: shows "lantern" 1.0.0 as Pending
control: operator-adopts-components
