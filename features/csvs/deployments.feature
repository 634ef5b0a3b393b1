@csvs
Feature: A CSV's Deployments

  @core @CSV-01 @CSV-05 @CSV-06 @id:csv-installs
  Scenario: A CSV goes through its phases, and owns a Deployment for each entry
    When "lantern" 1.0.0 is created by hand with:
      | deployments       | one, two  |
      | deployment labels | tier=core |
    Then "lantern" 1.0.0 is in phase Succeeded with reason InstallSucceeded
    And "lantern" 1.0.0 has passed through Pending, InstallReady, Installing and Succeeded
    And the Deployment "one" is owned by "lantern" 1.0.0
    And the Deployment "two" has these labels:
      | olm.owner           | lantern.v1.0.0        |
      | olm.owner.kind      | ClusterServiceVersion |
      | olm.owner.namespace | home                  |
      | tier                | core                  |

  @core @bz-1874938 @id:csv-revision-history
  Scenario: A Deployment keeps one old revision
    When "lantern" 1.0.0 is created by hand
    Then the field "spec.revisionHistoryLimit" of the Deployment "lantern" is "1"

  @core @CSV-07 @id:csv-waits-for-pods
  Scenario: A CSV is Installing until its Deployment is available
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    Then "lantern" 1.0.0 is in phase Installing with reason InstallWaiting, and stays so
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 is installed

  @core @CSV-07 @id:csv-waits-for-every-deployment
  Scenario Outline: A CSV is Installing while its <late> Deployment alone is unavailable
    When "lantern" 1.0.0 is created by hand with:
      | deployments    | first, last |
      | readiness gate | yes         |
    And the pods of "<early>" are released
    Then the Deployment "<early>" has the condition Available=True
    And "lantern" 1.0.0 is in phase Installing
    And "lantern" 1.0.0 has never been Succeeded, and stays so
    When the pods of "<late>" are released
    Then "lantern" 1.0.0 is installed

    Examples:
      | late  | early |
      | first | last  |
      | last  | first |

  @core @CSV-07 @id:csv-progress-deadline
  Scenario: A CSV fails when its Deployment passes its progress deadline, and recovers with it
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate    | yes |
      | progress deadline | 2   |
    Then "lantern" 1.0.0 is in phase Failed with reason InstallCheckFailed
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 is installed

  @core @slow @CSV-07 @id:csv-install-times-out
  Scenario: A CSV fails when its install time-out is over
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    Then "lantern" 1.0.0 has passed through InstallWaiting and InstallCheckFailed once the install time-out is over, and no sooner

  @core @CSV-08 @id:csv-unhealthy
  Scenario: A CSV notices that one of its Deployments is unavailable, and recovers with it
    Given "lantern" 1.0.0 is created by hand with:
      | deployments    | one, two |
      | readiness gate | yes      |
    And the pods of "one" are released
    And the pods of "two" are released
    And "lantern" 1.0.0 is installed
    When one pod of "one" turns unready
    Then "lantern" 1.0.0 has passed through Succeeded and ComponentUnhealthy
    When the pods of "one" are released
    Then "lantern" 1.0.0 is installed

  @core @bz-1945443 @id:csv-tolerates-lost-pod
  Scenario: Losing one of several pods does not fail the CSV
    Given "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
      | replicas       | 2   |
    And the pods of "lantern" are released
    And "lantern" 1.0.0 is installed
    And the field "status.readyReplicas" of the Deployment "lantern" is "2"
    When one pod of "lantern" turns unready
    Then the field "status.readyReplicas" of the Deployment "lantern" is "1"
    And "lantern" 1.0.0 is in phase Succeeded, and stays so
    And "lantern" 1.0.0 has never been ComponentUnhealthy

  @beyond @gh-3392 @id:csv-rollout-restart
  Scenario: A rollout restart is not undone, however long it takes
    Given "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    And the pods of "lantern" are released
    And "lantern" 1.0.0 is installed
    And the pods of "lantern" are held
    When the Deployment "lantern" is restarted
    Then the Deployment "lantern" runs with these settings, and stays so:
      | annotations | kubectl.kubernetes.io/restartedAt=* |
    When the pods of "lantern" are released
    Then the pod of "lantern" runs with these settings, and stays so:
      | annotations | kubectl.kubernetes.io/restartedAt=* |
    And "lantern" 1.0.0 is installed

  # An OLM that only reinstalls what it sees rolling out would undo the second edit by luck.
  @beyond @id:csv-deployment-drift
  Scenario: An edit to the Deployment is undone, whether or not it starts a rollout
    Given "lantern" 1.0.0 is created by hand with:
      | progress deadline | 300 |
    And "lantern" 1.0.0 is installed, and stays so
    When the Deployment "lantern" is tampered with outside its pods
    Then the field "spec.progressDeadlineSeconds" of the Deployment "lantern" is "300" within 15 seconds
    When the Deployment "lantern" is tampered with
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | env | VERSION=1.0.0 |
    And "lantern" 1.0.0 is installed

  Rule: A Deployment follows its CSV

    Background:
      Given "lantern" 1.0.0 is created by hand
      And "lantern" 1.0.0 is installed

    @core @CSV-09 @id:csv-deployment-deleted
    Scenario: A deleted Deployment is created again
      When the Deployment "lantern" is deleted
      Then the Deployment "lantern" has been replaced within 15 seconds
      And "lantern" 1.0.0 is installed

    @core @CSV-10 @gh-931 @bz-1804812 @id:csv-edited
    Scenario: An edit to the CSV reaches the Deployment, also one that only takes something away
      When "lantern" 1.0.0 is edited by hand with:
        | env         | LEVEL=debug |
        | tolerations | zone=west   |
      Then the Deployment "lantern" runs with these settings within 15 seconds:
        | env         | LEVEL=debug |
        | tolerations | zone=west   |
      And "lantern" 1.0.0 is installed
      When "lantern" 1.0.0 is edited by hand with:
        | tolerations | none |
      Then the Deployment "lantern" runs with these settings within 15 seconds:
        | tolerations | none |
      And "lantern" 1.0.0 is installed

    @core @gh-759 @id:csv-deployment-renamed
    Scenario: A Deployment that an edit takes out of the CSV is removed, and no other
      Given "wick" 1.0.0 is created by hand
      And "wick" 1.0.0 is installed
      When "lantern" 1.0.0 is edited by hand with:
        | deployments | renamed |
      Then the Deployment "lantern" has come and gone
      And "lantern" 1.0.0 is installed
      And the Deployment "wick" has never been replaced
