@hand-over @exclusive @beyond
Feature: Taking over a running cluster
  Operators do not notice that another OLM, or another release, has taken over. It goes on as with its own installs.

  Rule: What runs is left as it is

    @id:hand-over-webhook-undisturbed
    Scenario: A webhook keeps its pod, its certificate and its configuration, and answers throughout
      Given a catalog offering:
        | package | version | webhooks   | permissions    |
        | lantern | 1.0.0   | validating | get configmaps |
        | wick    | 1.0.0   |            |                |
      And "lantern" 1.0.0 has been installed
      And a client keeps calling the validating webhook of "lantern"
      When the target takes over
      Then the Secret "lantern-service-cert" is as it was before, and stays so
      When "wick" 1.0.0 has been installed
      Then the pod of "lantern" has never been replaced, and stays so
      And the validating webhook of "lantern" has never been replaced
      And the webhook has answered each of the client's calls
      And "lantern" 1.0.0 is installed

    @id:hand-over-scaled-to-zero
    Scenario: A configured operator that was scaled to zero is neither changed nor started
      Given a catalog offering:
        | package | version |
        | lantern | 1.0.0   |
        | wick    | 1.0.0   |
      And "lantern" 1.0.0 has been installed with:
        | env           | LEVEL=debug  |
        | volumes       | cache        |
        | volume mounts | cache=/cache |
      And the pod of "lantern" runs with these settings:
        | env | LEVEL=debug |
      And "lantern" 1.0.0 is installed, and stays so
      And the Deployment "lantern" is scaled to 0
      And the pod of "lantern" does not exist
      When the target takes over
      Then the Deployment "lantern" is as it was before, and stays so
      When "wick" 1.0.0 has been installed
      Then the pod of "lantern" does not exist, and stays so

  Rule: Upgrades and removals go on

    @id:hand-over-webhook-upgraded
    Scenario: An operator with a webhook is upgraded, and its webhook goes with it
      Given a catalog offering:
        | package | version | webhooks   | permissions    |
        | lantern | 1.0.0   | validating | get configmaps |
      And "lantern" 1.0.0 has been installed
      When the target takes over
      And the catalog adds:
        | package | version | replaces | webhooks   | permissions    |
        | lantern | 2.0.0   | 1.0.0    | validating | get configmaps |
      Then "lantern" 2.0.0 is installed
      And "lantern" 1.0.0 does not exist
      And there is 1 ValidatingWebhookConfiguration
      And the validating webhook of "lantern" intercepts requests in "home"
      When "lantern" 2.0.0 is uninstalled
      Then there are 0 ValidatingWebhookConfigurations

    @id:hand-over-conversion
    Scenario: A conversion goes on through an upgrade, and ends with its operator
      Given the OperatorGroup is created with:
        | targets | all namespaces |
      And a catalog offering:
        | package | version | provides  | crd versions | webhooks   | install modes |
        | lantern | 1.0.0   | Widget/v2 | v1, v2       | conversion | AllNamespaces |
      And "lantern" 1.0.0 has been installed
      And the install plan for "lantern" 1.0.0 is in phase Complete
      And the CRD for "Widget" is converted by the Service "lantern-service", and stays so
      And a "Widget" of size 3 is stored
      When the target takes over
      Then the CRD for "Widget" is as it was before, and stays so
      When the catalog adds:
        | package | version | replaces | provides  | crd versions | webhooks   | install modes |
        | lantern | 2.0.0   | 1.0.0    | Widget/v2 | v1, v2       | conversion | AllNamespaces |
      Then "lantern" 1.0.0 does not exist
      And the CRD for "Widget" is converted by the Service "lantern-service"
      And the stored "Widget" can be read at version v1
      When "lantern" 2.0.0 is uninstalled
      Then the CRD for "Widget" is not converted

    @id:hand-over-api-service
    Scenario: An API service goes on through an upgrade, and goes with its operator
      Given a catalog offering:
        | package | version | api service | permissions    |
        | lantern | 1.0.0   | Probe       | get configmaps |
      And "lantern" 1.0.0 has been installed
      When the target takes over
      Then the pod of "lantern" has never been replaced, and stays so
      When the catalog adds:
        | package | version | replaces | api service | permissions    |
        | lantern | 2.0.0   | 1.0.0    | Probe       | get configmaps |
      Then "lantern" 1.0.0 does not exist
      And the APIService "v1.probes.test" has the condition Available=True
      And the ServiceAccount "lantern" may create "tokenreviews.authentication.k8s.io" everywhere
      When "lantern" 2.0.0 is uninstalled
      Then the APIService "v1.probes.test" does not exist
      And the ServiceAccount "lantern" may not create "tokenreviews.authentication.k8s.io" everywhere

    @id:hand-over-shipped-objects
    Scenario: An upgrade changes what the earlier OLM made from a bundle, and withdraws what it drops
      Given a catalog offering:
        | package | version | ships                                                   | extras |
        | lantern | 1.0.0   | ConfigMap settings, Service metrics, ClusterRole reader | yes    |
      And "lantern" 1.0.0 has been installed
      And the install plan for "lantern" 1.0.0 is in phase Complete
      When the target takes over
      And the catalog adds:
        | package | version | replaces | ships                                                   |
        | lantern | 2.0.0   | 1.0.0    | ConfigMap settings, Service metrics, ClusterRole reader |
      Then the install plan for "lantern" 2.0.0 is in phase Complete
      And "lantern" 1.0.0 does not exist
      And the ConfigMap "settings" has the keys "version"
      And the field "spec.ports[*].port" of the Service "metrics" is "8002"
      And the ClusterRole "reader" has these labels:
        | extra | none |

    @id:hand-over-dependency
    Scenario: A dependency is upgraded with the operator that needs it
      Given a catalog offering:
        | package | version | depends on  |
        | app     | 1.0.0   | lib >=1.0.0 |
        | lib     | 1.0.0   |             |
      And "app" 1.0.0 has been installed
      And "lib" 1.0.0 is installed
      When the target takes over
      And the catalog adds:
        | package | version | replaces | depends on  |
        | app     | 2.0.0   | 1.0.0    | lib >=2.0.0 |
        | lib     | 2.0.0   | 1.0.0    |             |
      Then "app" 2.0.0 is installed
      And "lib" 2.0.0 is installed
      And there are 2 Subscriptions

    @id:hand-over-waiting-plan
    Scenario Outline: A plan from <catalog> that awaits approval is not made twice, and can be approved
      Given <catalog> offering:
        | package | version | permissions    |
        | lantern | 1.0.0   | get configmaps |
      And a subscription to "lantern" is created with:
        | approval | Manual |
      And the install plan for "lantern" 1.0.0 awaits approval
      And the subscription to "lantern" refers to the install plan for "lantern" 1.0.0
      When the target takes over
      Then the install plan for "lantern" 1.0.0 has never been replaced, and stays so
      When the install plan for "lantern" 1.0.0 is approved
      Then "lantern" 1.0.0 is installed
      And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
      And there is 1 InstallPlan

      Examples:
        | catalog                |
        | a catalog              |
        | a bundle-image catalog |

    @id:hand-over-during-upgrade
    Scenario: An upgrade that is under way comes to its end
      Given a catalog offering:
        | package | version | webhooks   | cluster permissions |
        | lantern | 1.0.0   | validating | list nodes          |
      And "lantern" 1.0.0 has been installed
      And the catalog adds:
        | package | version | replaces | webhooks   | cluster permissions | readiness gate |
        | lantern | 2.0.0   | 1.0.0    | validating | list namespaces     | yes            |
      And "lantern" 2.0.0 is in phase Installing
      And the install plan for "lantern" 2.0.0 is in phase Complete
      When the target takes over
      And the pods of "lantern" are released
      Then "lantern" 2.0.0 is installed
      And "lantern" 1.0.0 does not exist
      And there is 1 ValidatingWebhookConfiguration
      And the ServiceAccount "lantern" may list "namespaces" everywhere
      And the ServiceAccount "lantern" may not list "nodes" everywhere

  Rule: Rights are the ones that the operator held

    Background:
      Given the namespace "north" has no OperatorGroup
      And the namespace "south" has no OperatorGroup
      And a catalog offering:
        | package | version | permissions    | cluster permissions |
        | lantern | 1.0.0   | get configmaps | list nodes          |

    @id:hand-over-rights
    Scenario: They follow a group that is retargeted, and go with the operator
      Given the OperatorGroup is created with:
        | targets | north |
      And "lantern" 1.0.0 has been installed
      And the ServiceAccount "lantern" may get "configmaps" in "north"
      When the target takes over
      Then the ServiceAccount "lantern" may get "configmaps" in "north", and stays so
      When the OperatorGroup is changed to:
        | targets | south |
      Then the ServiceAccount "lantern" may get "configmaps" in "south"
      And the ServiceAccount "lantern" may not get "configmaps" in "north"
      And the ServiceAccount "lantern" may list "nodes" everywhere
      When "lantern" 1.0.0 is uninstalled
      Then the ServiceAccount "lantern" may not list "nodes" everywhere
      And the ServiceAccount "lantern" may not get "configmaps" in "south"

    @id:hand-over-rights-repaired
    Scenario: One that is deleted comes back
      Given "lantern" 1.0.0 has been installed
      When the target takes over
      And the OperatorGroup is changed to:
        | targets | north |
      And the ServiceAccount "lantern" may get "configmaps" in "north"
      And the ClusterRoleBinding of "lantern" 1.0.0 is deleted
      Then the ClusterRoleBinding of "lantern" 1.0.0 has been replaced

    @id:hand-over-grants-nothing
    Scenario: What an edited CSV asks for is not granted
      Given "lantern" 1.0.0 has been installed
      And "lantern" 1.0.0 is edited by hand with:
        | permissions         | get secrets  |
        | cluster permissions | list secrets |
      When the target takes over
      And the OperatorGroup is changed to:
        | targets | north |
      Then the OperatorGroup targets "north"
      And the ServiceAccount "lantern" may not get "secrets" in "north", and stays so
      And the ServiceAccount "lantern" may not get "secrets"
      And the ServiceAccount "lantern" may not list "secrets" everywhere

    @id:hand-over-forged-labels
    Scenario: Labels that are forged afterwards gain nothing
      Given "lantern" 1.0.0 has been installed
      When the target takes over
      And "spy" 1.0.0 is created by hand
      And the ServiceAccount "default" is given "get secrets" by a Role that is made to look like that of "spy" 1.0.0
      And the ServiceAccount "lantern" is given "get secrets" by a Role that is made to look like that of "lantern" 1.0.0
      And the OperatorGroup is changed to:
        | targets | north |
      Then the ServiceAccount "lantern" may get "configmaps" in "north"
      And the ServiceAccount "lantern" may not get "secrets" in "north", and stays so
      And the ServiceAccount "default" may not get "secrets" in "north"
