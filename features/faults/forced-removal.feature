@faults @exclusive
Feature: A removal that does not wait for the implementation

  @beyond @id:fault-down-during-forced-removal
  Scenario: A CSV that is stripped of its finalizers and deleted while the target is down still loses its cluster-wide rights
    Given a catalog offering:
      | package | version | cluster permissions |
      | lantern | 1.0.0   | list nodes          |
    And "lantern" 1.0.0 has been installed
    And the ClusterRole of "lantern" 1.0.0 exists
    And the subscription to "lantern" is deleted
    And the target comes to rest
    And the target is killed
    And "lantern" 1.0.0 is patched with this YAML
      """
      metadata: {finalizers: null}
      """
    And "lantern" 1.0.0 is deleted
    And "lantern" 1.0.0 does not exist
    When the target is started again
    Then the ClusterRole of "lantern" 1.0.0 does not exist
    And the ClusterRoleBinding of "lantern" 1.0.0 does not exist
