@laws
Feature: The laws
  Every scenario is judged by the laws. These put each to the test on its own, and are where its saboteur strikes.

  @beyond @id:law-data-stays
  Scenario: An upgrade leaves a CRD with all that the new version brought, and with its objects
    Given a catalog offering:
      | package | version | replaces | provides | crd fields     |
      | lantern | 1.0.0   |          | Widget   | colour         |
      | lantern | 2.0.0   | 1.0.0    | Widget   | colour, weight |
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    And a "Widget" of size 3 with the field "colour" is stored
    When the install plan for "lantern" 2.0.0 is approved
    Then "lantern" 2.0.0 is installed
    And the law "data-stays" holds

  @beyond @id:law-no-way-back
  Scenario: A withdrawn head takes no operator back to an earlier version
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 2.0.0   | 1.0.0    |
      | lantern | 3.0.0   | 2.0.0    |
    And "lantern" 2.0.0 has been installed with:
      | approval | Manual |
    And the catalog withdraws "lantern" 3.0.0
    And the catalog serves "lantern" 2.0.0
    And the subscription to "lantern" is changed to:
      | approval | Automatic |
    And the target comes to rest
    When "lantern" 2.0.0 is deleted
    Then "lantern" 2.0.0 has been replaced
    And the law "no-way-back" holds

  @beyond @id:law-rights-have-a-source
  Scenario: An operator's rights go where its group goes
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And the OperatorGroup is created with:
      | targets | north |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may get "configmaps" in "north"
    When the OperatorGroup is changed to:
      | targets | south |
    Then the ServiceAccount "lantern" may get "configmaps" in "south"
    And the law "rights-have-a-source" holds

  @beyond @id:law-neighbours-are-safe
  Scenario: A newer version in one namespace leaves the older in another healthy
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And a catalog "newer" in "north" offering:
      | package | version | provides | crd fields |
      | lantern | 2.0.0   | Widget   | colour     |
    And "lantern" 1.0.0 has been installed with:
      | catalog | main |
    And the target comes to rest
    When a subscription to "lantern" is created in "north"
    Then the install plan for "lantern" 2.0.0 in "north" is in phase Complete
    And the law "neighbours-are-safe" holds

  @core @id:law-status-is-true
  Scenario: A CSV's phase follows its Deployment
    Given a catalog offering:
      | package | version | readiness gate |
      | lantern | 1.0.0   | yes            |
    And a subscription to "lantern" is created
    And the pods of "lantern" are released
    And "lantern" 1.0.0 is installed
    And the target comes to rest
    When one pod of "lantern" turns unready
    Then the law "status-is-true" holds

  @beyond @id:law-no-silent-stall
  Scenario: A Subscription moves on with its catalog
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces |
      | lantern | 2.0.0   | 1.0.0    |
    Then the law "no-silent-stall" holds

  @beyond @id:law-nothing-is-left
  Scenario: An operator takes with it all that it brought
    Given a catalog offering:
      | package | version | cluster permissions | webhooks   | ships                               |
      | lantern | 1.0.0   | list nodes          | validating | ConfigMap settings, PriorityClass a |
    And "lantern" 1.0.0 has been installed
    When "lantern" 1.0.0 is uninstalled
    Then the law "nothing-is-left" holds

  @beyond @id:law-goes-quiet
  Scenario: After an install there is nothing more to write
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When if possible, the catalog's pod is deleted
    Then the law "goes-quiet" holds

  @beyond @id:law-history-does-not-matter
  Scenario: An upgraded operator is like a new one
    Given a catalog offering:
      | package | version | replaces | env        | permissions    | ships              |
      | lantern | 1.0.0   |          | MODE=plain | get configmaps | ConfigMap settings |
      | lantern | 2.0.0   | 1.0.0    |            | list secrets   | ConfigMap settings |
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    When the install plan for "lantern" 2.0.0 is approved
    Then "lantern" 2.0.0 is installed
    And the law "history-does-not-matter" holds
