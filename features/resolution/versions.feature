@resolution
Feature: Versions that are not to be chosen

  @beyond @gh-2000 @id:newer-kubernetes-passed-over
  Scenario Outline: A version that needs a newer Kubernetes is passed over, in <kind> catalog
    Given <form> catalog offering:
      | package | version | replaces | min kube version |
      | lantern | 1.0.0   |          |                  |
      | lantern | 2.0.0   | 1.0.0    | 99.0.0           |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed, and stays so
    And the install plan for "lantern" 2.0.0 has never existed

    Examples:
      | kind        | form           |
      | an image    | a bundle-image |
      | a ConfigMap | a configmap    |

  @beyond @id:no-channel-stays-in-default
  Scenario: A subscription that names no channel is not upgraded into another than the default
    Given a catalog offering:
      | package | version | replaces | channels      | default channel |
      | lantern | 1.0.0   |          | stable, alpha | stable          |
      | lantern | 2.0.0   | 1.0.0    | alpha         |                 |
      | beacon  | 1.0.0   |          | stable        |                 |
    And a subscription to "lantern" is created with:
      | channel | none |
    And "lantern" 1.0.0 exists
    When a subscription to "beacon" is created
    Then "beacon" 1.0.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the install plan for "lantern" 2.0.0 has never existed

  Rule: No operator goes back to an earlier version unless someone asks for that

    @beyond @id:deleted-dependency-keeps-version
    Scenario: A dependency whose CSV is deleted comes back at the version that it had
      Given a catalog offering:
        | package | version | provides | requires |
        | app     | 1.0.0   |          | Widget   |
        | lib     | 1.0.0   | Widget   |          |
      And "app" 1.0.0 has been installed
      And the catalog adds:
        | package | version | replaces | provides |
        | lib     | 2.0.0   | 1.0.0    | Widget   |
      And the subscription to "lib" is AtLatestKnown with 2.0.0 installed
      And "lib" 1.0.0 does not exist
      When "lib" 2.0.0 is deleted
      Then "lib" 2.0.0 has been replaced
      And "lib" 2.0.0 is installed
      # The install, the upgrade and the return. A detour through 1.0.0 would take a fourth.
      And there are at most 3 InstallPlans

    @beyond @id:skip-range-never-leads-back
    Scenario: A skip range in another channel does not lead to an earlier version
      Given a catalog offering:
        | package | version | channels | default channel | skip range |
        | lantern | 2.0.0   | stable   | stable          |            |
        | lantern | 1.0.0   | old      |                 | >=0.1.0    |
        | beacon  | 1.0.0   | stable   |                 |            |
      And "lantern" 2.0.0 has been installed
      When the subscription to "lantern" is changed to:
        | channel | old |
      And a subscription to "beacon" is created
      Then "beacon" 1.0.0 is installed
      And the install plan for "lantern" 1.0.0 has never existed
