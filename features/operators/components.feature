@operators
Feature: The Operator object
  An Operator named <package>.<namespace> lists whatever carries its label, and shows each CSV's phase
  as a condition.

  @core @founding @as-reported @bz-1829735 @id:operator-status-as-reported
  Scenario: An Operator made by hand shows the phase of a manually approved CSV that is labelled for it
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And the Operator "mine.home" is created by hand
    And "lantern" 1.0.0 has been installed with:
      | approval | Manual |
    When "lantern" 1.0.0 is labelled for the Operator "mine.home"
    Then the Operator "mine.home" shows "lantern" 1.0.0 as Succeeded with reason InstallSucceeded within 15 seconds

  @core @founding @bz-1829735 @OPR-04 @id:operator-shows-success
  Scenario Outline: The Operator shows a CSV installed with <approval> approval as Succeeded
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When "lantern" 1.0.0 has been installed with:
      | approval | <approval> |
    Then the Operator "lantern.home" shows "lantern" 1.0.0 as Succeeded with reason InstallSucceeded

    Examples:
      | approval  |
      | Automatic |
      | Manual    |

  @core @founding @bz-1829735 @OPR-04 @id:operator-follows-phases
  Scenario: The Operator follows a CSV through its phases
    Given a catalog offering:
      | package | version | min kube version | readiness gate |
      | lantern | 1.0.0   | 99.0.0           | yes            |
    When a subscription to "lantern" is created
    Then the Operator "lantern.home" shows "lantern" 1.0.0 as Pending with reason RequirementsNotMet
    When "lantern" 1.0.0 is edited by hand with:
      | min kube version | 1.0.0 |
    Then the Operator "lantern.home" shows "lantern" 1.0.0 as Installing
    When the pods of "lantern" are released
    Then the Operator "lantern.home" shows "lantern" 1.0.0 as Succeeded

  @core @founding @bz-1829735 @OPR-01 @OPR-03 @id:operator-selector
  Scenario: A subscription yields an Operator that selects its components by one label
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the Operator "lantern.home" selects its components by label
    And the Operator "lantern.home" shows "lantern" 1.0.0 as Succeeded

  @core @founding @bz-1829735 @OPR-03 @id:operator-shared-component
  Scenario: A CSV labelled for a second Operator is listed by both, until the label goes
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the Operator "other.home" is created by hand
    When "lantern" 1.0.0 is labelled for the Operator "other.home"
    Then the Operator "other.home" shows "lantern" 1.0.0 as Succeeded
    And the Operator "lantern.home" shows "lantern" 1.0.0 as Succeeded
    When "lantern" 1.0.0 is no longer labelled for the Operator "other.home"
    Then the Operator "other.home" does not list "lantern" 1.0.0

  @core @OPR-02 @id:operator-adopts-components
  Scenario: Everything that an install involves is labelled and listed, and nothing of its neighbour's
    Given a catalog offering:
      | package | version | provides | deployments |
      | lantern | 1.0.0   | Widget   | one, two    |
    And "wick" 1.0.0 is created by hand
    When a subscription to "lantern" is created
    Then the Operator "lantern.home" lists the subscription to "lantern"
    And the Operator "lantern.home" lists the install plan for "lantern" 1.0.0
    And the Operator "lantern.home" lists "lantern" 1.0.0
    And the Operator "lantern.home" lists the Deployment "one"
    And the Operator "lantern.home" lists the Deployment "two"
    And the Operator "lantern.home" lists the CRD for "Widget"
    And the Operator "lantern.home" does not list the Deployment "wick"

  # Any other order changes from one pass to the next, and each change is a write.
  @compat @gh-2880 @id:operator-components-ordered
  Scenario: Components of one kind are listed by name
    Given a catalog offering:
      | package | version | ships                                                 |
      | lantern | 1.0.0   | Service d, Service b, Service e, Service a, Service c |
    When a subscription to "lantern" is created
    Then the field "status.components.refs[?(@.kind=='Service')].name" of the Operator "lantern.home" is "a b c d e"

  @core @bz-1861636 @id:operator-readopts-crd
  Scenario: A CRD that loses its component label gets it back
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    And the Operator "lantern.home" lists the CRD for "Widget"
    When the CRD for "Widget" is no longer labelled for the Operator "lantern.home"
    Then the Operator "lantern.home" lists the CRD for "Widget"

  @core @OPR-02 @id:operator-readopts-owned
  Scenario: What a CSV owns gets its component label back
    Given a catalog offering:
      | package | version | permissions    | ships              |
      | lantern | 1.0.0   | get configmaps | ConfigMap settings |
    And "lantern" 1.0.0 has been installed
    And the Operator "lantern.home" lists the ServiceAccount "lantern"
    And the Operator "lantern.home" lists the ConfigMap "settings"
    When the ServiceAccount "lantern" is no longer labelled for the Operator "lantern.home"
    And the ConfigMap "settings" is no longer labelled for the Operator "lantern.home"
    Then the Operator "lantern.home" lists the ServiceAccount "lantern"
    And the Operator "lantern.home" lists the ConfigMap "settings"

  @compat @id:operator-lists-latest-plan
  Scenario: Of a subscription's plans, only the latest is a component
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the Operator "lantern.home" lists the install plan for "lantern" 1.0.0
    When the catalog adds:
      | package | version | replaces |
      | lantern | 2.0.0   | 1.0.0    |
    Then the Operator "lantern.home" lists the install plan for "lantern" 2.0.0
    And the Operator "lantern.home" does not list the install plan for "lantern" 1.0.0

  @core @OPR-05 @gh-2083 @id:operator-ignores-copies
  Scenario: Copies of a CSV are not components, although it was one before they were made
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the Operator "lantern.home" lists "lantern" 1.0.0
    When the OperatorGroup is changed to:
      | targets | tenant |
    Then "lantern" 1.0.0 is copied to "tenant"
    And "lantern" 1.0.0 in "tenant" has these labels, and stays so:
      | operators.coreos.com/lantern.home | none |
    And the Operator "lantern.home" does not list "lantern" 1.0.0 in "tenant"

  # With the suffixes that make names unique, the 63rd character of this Operator's name is a hyphen.
  @core @gh-2731 @id:operator-long-name
  Scenario: A long name is shortened to a valid label
    Given a catalog in "a-namespace-name-that-is-forty-characters" offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created in "a-namespace-name-that-is-forty-characters"
    Then the subscription to "lantern" in "a-namespace-name-that-is-forty-characters" has these labels:
      | operators.coreos.com/lantern.a-namespace-name-that-is-forty-characters | * |
    And the Operator "lantern.a-namespace-name-that-is-forty-characters" lists the subscription to "lantern" in "a-namespace-name-that-is-forty-characters"

  Rule: An Operator is only a view of its components

    @core @bz-1899588 @id:operator-deleted-for-good
    Scenario: An Operator with no components can be deleted
      Given a catalog offering:
        | package | version |
        | lantern | 1.0.0   |
      And "lantern" 1.0.0 has been installed
      And the Operator "lantern.home" lists "lantern" 1.0.0
      And "lantern" 1.0.0 is uninstalled
      And the Operator "lantern.home" has no components
      When the Operator "lantern.home" is deleted
      Then the Operator "lantern.home" does not exist, and stays so

    @core @gh-2816 @id:operator-comes-back
    Scenario: An Operator comes back while anything carries its label
      Given a catalog offering:
        | package | version | provides |
        | lantern | 1.0.0   | Widget   |
      And "lantern" 1.0.0 has been installed
      And the Operator "lantern.home" lists the CRD for "Widget"
      And "lantern" 1.0.0 is uninstalled
      When the Operator "lantern.home" is deleted
      Then the Operator "lantern.home" has been replaced
      And the Operator "lantern.home" lists the CRD for "Widget"
