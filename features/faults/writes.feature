@faults
Feature: Requests that fail
  The API server may refuse any request, a reply may be lost after the write was made, and a catalog may
  hang up. A retry must reach the same end as if nothing had happened.

  @resilience @id:fault-write-fails
  Scenario Outline: An install and an upgrade end well although each write first <mishap>
    Given a catalog offering:
      | package | version | replaces | permissions     |
      | lantern | 1.0.0   |          | get configmaps  |
      | lantern | 1.1.0   | 1.0.0    | list configmaps |
    And each write by the target first <mishap>
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    Then "lantern" 1.1.0 is installed
    And the subscription to "lantern" is AtLatestKnown with 1.1.0 installed
    And "lantern" 1.0.0 does not exist
    And the ServiceAccount "lantern" may list "configmaps"
    And the ServiceAccount "lantern" may not get "configmaps"
    And the fault has struck
    And there are 2 InstallPlans

    Examples:
      | mishap          |
      | meets 409       |
      | meets 429       |
      | meets 500       |
      | loses its reply |

  # A converted CRD is one of the few things that upstream reads afresh whenever it looks at a CSV.
  @resilience @bz-1932626 @exclusive @id:fault-reads-unavailable
  Scenario: A healthy operator is not failed because the API server cannot answer for a while
    Given the OperatorGroup is created with:
      | targets | all namespaces |
    # A target that saw the CSV before the group could rightly fail it for a moment.
    And the OperatorGroup targets all namespaces
    And the CRD for "Widget" is created by hand
    And "lantern" 1.0.0 is created by hand with:
      | provides      | Widget        |
      | webhooks      | conversion    |
      | install modes | AllNamespaces |
    And "lantern" 1.0.0 is installed
    And the target comes to rest
    And each read by the target meets 503
    When "lantern" 1.0.0 is patched with this YAML
      """
      metadata: {labels: {team: blue}}
      """
    Then "lantern" 1.0.0 is in phase Succeeded, and stays so
    When the fault ends
    Then "lantern" 1.0.0 is installed
    And "lantern" 1.0.0 has never been Failed

  @resilience @id:fault-listing-broken
  Scenario: Half a listing is never taken for the whole catalog
    Given a catalog offering:
      | package | version |
      | beacon  | 1.0.0   |
    And the catalog breaks off its listings
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 1.1.0   | 1.0.0    |
    And a subscription to "lantern" is created
    Then the fault has struck
    When the fault ends
    Then "lantern" 1.1.0 is installed
    And "lantern" 1.0.0 has never existed
