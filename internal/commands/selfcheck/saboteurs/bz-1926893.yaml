symptom: the Deployment loses the CSV's resources
rules:
  - verbs: [create, update, patch]
    resources: [deployments]
    action: rewrite
    remove: [spec.template.spec.containers.*.resources]
victims:
  - scenario: resources-as-reported
    step: the Deployment "lantern" runs with these settings
  - scenario: resources-kept
    step: the Deployment "lantern" runs with these settings
  - scenario: resources-survive-upgrade
    step: the Deployment "lantern" runs with these settings
control: config-as-reported
