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

  # opm refuses such a channel in a file-based catalog.
  @core @gh-2261 @id:version-behind-skipped
  Scenario: A version that a skipped one replaces can still be chosen
    Given a configmap catalog offering:
      | package | version | replaces | skips | provides | requires |
      | app     | 1.0.0   |          |       |          | Widget   |
      | lib     | 1.0.0   |          |       | Widget   |          |
      | lib     | 2.0.0   | 1.0.0    |       | Widget   |          |
      | lib     | 3.0.0   | 2.0.0    | 2.0.0 |          |          |
    When a subscription to "app" is created with:
      | approval | Manual |
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0

  Rule: A bundle with the property olm.deprecated is never installed

    @core @gh-2154 @id:withdrawn-inside-channel
    Scenario: It does not hide the rest of its channel
      Given a catalog offering:
        | package | version | replaces | withdrawn | depends on |
        | app     | 1.0.0   |          |           | lib <3.0.0 |
        | lib     | 1.0.0   |          |           |            |
        | lib     | 2.0.0   | 1.0.0    | yes       |            |
        | lib     | 3.0.0   | 2.0.0    |           |            |
      When a subscription to "app" is created with:
        | approval | Manual |
      Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0

    @core @id:withdrawn-not-started-at
    Scenario: Not even as the starting version
      Given a catalog offering:
        | package | version | replaces | withdrawn |
        | lantern | 1.0.0   |          | yes       |
        | lantern | 2.0.0   | 1.0.0    |           |
      When a subscription to "lantern" is created with:
        | starting version | 1.0.0 |
      Then the subscription to "lantern" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
      When the subscription to "lantern" is changed to:
        | starting version | 2.0.0 |
      Then "lantern" 2.0.0 is installed
      And "lantern" 1.0.0 has never existed

  Rule: No operator goes back to an earlier version unless someone asks for that

    @core @gh-1772 @id:dependency-not-downgraded
    Scenario: An upgrade that needs an earlier version of an installed dependency is not planned
      Given a catalog offering:
        | package | version | replaces | channels | default channel | depends on  |
        | app     | 1.0.0   |          | stable   | stable          | lib >=1.0.0 |
        | app     | 2.0.0   | 1.0.0    | long     |                 | lib <2.0.0  |
        | lib     | 1.0.0   |          | long     |                 |             |
        | lib     | 2.0.0   |          | stable   | stable          |             |
        | beacon  | 1.0.0   |          | stable   |                 |             |
      And "app" 1.0.0 has been installed
      And the subscription to "lib" is AtLatestKnown with 2.0.0 installed
      When the subscription to "app" is changed to:
        | channel | long |
      And a subscription to "beacon" is created
      Then "beacon" 1.0.0 is installed
      And the install plan for "lib" 1.0.0 has never existed
      And the install plan for "app" 2.0.0 has never existed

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
