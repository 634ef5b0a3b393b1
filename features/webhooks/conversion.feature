@webhooks @exclusive
Feature: Conversion webhooks
  A CRD is the same for every namespace, so only an all-namespaces operator may convert it.

  Background:
    Given the OperatorGroup is created with:
      | targets | all namespaces |

  @extended @HOOK-08 @id:conversion-refused
  Scenario Outline: A CSV that <fault> does not succeed
    Given the CRD for "Widget" is created by hand
    When "lantern" 1.0.0 is created by hand with:
      | <relation>    | Widget     |
      | webhooks      | conversion |
      | install modes | <modes>    |
    Then "lantern" 1.0.0 has passed through Failed
    And "lantern" 1.0.0 has never been Succeeded, and stays so
    And the CRD for "Widget" is not converted

    Examples:
      | fault                 | relation | modes                       |
      | supports another mode | provides | AllNamespaces, OwnNamespace |
      | does not own the CRD  | requires | AllNamespaces               |

  @extended @bz-1885398 @gh-2912 @id:conversion-restored
  Scenario: A CSV whose only webhook converts is installed, and puts back a conversion that a CRD loses
    Given the CRD for "Widget" is created by hand
    And the CRD for "Gadget" is created by hand
    When "lantern" 1.0.0 is created by hand with:
      | provides      | Widget, Gadget |
      | webhooks      | conversion     |
      | install modes | AllNamespaces  |
    Then "lantern" 1.0.0 is installed
    And the CRD for "Widget" is converted by the Service "lantern-service"
    And the CRD for "Gadget" is converted by the Service "lantern-service"
    When the CRD for "Gadget" is patched with this YAML
      """
      spec: {conversion: {strategy: None, webhook: null}}
      """
    Then the CRD for "Gadget" is converted by the Service "lantern-service"
    And "lantern" 1.0.0 is installed

  # Made by hand, since a plan would overwrite the CRD and so hide the fault.
  @beyond @gh-3892 @id:conversion-dropped
  Scenario: A successor without the conversion webhook ends the conversion
    Given the CRD for "Widget" is created by hand
    And "lantern" 1.0.0 is created by hand with:
      | provides      | Widget        |
      | webhooks      | conversion    |
      | install modes | AllNamespaces |
    And "lantern" 1.0.0 is installed
    And the CRD for "Widget" is converted by the Service "lantern-service"
    When "lantern" 2.0.0 is created by hand with:
      | replaces | 1.0.0  |
      | provides | Widget |
    Then "lantern" 1.0.0 does not exist
    And the CRD for "Widget" is not converted

  @beyond @gh-3892 @id:conversion-waits-for-pod
  Scenario Outline: Conversion begins once a pod can convert, when the bundle's CRD has <shipped>
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    And a "Widget" of size 3 is stored
    When the catalog adds:
      | package | version | replaces | provides  | crd versions | webhooks   | install modes | readiness gate | crd conversion |
      | lantern | 2.0.0   | 1.0.0    | Widget/v2 | v1, v2       | conversion | AllNamespaces | yes            | <conversion>   |
    Then "lantern" 2.0.0 is in phase Installing
    And the CRD for "Widget" is not converted
    And the stored "Widget" can be read at version v2
    And a "Widget" can be written at version v1
    And a "Widget" cannot be written at version v2
    When the pods of "lantern" are released
    Then the CRD for "Widget" is converted by the Service "lantern-service"
    And a "Widget" can be written at version v2
    And the field "spec.versions[?(@.storage==true)].name" of the CRD for "Widget" is "v2"

    Examples:
      | shipped       | conversion |
      | no conversion |            |
      | a placeholder | Webhook    |

  Rule: An installed conversion webhook

    Background:
      Given a catalog offering:
        | package | version | provides  | crd versions | webhooks   | install modes |
        | lantern | 1.0.0   | Widget/v2 | v1, v2       | conversion | AllNamespaces |
      And "lantern" 1.0.0 has been installed

    @extended @HOOK-07 @gh-2830 @id:conversion-lifetime
    Scenario: The CRD is converted by the operator for as long as that is installed
      Given a "Widget" of size 3 is stored
      Then the CRD for "Widget" is converted by the Service "lantern-service"
      And the stored "Widget" can be read at version v1
      When "lantern" 1.0.0 is uninstalled
      Then the CRD for "Widget" is not converted
      And the stored "Widget" can be read at version v1

    @extended @PLAN-11 @ocpbugs-31522 @id:conversion-allows-new-schema
    Scenario: A converted CRD may change its schema in ways that stored objects do not fit
      Given a "Widget" of size 3 is stored
      When the catalog adds:
        | package | version | replaces | provides  | crd versions | webhooks   | install modes | size type | crd conversion |
        | lantern | 2.0.0   | 1.0.0    | Widget/v2 | v1, v2       | conversion | AllNamespaces | string    | Webhook        |
      Then the install plan for "lantern" 2.0.0 is in phase Complete

    @beyond @gh-2891 @id:conversion-during-upgrade
    Scenario: Conversion never lapses during an upgrade
      Given the CRD for "Widget" is converted by the Service "lantern-service"
      When the catalog adds:
        | package | version | replaces | provides  | crd versions | webhooks   | install modes |
        | lantern | 2.0.0   | 1.0.0    | Widget/v2 | v1, v2       | conversion | AllNamespaces |
      Then "lantern" 2.0.0 is installed
      And "lantern" 1.0.0 does not exist
      And the CRD for "Widget" is converted by the Service "lantern-service" without a lapse
