@resolution @core
Feature: Choosing the next version

  Background:
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed

  @bz-1869441 @id:upgrade-past-skipped
  Scenario: A skipped version is never installed
    When the catalog adds:
      | package | version | replaces | skips |
      | lantern | 2.0.0   | 1.0.0    |       |
      | lantern | 3.0.0   | 1.0.0    | 2.0.0 |
    Then the subscription to "lantern" is AtLatestKnown with 3.0.0 installed
    And the install plan for "lantern" 2.0.0 has never existed
    And the subscription to "lantern" has no condition ResolutionFailed=True

  @RES-11 @id:upgrade-from-skipped
  Scenario: An installed version that a newer entry skips upgrades straight to it
    When the catalog adds:
      | package | version | skips |
      | lantern | 2.0.0   | 1.0.0 |
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist

  @RES-12 @ocpbugs-1087 @id:upgrade-by-skip-range
  Scenario: An installed version in the head's skip range upgrades straight to the head
    When the catalog adds:
      | package | version | replaces | skip range     |
      | lantern | 1.1.0   | 1.0.0    |                |
      | lantern | 1.2.0   | 1.1.0    | >=1.0.0 <1.2.0 |
      | beacon  | 1.0.0   |          |                |
    Then "lantern" 1.2.0 is installed
    And the field "spec.replaces" of "lantern" 1.2.0 is "lantern.v1.0.0"
    And "lantern" 1.0.0 does not exist
    And "lantern" 1.1.0 has never existed
    # The jump must not have changed the channel, in which 1.1.0 would then be a second head.
    When a subscription to "beacon" is created
    Then "beacon" 1.0.0 is installed

  @RES-12 @id:upgrade-outside-skip-range
  Scenario: A skip range that just misses the installed version is no short cut
    When the catalog adds:
      | package | version | replaces | skip range    |
      | lantern | 1.1.0   | 1.0.0    |               |
      | lantern | 1.2.0   | 1.1.0    | >1.0.0 <1.2.0 |
    Then "lantern" 1.1.0 has come and gone
    And "lantern" 1.2.0 is installed

  @id:upgrade-to-renamed-package
  Scenario: A subscription that is changed to a package which replaces its operator upgrades to that
    Given the catalog adds:
      | package | version | replaces      |
      | lamp    | 2.0.0   | lantern 1.0.0 |
    And the catalog serves "lamp" 2.0.0
    When the subscription to "lantern" is changed to:
      | package | lamp |
    Then "lamp" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And the subscription to "lamp" is AtLatestKnown with 2.0.0 installed

  @SUB-04 @id:upgrade-after-slow-version
  Scenario: Upgrades go on as soon as a version that was slow to start has succeeded
    When the catalog adds:
      | package | version | replaces | deployments | readiness gate |
      | lantern | 1.1.0   | 1.0.0    | slow        | yes            |
      | lantern | 1.2.0   | 1.1.0    |             |                |
    Then "lantern" 1.1.0 is in phase Installing with reason InstallWaiting, and stays so
    When the pods of "slow" are released
    Then "lantern" 1.2.0 is installed

  @id:upgrade-gains-dependency
  Scenario: An upgrade that needs a new dependency brings it along
    When the catalog adds:
      | package | version | replaces | provides | requires |
      | lantern | 2.0.0   | 1.0.0    |          | Widget   |
      | lib     | 1.0.0   |          | Widget   |          |
    Then the install plan for "lantern" 2.0.0 lists exactly "lantern" 2.0.0 and "lib" 1.0.0
    And "lantern" 2.0.0 is installed
