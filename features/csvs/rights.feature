@csvs
Feature: OLM does not lend its rights
  Rights come only from an approved install plan.

  @core @id:rights-not-from-hand-made-csv
  Scenario: A CSV made by hand gains no permission
    Given the OperatorGroup is created with:
      | targets | home, tenant |
    And the ServiceAccount "lantern" is created with:
      | permissions | none |
    When "lantern" 1.0.0 is created by hand with:
      | permissions         | get secrets  |
      | cluster permissions | list secrets |
    Then "lantern" 1.0.0 reports the ServiceAccount "lantern" as PresentNotSatisfied
    And the ServiceAccount "lantern" may not get "secrets", and stays so
    And the ServiceAccount "lantern" may not get "secrets" in "tenant"
    And the ServiceAccount "lantern" may not list "secrets" everywhere

  @core @bz-1855088 @id:rights-same-rules-two-accounts
  Scenario: Two ServiceAccounts that ask for the same rules each get them
    Given a catalog offering:
      | package | version | permissions    | cluster permissions | more accounts |
      | lantern | 1.0.0   | get configmaps | list nodes          | helper        |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the ServiceAccount "lantern" may get "configmaps"
    And the ServiceAccount "helper" may get "configmaps"
    And the ServiceAccount "lantern" may list "nodes" everywhere
    And the ServiceAccount "helper" may list "nodes" everywhere
    And the ServiceAccount "helper" may not get "configmaps" everywhere

  @core @bz-1732302 @id:rights-follow-upgrade
  Scenario: An upgrade changes an operator's rights, beside an unlabelled role and binding that both versions ship
    Given a catalog offering:
      | package | version | permissions    | cluster permissions | ships                                         |
      | lantern | 1.0.0   | get configmaps | list nodes          | ClusterRole reader, ClusterRoleBinding reader |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may get "configmaps"
    And the ServiceAccount "lantern" may list "nodes" everywhere
    When the catalog adds:
      | package | version | replaces | permissions     | cluster permissions | ships                                         |
      | lantern | 2.0.0   | 1.0.0    | list configmaps | get nodes           | ClusterRole reader, ClusterRoleBinding reader |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And "lantern" 2.0.0 is installed
    And the ServiceAccount "lantern" may list "configmaps"
    And the ServiceAccount "lantern" may get "nodes" everywhere
    And the ServiceAccount "lantern" may not get "configmaps"
    And the ServiceAccount "lantern" may not list "nodes" everywhere

  Rule: A CSV's components are written as its group's ServiceAccount

    @extended @bz-1749036 @id:rights-components-as-account
    Scenario Outline: A CSV gets no Deployment that the account may not create, until <remedy>
      Given the ServiceAccount "installer" is created with:
        | permissions | * services, get deployments.apps |
      And the OperatorGroup is created with:
        | targets         | home      |
        | service account | installer |
      When "lantern" 1.0.0 is created by hand
      Then "lantern" 1.0.0 is in phase Failed with reason InstallComponentFailedNoRetry
      And the Deployment "lantern" has never existed
      When <change>:
        | <setting> | <value> |
      Then "lantern" 1.0.0 is installed

      Examples:
        | remedy             | change                                    | setting         | value |
        | it may             | the ServiceAccount "installer" is granted | permissions     | * *.* |
        | the group drops it | the OperatorGroup is changed to           | service account | none  |

    @extended @gh-3377 @id:rights-account-without-token
    Scenario: The account needs no token Secret
      Given this YAML is applied
        """
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: installer}}
        """
      And the ServiceAccount "installer" is granted:
        | permissions | * *.* |
      And the OperatorGroup is created with:
        | targets         | home      |
        | service account | installer |
      When "lantern" 1.0.0 is created by hand
      Then "lantern" 1.0.0 is installed

  Rule: An installed operator has what its plan granted

    Background:
      Given a catalog offering:
        | package | version | permissions    | cluster permissions |
        | lantern | 1.0.0   | get configmaps | list nodes          |
      And "lantern" 1.0.0 has been installed
      And the install plan for "lantern" 1.0.0 is in phase Complete

    @core @id:rights-not-from-edited-csv
    Scenario: A CSV edited by hand gains no permission
      When "lantern" 1.0.0 is edited by hand with:
        | cluster permissions | list nodes, list secrets |
      Then "lantern" 1.0.0 has passed through Succeeded and RequirementsNotMet
      And the ServiceAccount "lantern" may not list "secrets" everywhere, and stays so

    # Twice, since a plan that runs again from a stale cache brings it back once by accident.
    @beyond @gh-1174 @id:rights-account-restored
    Scenario: A deleted ServiceAccount comes back
      When the ServiceAccount "lantern" is deleted
      Then the ServiceAccount "lantern" has been replaced
      When the ServiceAccount "lantern" is deleted
      Then the ServiceAccount "lantern" has been replaced
      And "lantern" 1.0.0 reports the ServiceAccount "lantern" as Present
      And "lantern" 1.0.0 is installed

    # Twice, for the same reason.
    @beyond @id:rights-restored-as-granted
    Scenario: A deleted role comes back as the plan granted it, not as the CSV now asks
      Given "lantern" 1.0.0 is edited by hand with:
        | cluster permissions | list nodes, list secrets |
      When the ClusterRole of "lantern" 1.0.0 is deleted
      Then the ClusterRole of "lantern" 1.0.0 has been replaced
      When the ClusterRole of "lantern" 1.0.0 is deleted
      Then the ClusterRole of "lantern" 1.0.0 has been replaced
      And the ServiceAccount "lantern" may list "nodes" everywhere
      And the ServiceAccount "lantern" may not list "secrets" everywhere, and stays so

    @beyond @id:rights-forged-owner-labels
    Scenario: Forged owner labels get nothing deleted
      Given a ClusterRole "bystander" is created with the owner labels of "lantern" 1.0.0
      When "lantern" 1.0.0 is uninstalled
      Then the ClusterRole of "lantern" 1.0.0 has come and gone
      And the ClusterRole "bystander" exists, and stays so
