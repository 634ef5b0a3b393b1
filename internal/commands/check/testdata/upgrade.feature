Feature: My operator

  @exclusive
  Scenario: An upgrade waits for approval
    Given a catalog offering what is in "lantern/1.0.0"
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    When the catalog moves on to what is in "lantern"
    And the install plan for "lantern" 2.0.0 is approved
    Then "lantern" 2.0.0 is installed

  @exclusive
  Scenario: A wick keeps its length through an upgrade
    Given a catalog offering what is in "lantern/1.0.0"
    And "lantern" 1.0.0 has been installed
    And this YAML is applied
      """
      apiVersion: example.com/v1
      kind: Wick
      metadata: {name: first}
      spec: {length: 5}
      """
    When the catalog moves on to what is in "lantern"
    Then "lantern" 2.0.0 is installed
    And this YAML is present
      """
      {apiVersion: example.com/v1, kind: Wick, metadata: {name: first}, spec: {length: 5}}
      """
