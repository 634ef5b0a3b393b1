@webhooks
Feature: Serving certificates

  Background:
    Given "lantern" 1.0.0 is created by hand with:
      | webhooks    | validating |
      | annotations | team=blue  |
    And "lantern" 1.0.0 is installed

  @extended @HOOK-02 @HOOK-03 @bz-1879248 @id:certificate-made
  Scenario: A serving Deployment gets a Service, and a certificate mounted where servers look for it
    Then the validating webhook of "lantern" calls the Service "lantern-service" on port 443
    And the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert"
    And the Deployment "lantern" runs with these settings:
      | volume mounts | webhook-cert=/tmp/k8s-webhook-server/serving-certs, apiservice-cert=/apiserver.local.config/certificates |

  @extended @gh-2834 @id:certificate-only-serves
  Scenario: The certificate cannot sign another, or pass for a client's
    Then the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert", which can only serve

  # The first install is left to age, since times are kept in whole seconds.
  @extended @bz-1868712 @gh-2752 @gh-2188 @id:certificate-kept
  Scenario: A good certificate, its dates and the pods' own annotations are kept when the Deployment is installed again
    Given "lantern" 1.0.0 is installed, and stays so
    When the Deployment "lantern" is deleted
    Then the Deployment "lantern" has been replaced
    And "lantern" 1.0.0 is installed
    And the Secret "lantern-service-cert" is as it was before, and stays so
    And the validating webhook of "lantern" is as it was before
    And the Deployment "lantern" is as it was before
    And the field "status.certsRotateAt" of "lantern" 1.0.0 is unchanged
    And the Deployment "lantern" runs with these settings:
      | annotations | team=blue |

  @extended @HOOK-10 @ocpbugs-25341 @id:certificate-rotated
  Scenario: An expired certificate is replaced
    Given the field "status.certsLastUpdated" of "lantern" 1.0.0 is set
    And the field "status.certsRotateAt" of "lantern" 1.0.0 is set
    When the certificate in the Secret "lantern-service-cert" expires
    Then the validating webhook of "lantern" trusts the certificate in the Secret "lantern-service-cert"
    And "lantern" 1.0.0 is installed
    And the validating webhook of "lantern" intercepts requests in "home"
