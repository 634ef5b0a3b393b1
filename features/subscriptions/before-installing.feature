@subscriptions
Feature: A subscription that has installed nothing yet

  @beyond @id:subscription-changes-channel-before-approval
  Scenario: A version that was only offered does not rule out an earlier one in another channel
    Given a catalog offering:
      | package | version | channels |
      | lantern | 1.0.0   | stable   |
      | lantern | 2.0.0   | fast     |
    And a subscription to "lantern" is created with:
      | channel  | fast   |
      | approval | Manual |
    And the install plan for "lantern" 2.0.0 awaits approval, and stays so
    When the subscription to "lantern" is changed to:
      | channel | stable |
    And the install plan for "lantern" 1.0.0 is approved
    Then "lantern" 1.0.0 is installed
    And "lantern" 2.0.0 has never existed
