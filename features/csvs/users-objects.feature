@csvs @beyond
Feature: A user's object with a name that an operator wants
  It stays as it is, and the install says what is in its way.

  @id:users-object-stops-csv
  Scenario Outline: A user's <kind> is left alone, and the CSV fails until it has gone
    Given a user has made the <kind> "<name>"
    And a user has made the <kind> "<name>" in "north"
    And a catalog offering:
      | package | version | deployments | webhooks   |
      | lantern | 1.0.0   | lamp, other | validating |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is in phase Failed with reason OwnerConflict
    And the <kind> "<name>" is as it was before
    And the <kind> "<name>" has never been replaced
    And the <kind> "<name>" has these labels:
      | olm.* | none |
    When the <kind> "<name>" is deleted
    Then "lantern" 1.0.0 is installed

    Examples:
      | kind       | name              |
      | Deployment | lamp              |
      | Service    | lamp-service      |
      | Secret     | lamp-service-cert |

  @id:users-object-stops-plan
  Scenario Outline: A user's <kind> is left alone, and the plan says why it cannot go on
    Given a user has made the <kind> "settings"
    And a user has made the <kind> "settings" in "north"
    And a catalog offering:
      | package | version | ships                         |
      | lantern | 1.0.0   | <kind> other, <kind> settings |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 explains why it cannot go on
    And the <kind> "settings" is as it was before
    When the <kind> "settings" is deleted
    Then the install plan for "lantern" 1.0.0 is in phase Complete

    Examples:
      | kind      |
      | ConfigMap |
      | Secret    |
      | Service   |
      | Role      |
