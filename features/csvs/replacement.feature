@csvs
Feature: One CSV replaces another

  @core @CSV-12 @gh-758 @id:replacement-waits-for-successor
  Scenario: The old CSV goes only once its successor has succeeded, and its namesake elsewhere stays
    Given the CRD for "Widget" is created by hand
    And "lantern" 1.0.0 is created by hand with:
      | provides | Widget |
    And "lantern" 1.0.0 is created by hand in "north"
    And "lantern" 1.0.0 is installed in "home" and "north"
    When "lantern" 2.0.0 is created by hand with:
      | replaces       | 1.0.0  |
      | provides       | Widget |
      | deployments    | next   |
      | readiness gate | yes    |
    Then "lantern" 2.0.0 is in phase Installing
    And "lantern" 1.0.0 is in phase Replacing with reason BeingReplaced, and stays so
    When the pods of "next" are released
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And "lantern" 2.0.0 has never been OwnerConflict
    And "lantern" 1.0.0 in "north" has never been Replacing

  @beyond @id:replacement-withdrawn
  Scenario: The old CSV is in charge again once its successor is deleted
    Given "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is installed
    And "lantern" 2.0.0 is created by hand with:
      | replaces       | 1.0.0 |
      | readiness gate | yes   |
    And "lantern" 2.0.0 is in phase Installing
    When "lantern" 2.0.0 is deleted
    Then "lantern" 1.0.0 is installed within 15 seconds
    And the Deployment "lantern" runs with these settings:
      | env | VERSION=1.0.0 |

  # The account would otherwise be collected with the old CSV, from under the new pods.
  @core @bz-1857877 @bz-1905299 @id:replacement-waits-for-account
  Scenario: A successor waits while its ServiceAccount belongs to the old CSV alone
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    And the subscription to "lantern" is deleted
    When "lantern" 2.0.0 is created by hand with:
      | replaces    | 1.0.0          |
      | permissions | get configmaps |
    Then "lantern" 2.0.0 is in phase Pending with reason RequirementsNotMet, and stays so
    And the Deployment "lantern" has always run with these settings:
      | env | VERSION=1.0.0 |
    And the ServiceAccount "lantern" has never been replaced

  @core @CSV-13 @id:replacement-deployments
  Scenario: A Deployment that both versions have is updated in place, and a dropped one is removed
    Given "lantern" 1.0.0 is created by hand with:
      | deployments | kept, dropped |
      | env         | LEVEL=debug   |
    And "lantern" 1.0.0 is installed
    When "lantern" 2.0.0 is created by hand with:
      | replaces    | 1.0.0 |
      | deployments | kept  |
    Then the Deployment "dropped" has come and gone
    And the Deployment "kept" runs with these settings:
      | env | VERSION=2.0.0, no LEVEL |
    And the Deployment "kept" is owned by "lantern" 2.0.0
    And the Deployment "kept" has never been replaced

  @core @gh-2054 @id:replacement-drops-label
  Scenario: A Deployment loses a label that only the old version gave it
    Given "lantern" 1.0.0 is created by hand with:
      | deployment labels | tier=core, team=blue |
    And "lantern" 1.0.0 is installed
    When "lantern" 2.0.0 is created by hand with:
      | replaces          | 1.0.0    |
      | deployment labels | team=red |
    Then the Deployment "lantern" has these labels:
      | team | red  |
      | tier | none |

  @core @CSV-12 @id:replacement-chain
  Scenario: Successors that have piled up take over, and only the last remains
    Given "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    And "lantern" 1.0.0 is in phase Installing
    And "lantern" 2.0.0 is created by hand with:
      | replaces | 1.0.0 |
    And "lantern" 3.0.0 is created by hand with:
      | replaces | 2.0.0 |
    When the pods of "lantern" are released
    Then "lantern" 3.0.0 is installed
    And there is 1 ClusterServiceVersion

  @extended @CSV-16 @id:replacement-fails-forward
  Scenario: With fail-forward, a failed CSV is upgraded to a newer entry
    Given the OperatorGroup is created with:
      | targets          | home                         |
      | upgrade strategy | TechPreviewUnsafeFailForward |
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the catalog adds:
      | package | version | replaces | deployments | readiness gate | progress deadline |
      | lantern | 2.0.0   | 1.0.0    | stuck       | yes            | 2                 |
    And "lantern" 2.0.0 is in phase Failed
    When the catalog adds:
      | package | version | replaces |
      | lantern | 3.0.0   | 2.0.0    |
    Then "lantern" 3.0.0 is installed
    And there is 1 ClusterServiceVersion

  @extended @slow @id:replacement-fails-forward-past-plan
  Scenario: With fail-forward, a failed plan gives way to an entry that skips its version
    Given the OperatorGroup is created with:
      | targets          | home                         |
      | upgrade strategy | TechPreviewUnsafeFailForward |
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the catalog adds:
      | package | version | replaces | ships        |
      | lantern | 2.0.0   | 1.0.0    | Job stowaway |
    And the install plan for "lantern" 2.0.0 is in phase Failed once the retry window is over
    When the catalog adds:
      | package | version | replaces | skips |
      | lantern | 3.0.0   | 1.0.0    | 2.0.0 |
    Then "lantern" 3.0.0 is installed
    And there is 1 ClusterServiceVersion

  @core @gh-3891 @id:replacement-of-itself
  Scenario: A CSV that says it replaces itself is installed
    When "lantern" 1.0.0 is created by hand with:
      | replaces | 1.0.0 |
    Then "lantern" 1.0.0 is installed

  @core @bz-1916021 @id:replacement-cycle
  Scenario: Two CSVs that replace each other stop no other install, and can be deleted
    Given the CRD for "Widget" is created by hand
    When "lantern" 1.0.0 is created by hand with:
      | replaces | 2.0.0  |
      | provides | Widget |
    And "lantern" 2.0.0 is created by hand with:
      | replaces | 1.0.0  |
      | provides | Widget |
    Then "lantern" 2.0.0 has passed through Pending
    When "wick" 1.0.0 is created by hand
    Then "wick" 1.0.0 is installed
    When "lantern" 2.0.0 is deleted
    Then "lantern" 2.0.0 does not exist

  @beyond @gh-952 @id:replacement-changes-selector
  Scenario: An upgrade may change a Deployment's selector
    Given "lantern" 1.0.0 is created by hand with:
      | selector | old |
    And "lantern" 1.0.0 is installed
    When "lantern" 2.0.0 is created by hand with:
      | replaces | 1.0.0 |
      | selector | new   |
    Then "lantern" 2.0.0 is installed
    And the field "spec.selector.matchLabels.app" of the Deployment "lantern" is "new"
    And "lantern" 1.0.0 does not exist
