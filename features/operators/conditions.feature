@operators @extended
Feature: Operator conditions
  An operator tells OLM about itself through the OperatorCondition named after its CSV.

  Background:
    Given a catalog offering:
      | package | version | deployments | containers | permissions    |
      | lantern | 1.0.0   | one, two    | 2          | get configmaps |
    And "lantern" 1.0.0 has been installed

  @OPR-06 @id:condition-made
  Scenario: An installed CSV owns an OperatorCondition for its Deployments and accounts
    Then the OperatorCondition "lantern.v1.0.0" is owned by "lantern" 1.0.0
    And the field "spec.deployments[*]" of the OperatorCondition "lantern.v1.0.0" is "one two"
    And the field "spec.serviceAccounts[*]" of the OperatorCondition "lantern.v1.0.0" is "lantern"

  @OPR-07 @bz-1905850 @bz-1913132 @id:condition-reachable
  Scenario: The operator knows its OperatorCondition's name from the start, and may write that one only
    Then the Deployment "*" has always run with these settings:
      | env | OPERATOR_CONDITION_NAME=lantern.v1.0.0 |
    And the ServiceAccount "lantern" may get, update and patch "operatorconditions.operators.coreos.com" named after "lantern" 1.0.0
    And the ServiceAccount "lantern" may not update "operatorconditions.operators.coreos.com"
    And the ServiceAccount "lantern" may not update "operatorconditions.operators.coreos.com" named after "lantern" 1.1.0

  @OPR-08 @bz-1927340 @id:condition-mirrored
  Scenario: What the operator reports is confirmed in the status
    When "lantern" 1.0.0 reports Upgradeable=False
    Then OLM confirms that "lantern" 1.0.0 is Upgradeable=False
    When "lantern" 1.0.0 reports Upgradeable=True
    Then OLM confirms that "lantern" 1.0.0 is Upgradeable=True

  @OPR-09 @bz-1907792 @bz-1910160 @id:condition-holds-upgrade
  Scenario: An operator that is not upgradeable holds its successor back until it is
    Given "lantern" 1.0.0 reports Upgradeable=False
    And OLM confirms that "lantern" 1.0.0 is Upgradeable=False
    When the catalog adds:
      | package | version | replaces | deployments | permissions    |
      | lantern | 1.1.0   | 1.0.0    | one, two    | get configmaps |
    Then "lantern" 1.1.0 is in phase Pending with reason OperatorConditionNotUpgradeable, and stays so
    And the Deployment "*" runs with these settings:
      | env | VERSION=1.0.0 |
    When "lantern" 1.0.0 reports Upgradeable=True
    Then "lantern" 1.1.0 is installed
    And the Deployment "*" runs with these settings:
      | env | OPERATOR_CONDITION_NAME=lantern.v1.1.0 |
    And the Deployment "two" has never been replaced

  @OPR-09 @id:condition-of-another-type
  Scenario: No other false condition holds an upgrade back
    Given the OperatorCondition "lantern.v1.0.0" is patched with this YAML
      """
      spec:
        conditions:
          - {type: OperatorUpgradeable, status: "False", reason: Busy, message: Busy, lastTransitionTime: "2026-01-01T00:00:00Z"}
      """
    And the OperatorCondition "lantern.v1.0.0" has the condition OperatorUpgradeable=False
    When the catalog adds:
      | package | version | replaces | permissions    |
      | lantern | 1.1.0   | 1.0.0    | get configmaps |
    Then "lantern" 1.1.0 is installed

  @OPR-10 @id:condition-override
  Scenario: An administrator's override wins in either direction
    Given "lantern" 1.0.0 is overridden to Upgradeable=False
    And "lantern" 1.0.0 reports Upgradeable=True
    And OLM confirms that "lantern" 1.0.0 is Upgradeable=True
    When the catalog adds:
      | package | version | replaces | permissions    |
      | lantern | 1.1.0   | 1.0.0    | get configmaps |
    Then "lantern" 1.1.0 is in phase Pending with reason OperatorConditionNotUpgradeable, and stays so
    When "lantern" 1.0.0 reports Upgradeable=False
    And "lantern" 1.0.0 is overridden to Upgradeable=True
    Then "lantern" 1.1.0 is installed
