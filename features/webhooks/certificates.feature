@webhooks
Feature: Serving certificates

  Background:
    Given "lantern" 1.0.0 is created by hand with:
      | webhooks | validating |
    And "lantern" 1.0.0 is installed

  @extended @HOOK-02 @HOOK-03 @id:certificate-made
  Scenario: A serving Deployment gets a Service, and a certificate mounted where servers look for it
    Then the validating webhook of "lantern" calls the Service "lantern-service" on port 443
    And the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert"
    And the Deployment "lantern" runs with these settings:
      | volume mounts | webhook-cert=/tmp/k8s-webhook-server/serving-certs, apiservice-cert=/apiserver.local.config/certificates |

  @extended @bz-1868712 @id:certificate-kept
  Scenario: A good certificate is kept when the Deployment is installed again
    When the Deployment "lantern" is deleted
    Then the Deployment "lantern" has been replaced
    And "lantern" 1.0.0 is installed
    And the Secret "lantern-service-cert" is as it was before, and stays so
    And the validating webhook of "lantern" is as it was before
    And the Deployment "lantern" is as it was before

  @extended @HOOK-10 @id:certificate-rotated
  Scenario: An expired certificate is replaced
    Given the field "status.certsLastUpdated" of "lantern" 1.0.0 is set
    And the field "status.certsRotateAt" of "lantern" 1.0.0 is set
    When the certificate in the Secret "lantern-service-cert" expires
    Then the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert"
    And "lantern" 1.0.0 is installed
    And the validating webhook of "lantern" intercepts requests in "home"
