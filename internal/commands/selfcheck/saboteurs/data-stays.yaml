symptom: a CRD loses a field that its operator brought
rules:
  - verbs: [create, update, patch]
    resources: [customresourcedefinitions]
    action: rewrite
    remove: [spec.versions.*.schema.openAPIV3Schema.properties.spec.properties.colour]
victims:
  - scenario: law-data-stays
    step: the law "data-stays" holds
control: law-no-silent-stall
