@resolution @core
Feature: Choosing among providers

  @bz-1847540 @RES-07 @id:prefer-default-channel
  Scenario: A dependency comes from the head of its default channel
    Given a catalog offering:
      | package | version | replaces | channels | default channel | provides | requires |
      | app     | 1.0.0   |          | stable   |                 |          | Widget   |
      | lib     | 1.0.0   |          | stable   | stable          | Widget   |          |
      | lib     | 1.1.0   | 1.0.0    | stable   |                 | Widget   |          |
      | lib     | 2.0.0   |          | alpha    |                 | Widget   |          |
    When a subscription to "app" is created
    Then the subscription to "lib" follows:
      | channel | stable |
    And "lib" 1.1.0 is installed
    And "lib" 1.0.0 has never existed

  @RES-07 @id:prefer-channels-by-name
  Scenario: Failing the default channel, channels are tried in alphabetical order
    Given a catalog offering:
      | package | version | channels | default channel | provides | requires |
      | app     | 1.0.0   | stable   |                 |          | Widget   |
      | lib     | 1.0.0   | stable   | stable          |          |          |
      | lib     | 3.0.0   | beta     |                 | Widget   |          |
      | lib     | 2.0.0   | alpha    |                 | Widget   |          |
    When a subscription to "app" is created
    Then the subscription to "lib" follows:
      | channel | alpha |
    And the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 2.0.0

  @bz-1945261 @id:prefer-default-of-many-channels
  Scenario: A dependency that is in several channels follows the default one
    Given a catalog offering:
      | package | version | channels                        | default channel | provides | requires |
      | app     | 1.0.0   | stable                          |                 |          | Widget   |
      | lib     | 1.0.0   | alpha, beta, main, next, stable | main            | Widget   |          |
    When a subscription to "app" is created
    Then the subscription to "lib" follows:
      | channel | main |

  @bz-1784024 @id:prefer-once
  Scenario: A dependency that two catalogs offer alike gives one plan
    Given a catalog "first" offering:
      | package | version | provides |
      | lib     | 1.0.0   | Widget   |
    And a catalog "second" offering:
      | package | version | provides |
      | lib     | 1.0.0   | Widget   |
    And a catalog offering:
      | package | version | requires |
      | app     | 1.0.0   | Widget   |
    When a subscription to "app" is created
    Then "app" 1.0.0 is installed
    And the subscription to "lib" is AtLatestKnown with 1.0.0 installed
    And there is 1 InstallPlan
    And there are 2 Subscriptions

  @bz-1762769 @RES-05 @id:prefer-own-catalog
  Scenario: A provider in the requiring operator's catalog wins, whatever the priorities
    Given a catalog "away" with priority 100 offering:
      | package | version | provides |
      | foreign | 1.0.0   | Widget   |
    And a catalog "own" offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | lib     | 1.0.0   | Widget   |          |
    When a subscription to "app" is created
    Then the subscription to "lib" follows:
      | catalog | own |
    And the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0

  @RES-06 @id:prefer-catalog
  Scenario Outline: Among other catalogs <rule> decides
    Given a catalog "second" with priority <priority> offering:
      | package | version | provides |
      | two     | 1.0.0   | Widget   |
    And a catalog "first" with priority 10 offering:
      | package | version | provides |
      | one     | 1.0.0   | Widget   |
    And a catalog offering:
      | package | version | requires |
      | app     | 1.0.0   | Widget   |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "<chosen>" 1.0.0

    Examples:
      | rule     | priority | chosen |
      | priority | 20       | two    |
      | name     | 10       | one    |

  @RES-06 @exclusive @id:prefer-local-catalog
  Scenario: At equal priority a catalog in the subscription's namespace comes before a global one
    Given a global catalog "aaa" offering:
      | package | version | provides |
      | far     | 1.0.0   | Widget   |
    And a catalog "zzz" offering:
      | package | version | provides |
      | near    | 1.0.0   | Widget   |
    And a catalog offering:
      | package | version | requires |
      | app     | 1.0.0   | Widget   |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "near" 1.0.0
