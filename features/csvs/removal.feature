@csvs
Feature: Removing an operator
  Deleting the subscription and then the CSV removes all that the operator owned, and no data.

  @core @CSV-15 @bz-1743345 @id:removal-leaves-data
  Scenario: Deployments and rights go, while CRDs and their objects stay for the next install
    Given a catalog offering:
      | package | version | provides | deployments | permissions    | cluster permissions |
      | lantern | 1.0.0   | Widget   | one, two    | get configmaps | list nodes          |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may get "configmaps"
    And the ServiceAccount "lantern" may list "nodes" everywhere
    And a "Widget" of size 3 is stored
    When "lantern" 1.0.0 is uninstalled
    Then the Deployment "one" has come and gone
    And the Deployment "two" has come and gone
    And the ServiceAccount "lantern" has come and gone
    And the ServiceAccount "lantern" may not get "configmaps"
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    And the stored "Widget" can be read at version v1, and stays so
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the stored "Widget" can be read at version v1

  # A namespaced owner of a cluster-scoped object is beyond the garbage collector.
  @compat @bz-1743345 @gh-729 @id:removal-by-owner-labels
  Scenario: Cluster-wide rights are marked by labels alone, and go with the install that they name
    Given a catalog offering:
      | package | version | cluster permissions |
      | lantern | 1.0.0   | list nodes          |
    And a catalog "local" in "north" offering:
      | package | version | cluster permissions |
      | lantern | 1.0.0   | list nodes          |
    When "lantern" 1.0.0 has been installed with:
      | catalog | main |
    And "lantern" 1.0.0 has been installed in "north"
    Then there are 2 ClusterRoles labelled "olm.owner=lantern.v1.0.0"
    And there are 2 ClusterRoleBindings labelled "olm.owner=lantern.v1.0.0"
    And the ClusterRole of "lantern" 1.0.0 matches this YAML
      """
      metadata: {ownerReferences: null}
      """
    When "lantern" 1.0.0 is uninstalled from "north"
    Then there is 1 ClusterRole labelled "olm.owner=lantern.v1.0.0"
    And there is 1 ClusterRoleBinding labelled "olm.owner=lantern.v1.0.0"
    And the ServiceAccount "lantern" may list "nodes" everywhere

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
