# Saboteurs start after the set-up, which here leaves the CSV Installing.
symptom: a Deployment is not updated while its CSV is Installing
rules:
  - verbs: [update, patch]
    resources: [deployments]
    action: drop
victims:
  - scenario: config-while-installing
    step: the Deployment "lantern" runs with these settings within
control: catalog-account-restored
