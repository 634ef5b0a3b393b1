@faults @exclusive
Feature: An implementation that is killed
  All state is in the cluster, so an implementation may be killed at any moment and carry on.

  @resilience @id:fault-down
  Scenario: What changed while the target was down is acted on when it is back
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the target is killed
    And the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    And the catalog's ServiceAccount is deleted
    When the target is started again
    Then the catalog's ServiceAccount has been replaced within 30 seconds
    And "lantern" 1.1.0 is installed
    And there are 2 InstallPlans

  @resilience @gh-3143 @id:fault-down-during-removal
  Scenario: A CSV that is deleted while the target is down still loses its cluster-wide rights
    Given a catalog offering:
      | package | version | cluster permissions |
      | lantern | 1.0.0   | list nodes          |
    And "lantern" 1.0.0 has been installed
    And the ClusterRole of "lantern" 1.0.0 exists
    And the ServiceAccount "lantern" may list "nodes" everywhere
    And the target is killed
    And the subscription to "lantern" is deleted
    And "lantern" 1.0.0 is deleted
    When the target is started again
    Then the ClusterRole of "lantern" 1.0.0 does not exist
    And "lantern" 1.0.0 does not exist
    And the ServiceAccount "lantern" may not list "nodes" everywhere

  @resilience @id:fault-killed-while-installing
  Scenario: An install that was under way is finished, not begun again
    Given a catalog offering:
      | package | version | deployments     | readiness gate |
      | lantern | 1.0.0   | lantern, second | yes            |
    And a subscription to "lantern" is created
    And "lantern" 1.0.0 is in phase Installing with reason InstallWaiting
    And the target is killed
    And the pods of "lantern" are released
    And the pods of "second" are released
    When the target is started again
    Then "lantern" 1.0.0 is installed within 30 seconds
    And the Deployment "lantern" has never been replaced
    And there is 1 InstallPlan

  # "run --crash-sweep" repeats this one, killing the target after its 1st, 2nd, ... write.
  @extended @crash-sweep @id:fault-end-state
  Scenario: An install and an upgrade leave one of everything, and nothing of the old version
    Given a bundle-image catalog offering:
      | package | version | replaces | provides | permissions    | cluster permissions |
      | lantern | 1.0.0   |          | Widget   | get configmaps | list nodes          |
      | lantern | 1.1.0   | 1.0.0    | Widget   | get secrets    | list namespaces     |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    Then "lantern" 1.1.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.1.0 installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    And the install plan for "lantern" 1.1.0 is in phase Complete
    And there are 2 InstallPlans
    And there is 1 ClusterServiceVersion
    And there is 1 Deployment
    And there is 1 Pod labelled "olm.catalogSource=main"
    And the ClusterRole of "lantern" 1.0.0 has come and gone
    And there are 0 Roles labelled "olm.owner=lantern.v1.0.0"
    And there are 0 ClusterRoles labelled "olm.owner=lantern.v1.0.0"
    And there are 0 ClusterRoleBindings labelled "olm.owner=lantern.v1.0.0"
    And the ServiceAccount "lantern" may list "namespaces" everywhere
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    And the Operator "lantern.home" shows "lantern" 1.1.0 as Succeeded

  @resilience @bz-1952576 @id:fault-down-metrics
  Scenario: An operator that has not changed is in the metrics again after a restart
    Given "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is installed
    And the target comes to rest
    And the target is killed
    When the target is started again
    Then the target reports the metric "csv_succeeded" as "1" with:
      | name | lantern.v1.0.0 |
