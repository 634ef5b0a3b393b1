@operator-groups
Feature: What OLMConfig says of copies

  @extended @exclusive @OG-15 @id:copies-off-stays-reported
  Scenario: OLMConfig goes on reporting that copies are off once they have gone
    Given the namespace "tenant" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | all namespaces |
    And "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is copied to "tenant"
    When copied CSVs are switched off
    And "lantern" 1.0.0 in "tenant" does not exist
    And the target comes to rest
    Then OLMConfig reports that copied CSVs are off, and stays so
