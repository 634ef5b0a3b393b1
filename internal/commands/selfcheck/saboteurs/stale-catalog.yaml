# The old pod is never replaced, so it goes on serving what it started with.
symptom: a changed catalog serves its old content
rules:
  - verbs: [create, delete]
    resources: [pods]
    action: drop
victims:
  - scenario: catalog-update-reconnects
    step: the catalog's pod has been replaced
  - scenario: catalog-update-image
    step: the catalog's pod has been replaced
control: config-as-reported
