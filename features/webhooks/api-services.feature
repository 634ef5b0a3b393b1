@webhooks @exclusive
Feature: Owned API services

  @extended @HOOK-11 @bz-1805412 @gh-690 @id:api-service-lifetime
  Scenario: Owned API services of one Deployment are registered, answer, and go with their CSV
    Given a catalog offering:
      | package | version | api service | api service versions |
      | lantern | 1.0.0   | Probe       | v1, v2               |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And there are 2 APIServices
    And the APIService "*.probes.test" has the condition Available=True
    And the APIService "*.probes.test" trusts the certificate in the Secret "lantern-service-cert"
    When "lantern" 1.0.0 is uninstalled
    Then the APIService "*.probes.test" does not exist

  @extended @HOOK-11 @id:api-service-unavailable
  Scenario: A CSV does not succeed while its API service does not answer
    Given a catalog offering:
      | package | version | api service | flaw                    |
      | lantern | 1.0.0   | Probe       | silent API service port |
    When a subscription to "lantern" is created
    Then the Deployment "lantern" has the condition Available=True
    And the APIService "v1.probes.test" has the condition Available=False
    And "lantern" 1.0.0 has never been Succeeded, and stays so

  @extended @HOOK-12 @id:api-service-delegates-auth
  Scenario: An API service's server may delegate authentication to the cluster
    Given a catalog offering:
      | package | version | api service | permissions    |
      | lantern | 1.0.0   | Probe       | get configmaps |
    When "lantern" 1.0.0 has been installed
    Then the ServiceAccount "lantern" may create "tokenreviews.authentication.k8s.io" everywhere
    And the ClusterRoleBinding "lantern-service-system:auth-delegator" exists
    And the RoleBinding "lantern-service-auth-reader" in "kube-system" exists

  @extended @gh-3187 @id:api-service-binding-exists
  Scenario: A binding that an earlier OLM left without labels does not stall the next install
    Given a catalog offering:
      | package | version | api service | permissions    |
      | lantern | 1.0.0   | Probe       | get configmaps |
    And "lantern" 1.0.0 has been installed
    And the ClusterRoleBinding "lantern-service-system:auth-delegator" loses its labels and annotations
    When the Deployment "lantern" is deleted
    Then the Deployment "lantern" has been replaced
    And "lantern" 1.0.0 is installed

  @extended @id:api-service-annotations
  Scenario: Configured annotations reach the API service, and leave it again
    Given a catalog offering:
      | package | version | api service |
      | lantern | 1.0.0   | Probe       |
    When "lantern" 1.0.0 has been installed with:
      | annotations | team=blue |
    Then the APIService "v1.probes.test" has these annotations:
      | team | blue |
    When the subscription to "lantern" is changed to:
      | config | none |
    Then the APIService "v1.probes.test" has these annotations:
      | team | none |

  @extended @HOOK-11 @id:api-service-marks-not-configurable
  Scenario: A configured annotation cannot make an API service outlive its CSV
    Given a catalog offering:
      | package | version | api service |
      | lantern | 1.0.0   | Probe       |
    And "lantern" 1.0.0 has been installed with:
      | annotations | olmconform.io/applied-for=someone-else |
    And the APIService "v1.probes.test" has the condition Available=True
    When "lantern" 1.0.0 is uninstalled
    Then the APIService "v1.probes.test" does not exist
