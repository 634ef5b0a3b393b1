@webhooks
Feature: Admission webhooks

  @extended @HOOK-01 @HOOK-04 @id:webhook-called
  Scenario Outline: A <type> webhook is called for the group's targets only, as they change
    Given the namespace "outside" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | tenant |
    When "lantern" 1.0.0 is created by hand with:
      | webhooks | <type> |
    Then "lantern" 1.0.0 is installed
    And the <type> webhook of "lantern" intercepts requests in "tenant"
    And the <type> webhook of "lantern" ignores requests in "outside"
    And there is 1 <kind>
    When the OperatorGroup is changed to:
      | targets | outside |
    Then the <type> webhook of "lantern" intercepts requests in "outside"
    And the <type> webhook of "lantern" ignores requests in "tenant"

    Examples:
      | type       | kind                           |
      | validating | ValidatingWebhookConfiguration |
      | mutating   | MutatingWebhookConfiguration   |

  @extended @HOOK-04 @exclusive @id:webhook-all-namespaces
  Scenario: The webhook of an all-namespaces operator is called everywhere
    Given the namespace "outside" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | all namespaces |
    When "lantern" 1.0.0 is created by hand with:
      | webhooks | validating |
    Then the validating webhook of "lantern" intercepts requests in "outside"

  @extended @bz-1838705 @bz-1872584 @id:webhook-port
  Scenario: A webhook's port is used, and leads to its target port
    When "lantern" 1.0.0 is created by hand with:
      | webhooks     | validating |
      | webhook port | 8443       |
    Then the validating webhook of "lantern" calls the Service "lantern-service" on port 8443
    And the validating webhook of "lantern" intercepts requests in "home"

  @extended @bz-1908596 @id:webhook-two-deployments
  Scenario: A Deployment that comes to serve later gets a certificate of its own, and the CSV settles
    Given "lantern" 1.0.0 is created by hand with:
      | deployments | one, two             |
      | webhooks    | validating, mutating |
    And "lantern" 1.0.0 is installed
    When "lantern" 1.0.0 is patched with this YAML
      """
      - {op: replace, path: /spec/webhookdefinitions/1/deploymentName, value: two}
      """
    Then the mutating webhook of "lantern" trusts the certificate in the Secret "two-service-cert"
    And the validating webhook of "lantern" trusts the certificate in the Secret "one-service-cert"
    And the mutating webhook of "lantern" intercepts requests in "home"
    And the validating webhook of "lantern" intercepts requests in "home"
    And "lantern" 1.0.0 is installed

  @extended @HOOK-05 @HOOK-06 @id:webhook-refused
  Scenario Outline: A CSV fails if its webhooks <fault>
    When "lantern" 1.0.0 is created by hand with:
      | webhooks      | <webhooks> |
      | webhook rules | <rules>    |
    Then "lantern" 1.0.0 is in phase Failed with reason InvalidWebhookDescription
    And the validating webhook of "lantern" has never existed

    Examples:
      | fault                    | webhooks               | rules                              |
      | share a name             | validating, validating | configmaps                         |
      | cover every group        | validating             | configmaps.*                       |
      | cover the group of OLM   | validating             | subscriptions.operators.coreos.com |
      | cover admission settings | validating             | *.admissionregistration.k8s.io     |

  @extended @bz-1826446 @id:webhook-two-installs
  Scenario: Installs in two namespaces each get a configuration of their own
    When "lantern" 1.0.0 is created by hand in "north" with:
      | webhooks | validating |
    And "lantern" 1.0.0 is created by hand in "south" with:
      | webhooks | validating |
    Then "lantern" 1.0.0 is installed in "north" and "south"
    And there are 2 ValidatingWebhookConfigurations
    And the validating webhook of "lantern" intercepts requests in "north"
    And the validating webhook of "lantern" intercepts requests in "south"
    When "lantern" 1.0.0 in "north" is deleted
    Then there is 1 ValidatingWebhookConfiguration
    And the validating webhook of "lantern" ignores requests in "north"
    And the validating webhook of "lantern" intercepts requests in "south"

  @beyond @gh-2233 @id:webhook-service-shipped
  Scenario: A Service that the bundle ships under the webhook Service's name keeps its own port
    Given a catalog offering:
      | package | version | deployments | webhooks   | ships                |
      | lantern | 1.0.0   | lamp        | validating | Service lamp-service |
    When "lantern" 1.0.0 has been installed
    Then the field "spec.ports[?(@.port==8001)].port" of the Service "lamp-service" is "8001", and stays so
    And the validating webhook of "lantern" intercepts requests in "home"

  @beyond @id:webhook-long-names
  Scenario: Names too long for the labels and the Service that are derived from them do not stop an install
    Given a catalog offering:
      | package | version                                             | webhooks   | permissions    | deployments                                               |
      | lantern | 1.0.0-a-long-name-for-a-release-that-no-label-holds | validating | get configmaps | a-deployment-whose-name-leaves-no-room-for-any-suffix-now |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0-a-long-name-for-a-release-that-no-label-holds is installed
    And the validating webhook of "lantern" intercepts requests in "home"
    When "lantern" 1.0.0-a-long-name-for-a-release-that-no-label-holds is uninstalled
    Then the validating webhook of "lantern" does not exist

  Rule: An installed webhook is kept as its CSV describes it

    Background:
      Given "lantern" 1.0.0 is created by hand with:
        | webhooks | validating |
      And "lantern" 1.0.0 is installed

    @extended @bz-1833419 @id:webhook-edited
    Scenario: An edit to a webhook's rules is applied
      When "lantern" 1.0.0 is edited by hand with:
        | webhook rules | secrets |
      Then the field "webhooks[*].rules[*].resources[*]" of the validating webhook of "lantern" is "secrets"
      And there is 1 ValidatingWebhookConfiguration
      And "lantern" 1.0.0 is installed

    @extended @HOOK-09 @bz-1834136 @id:webhook-upgraded-and-removed
    Scenario: Only the newest version's configuration remains, and it goes with its CSV
      Given there is 1 ValidatingWebhookConfiguration
      When "lantern" 2.0.0 is created by hand with:
        | replaces | 1.0.0    |
        | webhooks | mutating |
      Then "lantern" 1.0.0 does not exist
      And there are 0 ValidatingWebhookConfigurations
      And the mutating webhook of "lantern" intercepts requests in "home"
      When "lantern" 2.0.0 is deleted
      Then there are 0 MutatingWebhookConfigurations

    @beyond @gh-2883 @id:webhook-service-restored
    Scenario: A deleted webhook Service comes back
      When the Service "lantern-service" is deleted
      Then the Service "lantern-service" has been replaced
      And the validating webhook of "lantern" intercepts requests in "home"
      And "lantern" 1.0.0 is installed
