@csvs @core
Feature: A CSV's requirements
  A CSV waits in Pending, and says for what, until all that it needs is there.

  @CSV-02 @id:csv-waits-for-crd
  Scenario Outline: A CSV waits for each CRD that it <relation>
    Given the CRD for "Gadget" is created by hand
    And the CRD for "Wheel" is created by hand
    When "lantern" 1.0.0 is created by hand with:
      | <relation> | Gadget, Widget, Wheel |
    Then "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet
    And "lantern" 1.0.0 reports the CustomResourceDefinition "widgets.example.test" as NotPresent
    When the CRD for "Widget" is created by hand
    Then "lantern" 1.0.0 is installed

    Examples:
      | relation |
      | provides |
      | requires |

  @CSV-02 @bz-1767004 @id:csv-waits-for-crd-version
  Scenario Outline: A CSV that names <version> of a CRD says that it waits for it
    Given the CRD for "Widget" is created by hand
    When "lantern" 1.0.0 is created by hand with:
      | provides | Widget/<name> |
    Then "lantern" 1.0.0 reports the CustomResourceDefinition "widgets.example.test" as NotPresent
    And "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet
    When "lantern" 1.0.0 is edited by hand with:
      | provides | Widget/v1 |
    Then "lantern" 1.0.0 is installed

    Examples:
      | version             | name                    |
      | another version     | v2                      |
      | a malformed version | apiextensions.k8s.io/v1 |

  @CSV-03 @id:csv-waits-for-account
  Scenario: A CSV waits for its ServiceAccount
    When "lantern" 1.0.0 is created by hand with:
      | permissions | get configmaps |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as NotPresent
    And "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet, and stays so
    And the Deployment "lantern" has never existed

  @CSV-03 @id:csv-waits-for-rights
  Scenario: A CSV waits for its ServiceAccount's rights, and goes on when they are granted
    Given the ServiceAccount "lantern" is created with:
      | permissions | get services |
    When "lantern" 1.0.0 is created by hand with:
      | permissions | get configmaps |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as PresentNotSatisfied
    And "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet, and stays so
    When the ServiceAccount "lantern" is granted:
      | permissions | get configmaps |
    Then "lantern" 1.0.0 is installed

  @CSV-03 @id:csv-rights-near-miss
  Scenario Outline: A permission is not met by <miss>
    Given the ServiceAccount "lantern" is created with:
      | permissions | get configmaps |
    When "lantern" 1.0.0 is created by hand with:
      | <scope> | <asked> |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as PresentNotSatisfied
    And the Deployment "lantern" has never existed

    Examples:
      | miss             | scope               | asked                       |
      | a narrower scope | cluster permissions | get configmaps              |
      | another verb     | permissions         | list configmaps             |
      | one rule of two  | permissions         | get secrets, get configmaps |

  @CSV-03 @id:csv-requirements-current
  Scenario: What a waiting CSV reports of its requirements is kept current
    Given "lantern" 1.0.0 is created by hand with:
      | permissions | get configmaps |
    And "lantern" 1.0.0 reports the ServiceAccount "lantern" as NotPresent
    When the ServiceAccount "lantern" is created with:
      | permissions | get services |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as PresentNotSatisfied

  @CSV-04 @id:csv-waits-for-cluster
  Scenario Outline: A CSV waits for <need>
    When "lantern" 1.0.0 is created by hand with:
      | <trait> | <value> |
    Then "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet, and stays so
    And the Deployment "lantern" has never existed

    Examples:
      | need               | trait                | value  |
      | a newer Kubernetes | min kube version     | 99.0.0 |
      | a native API       | native api           | Widget |
      | an API service     | requires api service | Probe  |

  @bz-1935909 @gh-1094 @id:csv-account-with-other-owner
  Scenario: A ServiceAccount whose owner is not a CSV counts as present, and nothing else is reported
    Given the ServiceAccount "lantern" is created with:
      | permissions     | get configmaps |
      | owner ConfigMap | keeper         |
    When "lantern" 1.0.0 is created by hand with:
      | permissions | get configmaps |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as Present
    And "lantern" 1.0.0 is installed
    And the field "status.requirementStatus[*].kind" of "lantern" 1.0.0 is "ServiceAccount"

  @CSV-11 @id:csv-loses-crd
  Scenario: A CSV that loses a CRD is no longer Succeeded, until it is back
    Given the CRD for "Widget" is created by hand
    And "lantern" 1.0.0 is created by hand with:
      | requires | Widget |
    And "lantern" 1.0.0 is installed
    When the CRD for "Widget" is deleted
    Then "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet
    When the CRD for "Widget" is put back
    Then "lantern" 1.0.0 is installed

  @CSV-14 @id:csv-owner-conflict
  Scenario: A second owner of a CRD in the namespace fails
    Given the CRD for "Widget" is created by hand
    And "lantern" 1.0.0 is created by hand with:
      | provides | Widget |
    And "lantern" 1.0.0 is installed
    When "beacon" 1.0.0 is created by hand with:
      | provides | Widget |
    Then "beacon" 1.0.0 has passed through OwnerConflict
    And the Deployment "beacon" has never existed, and stays so
