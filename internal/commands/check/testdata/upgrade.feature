Feature: My operator

  @exclusive
  Scenario: An upgrade waits for approval
    Given a catalog offering what is in "lantern/1.0.0"
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    When the catalog moves on to what is in "lantern"
    And the install plan for "lantern" 2.0.0 is approved
    Then "lantern" 2.0.0 is installed
