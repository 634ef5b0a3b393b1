symptom: a catalog's deleted ServiceAccount stays missing
rules:
  - verbs: [create, patch]
    resources: [serviceaccounts]
    action: drop
victims:
  - scenario: catalog-account-as-reported
    step: the catalog's ServiceAccount has been replaced within
  - scenario: catalog-account-restored
    step: the catalog's ServiceAccount has been replaced within
  - scenario: catalog-recovers
    step: the catalog's ServiceAccount has been replaced within
control: catalog-pod-evicted
