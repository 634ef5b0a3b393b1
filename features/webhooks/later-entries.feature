@webhooks @extended
Feature: A later container, webhook or rule counts as the first does

  @HOOK-03 @id:certificate-in-every-container
  Scenario: The certificate is mounted in every container, since any may be the server
    When "lantern" 1.0.0 is created by hand with:
      | webhooks   | validating |
      | containers | 2          |
    Then the Deployment "lantern" runs with these settings:
      | volume mounts | webhook-cert=/tmp/k8s-webhook-server/serving-certs, apiservice-cert=/apiserver.local.config/certificates |

  # The Kubernetes that it asks for holds the CSV back until one patch has made both changes.
  @HOOK-06 @id:webhook-later-rule-refused
  Scenario: A CSV fails if a harmless rule is followed by one that covers the group of OLM
    Given "lantern" 1.0.0 is created by hand with:
      | webhooks         | validating |
      | min kube version | 99.0.0     |
    And "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet
    When "lantern" 1.0.0 is patched with this YAML
      """
      - op: add
        path: /spec/webhookdefinitions/0/rules/-
        value: {apiGroups: [operators.coreos.com], apiVersions: ["*"], operations: [DELETE], resources: [subscriptions]}
      - {op: remove, path: /spec/minKubeVersion}
      """
    Then "lantern" 1.0.0 is in phase Failed with reason InvalidWebhookDescription
    And the validating webhook of "lantern" has never existed

  @HOOK-06 @id:webhook-later-one-refused
  Scenario: A CSV fails if a harmless webhook is followed by one that covers the group of OLM
    Given "lantern" 1.0.0 is created by hand with:
      | webhooks         | validating, mutating |
      | min kube version | 99.0.0               |
    And "lantern" 1.0.0 is in phase Pending with reason RequirementsNotMet
    When "lantern" 1.0.0 is patched with this YAML
      """
      - {op: replace, path: /spec/webhookdefinitions/1/rules/0/apiGroups, value: [operators.coreos.com]}
      - {op: remove, path: /spec/minKubeVersion}
      """
    Then "lantern" 1.0.0 is in phase Failed with reason InvalidWebhookDescription
    And the mutating webhook of "lantern" has never existed
