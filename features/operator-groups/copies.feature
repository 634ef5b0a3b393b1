@operator-groups
Feature: Copied CSVs
  Each target namespace gets a copy of the CSV, so that its users can see the operator.

  @core @OG-07 @OG-08 @id:copies-follow
  Scenario: Copies follow the original's phase and the group's targets, and go with the original
    Given the OperatorGroup is created with:
      | targets | north |
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    Then "lantern" 1.0.0 is copied to "north"
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 in "north" is in phase Succeeded with reason Copied
    When the OperatorGroup is changed to:
      | targets | south |
    Then "lantern" 1.0.0 is copied to "south"
    And "lantern" 1.0.0 in "north" does not exist
    When "lantern" 1.0.0 is deleted
    Then "lantern" 1.0.0 in "south" does not exist

  @core @bz-1789920 @exclusive @id:copies-not-claimed
  Scenario: A copy is not claimed by the group of the namespace that it is in
    Given the OperatorGroup in "tenant" is created with:
      | targets | tenant |
    And the OperatorGroup is created with:
      | targets | all namespaces |
    When "lantern" 1.0.0 is created by hand
    Then "lantern" 1.0.0 is installed
    And "lantern" 1.0.0 in "tenant" has these annotations, and stays so:
      | olm.operatorNamespace | home |
    When "lantern" 1.0.0 is deleted
    Then "lantern" 1.0.0 in "tenant" does not exist

  @extended @OG-15 @exclusive @id:copies-disabled
  Scenario: OLMConfig switches the copies of all-namespaces operators off and on
    Given the namespace "tenant" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | all namespaces |
    And "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is copied to "tenant"
    When copied CSVs are switched off
    Then "lantern" 1.0.0 in "tenant" does not exist
    And OLMConfig reports that copied CSVs are off
    When copied CSVs are switched on
    Then "lantern" 1.0.0 is copied to "tenant"
    And OLMConfig reports that copied CSVs are on
