symptom: what should be deleted stays
rules:
  - verbs: [delete, deletecollection]
    action: drop
victims:
  - scenario: removal-leaves-data
    step: the ServiceAccount "lantern" may not list "nodes" everywhere
control: config-as-reported
