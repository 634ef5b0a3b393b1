@operator-groups
Feature: What OLM makes for a group is repaired

  @beyond @id:group-role-restored
  Scenario: A group's deleted ClusterRole comes back promptly
    Given the OperatorGroup is created with:
      | targets | home |
    And the ClusterRole "olm.og.main.view-*" exists
    And the target comes to rest
    When the ClusterRole "olm.og.main.view-*" is deleted
    Then the ClusterRole "olm.og.main.view-*" has been replaced
