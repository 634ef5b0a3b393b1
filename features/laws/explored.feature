@laws @beyond
Feature: What the explorer has found
  Each is the heart of a walk that broke a law in upstream or in the reference.

  @id:explored-name-taken
  Scenario: A CSV whose Deployment's name is taken fails once, and not over and over
    Given a user has made the Deployment "lamp"
    When "lantern" 1.0.0 is created by hand with:
      | deployments | lamp |
    Then "lantern" 1.0.0 has passed through Failed
    And the law "goes-quiet" holds

  @id:explored-two-subscriptions
  Scenario: Two Subscriptions to one package do not fight over their plans
    Given a catalog offering:
      | package | version | channels     | depends on   |
      | lantern | 1.0.0   | stable       | wick >=1.0.0 |
      | wick    | 1.0.0   | stable, fast |              |
    And "lantern" 1.0.0 has been installed
    And the subscription to "wick" is AtLatestKnown with 1.0.0 installed
    And a subscription to "wick" is created
    And the target comes to rest
    When "wick" 1.0.0 is deleted
    Then "wick" 1.0.0 has been replaced
    And the law "goes-quiet" holds

  @id:explored-csv-deleted
  Scenario: A Subscription does not go on naming a CSV that has been deleted
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    When "lantern" 1.0.0 is deleted
    Then the law "status-is-true" holds

  @id:explored-no-group
  Scenario: A Subscription in a namespace without an OperatorGroup is told why nothing happens
    Given the namespace "home" has no OperatorGroup
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the law "no-silent-stall" holds

  @id:explored-group-deleted
  Scenario: An operator's rights in its targets go with its OperatorGroup
    Given a catalog offering:
      | package | version | permissions  |
      | lantern | 1.0.0   | list secrets |
    And the OperatorGroup is created with:
      | targets | north |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may list "secrets" in "north"
    When the OperatorGroup is deleted
    Then the law "rights-have-a-source" holds

  @id:explored-failed-then-retargeted
  Scenario: An operator that fails to install loses its rights in a former target
    Given a catalog offering:
      | package | version | deployments | permissions  |
      | lantern | 1.0.0   | lamp        | list secrets |
    And a user has made the Deployment "lamp"
    And the OperatorGroup is created with:
      | targets | north |
    And a subscription to "lantern" is created
    And "lantern" 1.0.0 has passed through Failed
    When the OperatorGroup is changed to:
      | targets | south |
    Then the law "rights-have-a-source" holds

  @id:explored-replacing-then-retargeted
  Scenario: An operator whose successor never gets ready loses its rights in a former target
    Given a catalog offering:
      | package | version | permissions  |
      | lantern | 1.0.0   | list secrets |
    And the OperatorGroup is created with:
      | targets | north |
    And "lantern" 1.0.0 has been installed
    And the catalog adds:
      | package | version | replaces | permissions  | readiness gate |
      | lantern | 1.1.0   | 1.0.0    | list secrets | yes            |
    And "lantern" 1.1.0 is in phase Installing
    And "lantern" 1.0.0 is in phase Replacing
    When the OperatorGroup is changed to:
      | targets | south |
    Then the law "rights-have-a-source" holds
