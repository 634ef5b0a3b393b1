@operators @extended
Feature: An operator's right to its OperatorCondition

  @OPR-06 @OPR-07 @id:condition-for-every-account
  Scenario: Each of an operator's accounts may write its OperatorCondition
    Given a catalog offering:
      | package | version | permissions    | more accounts |
      | lantern | 1.0.0   | get configmaps | helper        |
    When "lantern" 1.0.0 has been installed
    Then the ServiceAccount "lantern" may update "operatorconditions.operators.coreos.com" named after "lantern" 1.0.0
    And the ServiceAccount "helper" may update "operatorconditions.operators.coreos.com" named after "lantern" 1.0.0

  @OPR-07 @id:condition-right-restored
  Scenario Outline: The right comes back when its <kind> is deleted
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    And the target comes to rest
    When the <kind> "lantern.v1.0.0" is deleted
    Then the <kind> "lantern.v1.0.0" has been replaced
    And the ServiceAccount "lantern" may update "operatorconditions.operators.coreos.com" named after "lantern" 1.0.0

    Examples:
      | kind        |
      | Role        |
      | RoleBinding |
