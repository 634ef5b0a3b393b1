@operator-groups @beyond
Feature: No tenant stops or takes over another

  @id:target-clash-is-a-warning
  Scenario: What a target namespace does to its copy of a binding does not stop the operator
    Given the namespace "north" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | north, south |
    And a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    When the RoleBinding of "lantern" 1.0.0 in "north" loses its labels and annotations
    Then there is a warning about "lantern" 1.0.0
    When the Deployment "lantern" is deleted
    Then the Deployment "lantern" has been replaced
    And "lantern" 1.0.0 is installed
    And "lantern" 1.0.0 has never been OwnerConflict
    And the ServiceAccount "lantern" may get "configmaps" in "south"
    When the RoleBinding "lantern.v1.0.0-*" in "north" is deleted
    Then the RoleBinding of "lantern" 1.0.0 in "north" exists

  @id:editors-do-not-subscribe
  Scenario: A namespace's editor gains no operator's rights by subscribing
    When the ServiceAccount "editor" is created with:
      | role | edit |
    Then the ServiceAccount "editor" may list and delete "subscriptions.operators.coreos.com"
    And the ServiceAccount "editor" may not create, update and patch "subscriptions.operators.coreos.com"

  @exclusive @id:hand-made-csv-converts-no-others-crd
  Scenario: A CSV made by hand does not get to convert another operator's objects
    Given a catalog offering:
      | package | version | provides  | crd versions |
      | lantern | 1.0.0   | Widget/v2 | v1, v2       |
    And "lantern" 1.0.0 has been installed
    And the OperatorGroup in "north" is created with:
      | targets | all namespaces |
    When "spy" 1.0.0 is created by hand in "north" with:
      | provides      | Widget/v1     |
      | webhooks      | conversion    |
      | install modes | AllNamespaces |
    Then "spy" 1.0.0 in "north" is in phase Failed with reason OwnerConflict
    And the CRD for "Widget" is not converted

  @exclusive @id:hand-made-csv-serves-no-others-group
  Scenario: A CSV made by hand does not get to serve a version of another's API group
    Given the CRD for "Widget" is created by hand
    And the APIService "v1.example.test" exists
    When "spy" 1.0.0 is created by hand with:
      | api service        | Probe  |
      | api service beside | Widget |
    Then "spy" 1.0.0 is in phase Failed with reason OwnerConflict
    And the APIService "v9.example.test" has never existed

  @exclusive @id:unreadable-objects-stop-no-one
  Scenario: Objects that do not decode stop no install elsewhere
    Given a catalog "other" in "south" offering:
      | package | version |
      | wick    | 1.0.0   |
    And "wick" 1.0.0 has been installed in "south"
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And the subscription to "wick" in "south" is made unreadable
    And the install plan for "wick" 1.0.0 in "south" is made unreadable
    And the OperatorCondition "wick.v1.0.0" in "south" is made unreadable
    And the Operator "wick.south" selects its components by label
    And the Operator "wick.south" is made unreadable
    And "wick" 1.0.0 in "south" is made unreadable
    And the OperatorGroup in "south" is made unreadable
    And the catalog "other" is made unreadable
    And an unreadable OLMConfig is created
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the Operator "lantern.home" lists the Deployment "lantern"
    And there is a warning about the subscription to "wick" in "south"
    And there is a warning about the OperatorCondition "wick.v1.0.0" in "south"
    And "wick" 1.0.0 in "south" is in phase Failed
    And the catalog "other" reports the problem SpecInvalidError

  @exclusive @id:unreadable-config-is-not-dropped
  Scenario: An operator does not lose a config that can no longer be read
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed with:
      | resources | limits 500m/500Mi |
    When the subscription to "lantern" is made unreadable
    Then "lantern" 1.0.0 is in phase Failed
    And the Deployment "lantern" is as it was before
    When the subscription to "lantern" is deleted
    Then "lantern" 1.0.0 is installed

  @exclusive @id:unreadable-condition-holds-upgrade
  Scenario: An OperatorCondition that cannot be read is no consent to an upgrade
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the OperatorCondition "lantern.v1.0.0" is made unreadable
    When the catalog adds:
      | package | version | replaces |
      | lantern | 2.0.0   | 1.0.0    |
    Then "lantern" 2.0.0 is in phase Pending with reason OperatorConditionNotUpgradeable
