@tooling @compat
Feature: What common clients rely on

  @id:tooling-explain
  Scenario: kubectl explain has a schema for package manifests
    Then the API server explains the field "status.channels.currentCSVDesc.installModes" of package manifests

  @id:tooling-describe
  Scenario: kubectl describe shows a CSV's failure and its recovery as Events
    Given the namespace "home" has no OperatorGroup
    When "lantern" 1.0.0 is created by hand
    Then there is a warning about "lantern" 1.0.0 with reason NoOperatorGroup
    When the OperatorGroup is created with:
      | targets | home |
    Then there is an Event about "lantern" 1.0.0 with reason InstallSucceeded

  # "run bundle" subscribes at one version for manual approval, approves the plan that the status refers to, and waits for the CSV.
  # "cleanup" finds what to delete through that plan's steps.
  @id:tooling-operator-sdk
  Scenario: operator-sdk runs a bundle, upgrades it and cleans up
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0  |
      | approval         | Manual |
    Then the subscription to "lantern" refers to the install plan for "lantern" 1.0.0
    When the install plan for "lantern" 1.0.0 is approved
    Then "lantern" 1.0.0 is installed
    When the catalog adds:
      | package | version | replaces | provides |
      | lantern | 2.0.0   | 1.0.0    | Widget   |
    Then the subscription to "lantern" refers to the install plan for "lantern" 2.0.0
    When the install plan for "lantern" 2.0.0 is approved
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And the subscription to "lantern" is AtLatestKnown with 2.0.0 installed
    And the install plan for "lantern" 2.0.0 has the steps:
      | ClusterServiceVersion    | lantern.v2.0.0       | Created or Present |
      | CustomResourceDefinition | widgets.example.test | Created or Present |
    When "lantern" 2.0.0 is uninstalled
    And the CRD for "Widget" is deleted
    And the catalog is deleted
    Then the Deployment "lantern" does not exist
    And the CRD for "Widget" does not exist, and stays so

  # It reads the channel's head from the package manifest, waits for the Subscription's plan, and lists Operators' components.
  @id:tooling-kubectl-operator
  Scenario: kubectl-operator installs a package and finds its parts
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And the package manifests in "home" labelled "catalog=main" are:
      | package | default channel | channels      |
      | lantern | stable          | stable: 1.0.0 |
    When a subscription to "lantern" is created with:
      | channel          | stable |
      | starting version | 1.0.0  |
    Then the subscription to "lantern" refers to the install plan for "lantern" 1.0.0
    And the install plan for "lantern" 1.0.0 is in phase Complete
    And the Operator "lantern.home" lists "lantern" 1.0.0
    And the Operator "lantern.home" lists the CRD for "Widget"

  # Its health check calls a Subscription degraded or progressing by these conditions, and healthy by its state.
  @id:tooling-argo-cd
  Scenario: Argo CD sees a Subscription go from degraded over progressing to healthy
    Given a catalog offering:
      | package | version |
      | wick    | 1.0.0   |
    When a subscription to "lantern" is created with:
      | catalog  | main   |
      | approval | Manual |
    Then the subscription to "lantern" has the condition ResolutionFailed=True
    When the catalog adds:
      | package | version |
      | lantern | 1.0.0   |
    Then the subscription to "lantern" has the condition InstallPlanPending=True with reason RequiresApproval
    When the install plan for "lantern" 1.0.0 is approved
    Then the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the subscription to "lantern" has the condition CatalogSourcesUnhealthy=False
    And the subscription to "lantern" has no condition ResolutionFailed=True
    And the subscription to "lantern" has no condition InstallPlanPending=True
