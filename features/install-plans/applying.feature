@install-plans
Feature: Applying an install plan

  # A step that is tried again, after its status could not be written, finds its own object present.
  @core @PLAN-01 @PLAN-02 @PLAN-04 @id:plan-automatic
  Scenario: An automatic plan completes, and records what became of each object
    Given a catalog offering:
      | package | version | provides | permissions    |
      | lantern | 1.0.0   | Widget   | get configmaps |
    And the ServiceAccount "lantern" is created with:
      | permissions | none |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the install plan for "lantern" 1.0.0 has the condition Installed=True
    And the install plan for "lantern" 1.0.0 needs no approval
    And the install plan for "lantern" 1.0.0 is owned by the subscription to "lantern"
    And the install plan for "lantern" 1.0.0 lists exactly "lantern" 1.0.0
    And the install plan for "lantern" 1.0.0 has the steps:
      | ClusterServiceVersion    | lantern.v1.0.0       | Created or Present |
      | CustomResourceDefinition | widgets.example.test | Created or Present |
      | ServiceAccount           | lantern              | Present            |
      | Role                     | *                    | Created or Present |
      | RoleBinding              | *                    | Created or Present |

  @compat @PLAN-01 @PLAN-13 @id:plan-conventions
  Scenario: A plan's name starts with "install-", and its CRDs name the CSV that they came with
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    When a subscription to "lantern" is created
    Then the InstallPlan "install-*" is in phase Complete
    And the CRD for "Widget" has these annotations:
      | operatorframework.io/installed-alongside-* | home/lantern.v1.0.0 |

  @core @PLAN-05 @id:plan-grants-permissions
  Scenario: Permissions are granted in the namespace, and cluster permissions everywhere
    Given a catalog offering:
      | package | version | permissions               | cluster permissions |
      | lantern | 1.0.0   | get configmaps, list pods | list nodes          |
    When "lantern" 1.0.0 has been installed
    Then the ServiceAccount "lantern" may get "configmaps"
    And the ServiceAccount "lantern" may list "pods"
    And the ServiceAccount "lantern" may not list "configmaps"
    And the ServiceAccount "default" may not get "configmaps"
    And the ServiceAccount "lantern" may list "nodes" everywhere
    And the ServiceAccount "lantern" may not get "configmaps" everywhere
    And the ServiceAccount "lantern" may not get "secrets"

  @core @PLAN-06 @bz-1741475 @id:plan-changes-permissions
  Scenario: An upgrade grants the rules that it adds, and withdraws those that it drops
    Given a catalog offering:
      | package | version | permissions    | cluster permissions |
      | lantern | 1.0.0   | get configmaps | list nodes          |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may get "configmaps"
    And the ServiceAccount "lantern" may list "nodes" everywhere
    When the catalog adds:
      | package | version | replaces | permissions  | cluster permissions |
      | lantern | 2.0.0   | 1.0.0    | get services | list namespaces     |
    Then "lantern" 2.0.0 is installed
    And the ServiceAccount "lantern" may not get "configmaps"
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    And the ServiceAccount "lantern" may get "services"
    And the ServiceAccount "lantern" may list "namespaces" everywhere
    And the ServiceAccount "lantern" has never been replaced

  @core @PLAN-07 @bz-1898500 @gh-1747 @id:plan-updates-bundle-objects
  Scenario: A bundle's own objects belong to its CSV, and are updated in place
    Given a catalog offering:
      | package | version | ships                                                               |
      | lantern | 1.0.0   | ConfigMap settings, Secret token, Service metrics, ConfigMap legacy |
    And "lantern" 1.0.0 has been installed
    And the Service "metrics" is owned by "lantern" 1.0.0
    When the catalog adds:
      | package | version | replaces | ships                                             | readiness gate |
      | lantern | 2.0.0   | 1.0.0    | ConfigMap settings, Secret token, Service metrics | yes            |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And the field "data.version" of the ConfigMap "settings" is "2.0.0"
    And the field "spec.ports[*].port" of the Service "metrics" is "8002"
    And the field "spec.clusterIP" of the Service "metrics" is unchanged
    # scoped-upgrade-keeps-objects has the new version ready before its plan ends.
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 does not exist
    And the ConfigMap "settings" is owned by "lantern" 2.0.0
    And the Secret "token" is owned by "lantern" 2.0.0
    And the Service "metrics" is owned by "lantern" 2.0.0
    And the ConfigMap "settings" has never been replaced
    And the ConfigMap "legacy" has come and gone

  @extended @bz-1808113 @ocpbugs-61471 @id:plan-other-kinds
  Scenario: A bundle may ship the other kinds that OLM supports
    Given a catalog offering:
      | package | version | ships                                                                                                                  |
      | lantern | 1.0.0   | ServiceAccount aide, Role aide, RoleBinding aide, PodDisruptionBudget guard, PriorityClass urgent, NetworkPolicy fence |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the ServiceAccount "aide" may get "endpoints"
    And the PodDisruptionBudget "guard" is owned by "lantern" 1.0.0
    And the PriorityClass "urgent" exists
    And the NetworkPolicy "fence" is owned by "lantern" 1.0.0

  @extended @bz-1958296 @id:plan-passes-on-warnings
  Scenario: What the API server warns of becomes an Event, and the plan goes on
    Given a catalog offering:
      | package | version | ships           |
      | lantern | 1.0.0   | Certificate tls |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And there is a warning about the install plan for "lantern" 1.0.0 with reason AppliedWithWarnings

  @core @gh-2077 @id:plan-stays-complete
  Scenario: A plan that is complete is not judged again
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When the OperatorGroup is deleted
    And the install plan for "lantern" 1.0.0 is patched with this YAML
      """
      metadata: {annotations: {seen: again}}
      """
    Then the install plan for "lantern" 1.0.0 has the condition Installed=True, and stays so
    And the install plan for "lantern" 1.0.0 is in phase Complete

  @core @slow @SUB-11 @id:plan-unsupported-kind
  Scenario: A bundle with a kind that OLM does not support fails its plan, and the subscription says so
    Given a catalog offering:
      | package | version | ships        |
      | lantern | 1.0.0   | Job stowaway |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Failed once the retry window is over
    And the subscription to "lantern" has the condition InstallPlanFailed=True with reason InstallComponentFailed
    And the Job "stowaway" has never existed

  @core @slow @PLAN-10 @SUB-11 @gh-2090 @id:plan-step-keeps-failing
  Scenario: A step that keeps failing is retried, and then fails the plan
    Given a catalog offering:
      | package | version | ships           | flaw            |
      | lantern | 1.0.0   | Service metrics | invalid Service |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 explains why it cannot go on
    And the install plan for "lantern" 1.0.0 is in phase Failed once the retry window is over, and no sooner
    And the install plan for "lantern" 1.0.0 has the condition Installed=False with reason InstallComponentFailed
    And the subscription to "lantern" has the condition InstallPlanFailed=True with reason InstallComponentFailed

  @core @bz-1859178 @id:plan-history-pruned
  Scenario: Old plans are removed
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 2.0.0   | 1.0.0    |
      | lantern | 3.0.0   | 2.0.0    |
      | lantern | 4.0.0   | 3.0.0    |
      | lantern | 5.0.0   | 4.0.0    |
      | lantern | 6.0.0   | 5.0.0    |
      | lantern | 7.0.0   | 6.0.0    |
      | lantern | 8.0.0   | 7.0.0    |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    Then "lantern" 2.0.0 has come and gone
    And "lantern" 4.0.0 has come and gone
    And "lantern" 6.0.0 has come and gone
    And "lantern" 8.0.0 is installed
    And there are at most 5 InstallPlans
    And the install plan for "lantern" 1.0.0 has come and gone
    And the install plan for "lantern" 7.0.0 exists
    And the install plan for "lantern" 8.0.0 exists

  @beyond @gh-2863 @id:plan-keeps-pull-secrets
  Scenario: An existing ServiceAccount keeps its pull secrets
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And the ServiceAccount "lantern" is created with:
      | pull secrets | pull |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the ServiceAccount "lantern" has the pull secrets "pull", and stays so

  @core @bz-1838054 @id:plan-needs-group
  Scenario: Nothing is granted in a namespace without an OperatorGroup
    Given the namespace "home" has no OperatorGroup
    And a catalog offering:
      | package | version | permissions    | cluster permissions |
      | lantern | 1.0.0   | get configmaps | list nodes          |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=False
    And the ServiceAccount "lantern" has never existed, and stays so
    And "lantern" 1.0.0 has never existed
    And the ServiceAccount "lantern" may not list "nodes" everywhere
    When the OperatorGroup is created with:
      | targets | home |
    Then "lantern" 1.0.0 is installed
