symptom: a Subscription's status is never written
rules:
  - verbs: [update, patch]
    resources: [subscriptions/status]
    action: drop
victims:
  - scenario: subscription-catalog-health
    step: has the condition CatalogSourcesUnhealthy=False
  - scenario: subscription-catalog-returns
    step: has the condition CatalogSourcesUnhealthy=True
control: catalog-account-restored
