@subscriptions
Feature: Manual approval

  @core @SUB-05 @PLAN-03 @id:approval-first-install
  Scenario: A manual plan creates nothing until it is approved
    Given a catalog offering:
      | package | version | provides | permissions    |
      | lantern | 1.0.0   | Widget   | get configmaps |
    When a subscription to "lantern" is created with:
      | approval | Manual |
    Then the install plan for "lantern" 1.0.0 awaits approval, and stays so
    And the subscription to "lantern" is UpgradePending
    And the subscription to "lantern" has the condition InstallPlanPending=True with reason RequiresApproval
    And "lantern" 1.0.0 has never existed
    And the CRD for "Widget" has never existed
    And the ServiceAccount "lantern" has never existed
    When the install plan for "lantern" 1.0.0 is approved
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the subscription to "lantern" has no condition InstallPlanPending=True

  @core @bz-1758008 @id:approval-each-upgrade
  Scenario: Each upgrade needs an approval of its own
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 1.1.0   | 1.0.0    |
    When "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    Then the install plan for "lantern" 1.1.0 awaits approval, and stays so
    And the subscription to "lantern" is UpgradePending with 1.0.0 installed
    And "lantern" 1.1.0 has never existed
    When the install plan for "lantern" 1.1.0 is approved
    Then "lantern" 1.1.0 is installed

  @beyond @gh-2341 @id:approval-switched-to-automatic
  Scenario: Switching to automatic approval releases a waiting upgrade
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 1.1.0   | 1.0.0    |
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    And the install plan for "lantern" 1.1.0 awaits approval
    When the subscription to "lantern" is changed to:
      | approval | Automatic |
    Then "lantern" 1.1.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.1.0 installed

  @core @bz-1841175 @id:approval-plan-deleted
  Scenario: A plan that is deleted before its approval is made again
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a subscription to "lantern" is created with:
      | approval | Manual |
    And the subscription to "lantern" has the condition InstallPlanPending=True with reason RequiresApproval
    When the install plan for "lantern" 1.0.0 is deleted
    Then the install plan for "lantern" 1.0.0 has been replaced
    When the install plan for "lantern" 1.0.0 is approved
    Then "lantern" 1.0.0 is installed

  @beyond @gh-1871 @id:approval-of-corrected-version
  Scenario: A version that skips the one awaiting approval gets a plan of its own
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 2.0.0   | 1.0.0    |
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    And the install plan for "lantern" 2.0.0 awaits approval
    When the catalog adds:
      | package | version | replaces | skips |
      | lantern | 2.0.1   | 1.0.0    | 2.0.0 |
    Then the install plan for "lantern" 2.0.1 awaits approval

  @core @id:approval-switched-to-manual
  Scenario: Switching to manual approval holds the next upgrade, in that namespace only
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a catalog "theirs" in "neighbour" offering:
      | package | version |
      | beacon  | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the subscription to "lantern" is changed to:
      | approval | Manual |
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the install plan for "lantern" 1.1.0 awaits approval
    When a subscription to "beacon" is created in "neighbour"
    Then "beacon" 1.0.0 is installed in "neighbour"
    And "lantern" 1.1.0 has never existed

  Rule: A namespace has one plan for all that is due in it

    @core @gh-1859 @id:approval-strictest-wins
    Scenario: One manual subscription makes its neighbours' plans manual
      Given a catalog offering:
        | package | version |
        | lantern | 1.0.0   |
        | beacon  | 1.0.0   |
      And "lantern" 1.0.0 has been installed with:
        | approval | Manual |
      When a subscription to "beacon" is created with:
        | approval | Automatic |
      Then the install plan for "beacon" 1.0.0 awaits approval, and stays so
      And "beacon" 1.0.0 has never existed

    @core @gh-1082 @id:approval-covers-neighbours
    Scenario: Approving a new operator's plan also upgrades one that was held back
      Given a catalog offering:
        | package | version | replaces |
        | lantern | 1.0.0   |          |
        | lantern | 1.1.0   | 1.0.0    |
        | beacon  | 1.0.0   |          |
      And "lantern" 1.0.0 has been installed with:
        | approval | Manual |
      And the install plan for "lantern" 1.1.0 awaits approval
      When a subscription to "beacon" is created with:
        | approval | Manual |
      Then the install plan for "beacon" 1.0.0 lists exactly "beacon" 1.0.0 and "lantern" 1.1.0
      And the subscription to "beacon" refers to the install plan for "beacon" 1.0.0
      When the install plan for "beacon" 1.0.0 is approved
      Then "beacon" 1.0.0 is installed
      And "lantern" 1.1.0 is installed
