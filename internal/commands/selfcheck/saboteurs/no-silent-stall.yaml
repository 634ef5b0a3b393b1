symptom: a catalog's new image is never noticed
rules:
  - verbs: [watch]
    resources: [catalogsources]
    action: drop
victims:
  - scenario: law-no-silent-stall
    step: the law "no-silent-stall" holds
control: law-status-is-true
