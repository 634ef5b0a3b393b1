@operator-groups
Feature: Copied CSVs
  Each target namespace gets a copy of the CSV, so that its users can see the operator.

  @core @OG-07 @OG-08 @gh-736 @id:copies-follow
  Scenario: Copies follow the original's phase and the group's targets, and go with the original
    Given the OperatorGroup is created with:
      | targets | north, west |
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    Then "lantern" 1.0.0 is copied to "north" and "west"
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 in "north" is in phase Succeeded with reason Copied
    When the OperatorGroup is changed to:
      | targets | south, west |
    Then "lantern" 1.0.0 is copied to "south" and "west"
    And "lantern" 1.0.0 in "north" has come and gone
    And "lantern" 1.0.0 in "west" has never been replaced
    When "lantern" 1.0.0 is deleted
    Then "lantern" 1.0.0 in "south" does not exist
    And "lantern" 1.0.0 in "west" does not exist

  @core @bz-1789920 @id:copies-not-claimed
  Scenario: A copy is not claimed by the group of the namespace that it is in
    Given the OperatorGroup in "tenant" is created with:
      | targets | tenant |
    And the OperatorGroup is created with:
      | targets | tenant |
    When "lantern" 1.0.0 is created by hand
    Then "lantern" 1.0.0 is installed
    And "lantern" 1.0.0 in "tenant" has these annotations, and stays so:
      | olm.operatorNamespace | home |
    When "lantern" 1.0.0 is deleted
    Then "lantern" 1.0.0 in "tenant" does not exist

  @extended @bz-1906134 @id:copies-have-no-condition
  Scenario: A copy gets no OperatorCondition
    Given the OperatorGroup is created with:
      | targets | north |
    When "lantern" 1.0.0 is created by hand
    Then the OperatorCondition "lantern.v1.0.0" exists
    And "lantern" 1.0.0 is copied to "north"
    And the OperatorCondition "lantern.v1.0.0" in "north" has never existed, and stays so

  # The original is left to age, since times are kept in whole seconds.
  @core @bz-1905599 @gh-616 @id:copies-come-back
  Scenario: A copy that is made later still has the original's time of update
    Given the OperatorGroup is created with:
      | targets | north |
    And "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is installed, and stays so
    When "lantern" 1.0.0 in "north" is deleted
    And "lantern" 1.0.0 is patched with this YAML
      """
      metadata: {labels: {team: blue}}
      """
    Then "lantern" 1.0.0 in "north" has been replaced
    And "lantern" 1.0.0 is copied to "north"
    And "lantern" 1.0.0 in "north" has these labels:
      | team | blue |

  # The plan is left to settle, since one that runs again from a stale cache mends this by accident.
  @beyond @gh-3866 @id:copies-are-no-install
  Scenario: A subscription made beside a copy has its operator once the original is gone
    Given the OperatorGroup is created with:
      | targets | north |
    And a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    And "lantern" 1.0.0 is copied to "north"
    And a catalog "local" in "north" offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And a subscription to "lantern" is created in "north"
    And the install plan for "lantern" 1.0.0 in "north" is in phase Complete, and stays so
    When "lantern" 1.0.0 is uninstalled
    Then "lantern" 1.0.0 is installed in "north"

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
