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
