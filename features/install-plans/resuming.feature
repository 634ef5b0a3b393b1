@install-plans
Feature: A plan that is held up goes on by itself

  # It runs alone, since a neighbour's new role or account is also cause to try the plan again.
  @extended @exclusive @id:plan-resumes-without-account
  Scenario: A plan that waits for a missing account resumes when the group stops naming it
    Given the OperatorGroup is created with:
      | targets         | home      |
      | service account | installer |
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a subscription to "lantern" is created
    And the install plan for "lantern" 1.0.0 is in phase Installing, and stays so
    When the OperatorGroup is patched with this YAML
      """
      spec: {serviceAccountName: null}
      """
    Then "lantern" 1.0.0 is installed
