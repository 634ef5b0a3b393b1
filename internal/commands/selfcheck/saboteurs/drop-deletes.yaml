symptom: what should be deleted stays
rules:
  - verbs: [delete, deletecollection]
    action: drop
victims:
  - scenario: removal-leaves-data
    step: there are 0 ClusterRoles
control: config-as-reported
