@subscriptions @core
Feature: Installing and upgrading through a subscription

  @SUB-01 @SUB-02 @SUB-03 @id:subscription-installs-head
  Scenario: A subscription installs the head of its channel
    Given a catalog offering:
      | package | version | replaces | channels     | default channel |
      | lantern | 1.0.0   |          | stable, fast | fast            |
      | lantern | 1.1.0   | 1.0.0    | stable, fast |                 |
      | lantern | 2.0.0   | 1.1.0    | fast         |                 |
    When a subscription to "lantern" is created with:
      | channel | stable |
    Then "lantern" 1.1.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.1.0 installed
    And the subscription to "lantern" refers to the install plan for "lantern" 1.1.0
    And "lantern" 1.0.0 has never existed
    And "lantern" 2.0.0 has never existed

  @bz-1868497 @id:subscription-default-channel
  Scenario: A subscription that names no channel follows the default one
    Given a catalog offering:
      | package | version | channels     | default channel |
      | lantern | 1.0.0   | stable, long | stable          |
      | lantern | 2.0.0   | alpha        |                 |
    When a subscription to "lantern" is created with:
      | channel | none |
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And there is 1 Subscription
    And "lantern" 2.0.0 has never existed

  @SUB-04 @SUB-03 @id:subscription-starting-version
  Scenario: A starting version is installed first, and upgraded one version at a time
    Given a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 1.1.0   | 1.0.0    |
      | lantern | 1.2.0   | 1.1.0    |
      | lantern | 1.3.0   | 1.2.0    |
    When a subscription to "lantern" is created with:
      | starting version | 1.1.0 |
    Then "lantern" 1.1.0 has come and gone
    And "lantern" 1.2.0 has come and gone
    And "lantern" 1.3.0 is installed
    And "lantern" 1.0.0 has never existed
    And the subscription to "lantern" refers to the install plan for "lantern" 1.3.0

  @SUB-07 @bz-2002276 @id:subscription-changes-channel
  Scenario Outline: A new channel whose entry <edge> the installed version upgrades it
    Given a catalog offering:
      | package | version | channels | default channel | <edge> |
      | lantern | 1.0.0   | stable   | stable          |        |
      | lantern | 2.0.0   | fast     |                 | 1.0.0  |
    And "lantern" 1.0.0 has been installed
    When the subscription to "lantern" is changed to:
      | channel | fast |
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist

    Examples:
      | edge     |
      | replaces |
      | skips    |

  @id:subscription-changes-catalog
  Scenario: Upgrades come from the catalog that the subscription names, and from no other
    Given a catalog "first" offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And a catalog "second" offering:
      | package | version | replaces |
      | lantern | 2.0.0   | 1.0.0    |
      | beacon  | 1.0.0   |          |
    When "beacon" 1.0.0 has been installed
    Then the install plan for "lantern" 2.0.0 has never existed
    When the subscription to "lantern" is changed to:
      | catalog | second |
    Then "lantern" 2.0.0 is installed

  @SUB-12 @id:subscription-deleted
  Scenario: Deleting a subscription leaves the operator running, and ends its upgrades
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
      | beacon  | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And "beacon" 1.0.0 has been installed
    When the subscription to "lantern" is deleted
    And the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
      | beacon  | 1.1.0   | 1.0.0    |
    Then "beacon" 1.1.0 is installed
    And "lantern" 1.0.0 is installed
    And "lantern" 1.1.0 has never existed

  @SUB-13 @id:subscription-reinstalls
  Scenario: A CSV that is deleted while its subscription remains is installed again
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When "lantern" 1.0.0 is deleted
    Then "lantern" 1.0.0 has been replaced
    And "lantern" 1.0.0 is installed

  # The neighbour is a second owner of the first plan, which so outlives its own subscription.
  @bz-1714140 @bz-1860185 @id:subscription-made-again
  Scenario: An operator that was uninstalled beside another can be installed again
    Given a catalog offering:
      | package | version | provides | cluster permissions |
      | lantern | 1.0.0   | Widget   | list nodes          |
      | beacon  | 1.0.0   |          |                     |
    And "beacon" 1.0.0 has been installed
    And "lantern" 1.0.0 has been installed
    And "lantern" 1.0.0 is uninstalled
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the ServiceAccount "lantern" may list "nodes" everywhere

  @bz-1906056 @id:subscription-starts-at-skipped
  Scenario: A skipped version is installed if it is the starting one
    Given a catalog offering:
      | package | version | replaces | skips |
      | lantern | 1.0.0   |          |       |
      | lantern | 2.0.0   | 1.0.0    |       |
      | lantern | 3.0.0   | 1.0.0    | 2.0.0 |
    When a subscription to "lantern" is created with:
      | starting version | 2.0.0 |
    Then "lantern" 2.0.0 has come and gone
    And "lantern" 3.0.0 is installed

  @CSV-12 @id:subscription-replaces-hand-made
  Scenario: A first install takes over from the CSV that it replaces, if that was made by hand
    Given "lantern" 1.0.0 is created by hand
    And "lantern" 1.0.0 is installed
    And a catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 1.1.0   | 1.0.0    |
    When a subscription to "lantern" is created
    Then "lantern" 1.1.0 is installed
    And "lantern" 1.0.0 does not exist
