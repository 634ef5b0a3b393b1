@subscriptions
Feature: Subscriptions that must not wedge their namespace

  @beyond @gh-3114 @id:subscription-takes-up-csv
  Scenario: A subscription that is made again takes up its CSV, and upgrades it
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    And the subscription to "lantern" is deleted
    When a subscription to "lantern" is created
    Then the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And "lantern" 1.0.0 has never been replaced
    When the catalog adds:
      | package | version | replaces | provides |
      | lantern | 2.0.0   | 1.0.0    | Widget   |
    Then "lantern" 2.0.0 is installed

  @beyond @id:subscription-to-planned-dependency
  Scenario: Subscribing to a dependency that a plan is installing holds nothing up
    Given a catalog offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | lib     | 1.0.0   | Widget   |          |
      | beacon  | 1.0.0   |          |          |
    And a subscription to "app" is created
    And the install plan for "app" 1.0.0 exists
    When a subscription to "lib" is created
    Then "app" 1.0.0 is installed
    When a subscription to "beacon" is created
    Then "beacon" 1.0.0 is installed

  @beyond @gh-2686 @id:subscriptions-large-together
  Scenario: Large operators that are subscribed to together are installed
    Given an unpublished catalog offering:
      | package | version | provides | crd size |
      | one     | 1.0.0   | One      | 600k     |
      | two     | 1.0.0   | Two      | 600k     |
      | three   | 1.0.0   | Three    | 600k     |
    And a subscription to "one" is created
    And a subscription to "two" is created
    And a subscription to "three" is created
    When the image of the catalog is published
    Then the install plan for "one" 1.0.0 lists exactly "one" 1.0.0, "two" 1.0.0 and "three" 1.0.0
    And "one" 1.0.0 is installed
    And "two" 1.0.0 is installed
    And "three" 1.0.0 is installed
