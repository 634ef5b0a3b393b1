@faults @exclusive
Feature: Watches that lag, stall and break
  A cache is always behind, and a watch may end at any time. Neither may cost more than the delay itself.

  # The race behind bz-1827000. It has no such tag, or that bug could be judged only in the sandbox.
  @resilience @id:fault-subscriptions-late
  Scenario: Config is applied promptly although subscriptions are seen late
    Given a catalog offering:
      | package | version | readiness gate |
      | lantern | 1.0.0   | yes            |
    And the target sees "subscriptions" 2 seconds late
    And a subscription to "lantern" is created with:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And "lantern" 1.0.0 is in phase Installing with reason InstallWaiting
    And the fault has struck
    When the fault ends
    And the pods of "lantern" are released
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    And "lantern" 1.0.0 is installed within 15 seconds
    And "lantern" 1.0.0 has never been Failed

  @resilience @id:fault-watch-late
  Scenario Outline: An install makes one plan although <resource> are seen late
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And the target sees "<resource>" 1 second late
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the fault has struck
    And there is 1 InstallPlan

    Examples:
      | resource               |
      | installplans           |
      | clusterserviceversions |

  @resilience @id:fault-watch-broken
  Scenario Outline: A deletion that was missed is repaired after the watches <end>
    Given a catalog offering:
      | package | version | deployments     |
      | lantern | 1.0.0   | lantern, second |
    And "lantern" 1.0.0 has been installed
    And the target's watch of "deployments" stalls
    And the Deployment "lantern" is deleted
    And the fault has struck
    When the target's watches <end>
    Then the Deployment "lantern" has been replaced within 20 seconds
    And "lantern" 1.0.0 is installed
    And the Deployment "second" has never been replaced

    Examples:
      | end     |
      | are cut |
      | expire  |
