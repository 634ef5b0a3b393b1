@csvs
Feature: Removing an operator
  Deleting the subscription and then the CSV removes all that the operator owned, and no data.

  @core @CSV-15 @bz-1743345 @id:removal-leaves-data
  Scenario: Deployments and rights go, while CRDs and their objects stay
    Given a catalog offering:
      | package | version | provides | permissions    | cluster permissions |
      | lantern | 1.0.0   | Widget   | get configmaps | list nodes          |
    And "lantern" 1.0.0 has been installed
    And a "Widget" of size 3 is stored
    When "lantern" 1.0.0 is uninstalled
    Then the Deployment "lantern" does not exist
    And the ServiceAccount "lantern" does not exist
    And there are 0 Roles labelled "olm.owner=lantern.v1.0.0"
    And there are 0 ClusterRoles labelled "olm.owner=lantern.v1.0.0"
    And there are 0 ClusterRoleBindings labelled "olm.owner=lantern.v1.0.0"
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    And the stored "Widget" can be read at version v1, and stays so

  @core @bz-1833195 @id:removal-bundle-objects
  Scenario: A bundle's ConfigMaps and Secrets go
    Given a catalog offering:
      | package | version | ships                            |
      | lantern | 1.0.0   | ConfigMap settings, Secret token |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When "lantern" 1.0.0 is uninstalled
    Then the ConfigMap "settings" has come and gone
    And the Secret "token" has come and gone

  @beyond @gh-2985 @id:removal-bundle-cluster-roles
  Scenario: ClusterRoles and bindings shipped beside the CSV go
    Given a catalog offering:
      | package | version | ships                                         |
      | lantern | 1.0.0   | ClusterRole reader, ClusterRoleBinding reader |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When "lantern" 1.0.0 is uninstalled
    Then the ClusterRole "reader" has come and gone
    And the ClusterRoleBinding "reader" has come and gone
