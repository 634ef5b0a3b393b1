@hand-over @exclusive @beyond
Feature: A cluster that is restored from a backup
  Its objects come back with new UIDs, and without their statuses and owner references.

  Background:
    Given the namespace "north" has no OperatorGroup
    And the namespace "south" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | north |
    And a catalog offering:
      | package | version | webhooks   | permissions    | cluster permissions | ships              |
      | lantern | 1.0.0   | validating | get configmaps | list nodes          | ConfigMap settings |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    And the ServiceAccount "lantern" may get "configmaps" in "north"

  @id:restore-keeps-rights
  Scenario: An operator runs again with its rights, which follow its group and go with it
    When the target takes over a cluster restored from a backup
    Then "lantern" 1.0.0 is installed
    And the validating webhook of "lantern" intercepts requests in "north"
    And the ServiceAccount "lantern" may list "nodes" everywhere, and stays so
    When the OperatorGroup is changed to:
      | targets | south |
    Then the ServiceAccount "lantern" may get "configmaps" in "south"
    And the ServiceAccount "lantern" may not get "configmaps" in "north"
    And there is 1 ValidatingWebhookConfiguration
    When "lantern" 1.0.0 is uninstalled
    Then the ServiceAccount "lantern" may not list "nodes" everywhere
    And there are 0 ValidatingWebhookConfigurations

  @id:restore-upgrades
  Scenario: Its Subscription takes it up, and upgrades it
    Given a user adds the key "password" to the ConfigMap "settings"
    When the target takes over a cluster restored from a backup
    Then the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    When the catalog adds:
      | package | version | replaces | webhooks   | permissions    | ships              |
      | lantern | 2.0.0   | 1.0.0    | validating | get configmaps | ConfigMap settings |
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    And the ConfigMap "settings" has the keys "version" and "password"
    And the field "data.version" of the ConfigMap "settings" is "2.0.0"
    And there is 1 ValidatingWebhookConfiguration
