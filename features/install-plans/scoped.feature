@install-plans @extended
Feature: Installs limited to a ServiceAccount
  An OperatorGroup that names a ServiceAccount limits installs to what that account may do.

  Background:
    Given the OperatorGroup is created with:
      | targets         | home      |
      | service account | installer |

  @bz-1740332 @PLAN-14 @id:scoped-resumes
  Scenario: A plan that lacks rights says so, and resumes when they are granted
    Given the ServiceAccount "installer" is created with:
      | permissions | none |
    And a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 explains why it cannot go on
    And the install plan for "lantern" 1.0.0 is in phase Installing
    And the field "status.attenuatedServiceAccountRef.name" of the install plan for "lantern" 1.0.0 is "installer"
    And "lantern" 1.0.0 has never existed
    When the ServiceAccount "installer" is granted:
      | permissions | * *.* |
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And "lantern" 1.0.0 is installed
    And there is 1 InstallPlan

  # Secrets are listed by name, so the account's token is neither the first nor the last.
  @ocpbugs-1428 @id:scoped-among-other-tokens
  Scenario: A plan runs as its own account, whatever other Secrets lie beside that one's token
    Given the ServiceAccount "builder" is created with:
      | permissions | none |
    And the ServiceAccount "installer" is created with:
      | permissions | * *.* |
    And the ServiceAccount "visitor" is created with:
      | permissions | none |
    And a user has made the Secret "wallet"
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And "lantern" 1.0.0 is installed

  # The first install has every right, since a step that is tried again may update what it created.
  @PLAN-07 @id:scoped-upgrade-keeps-objects
  Scenario: An object that both versions ship outlives an upgrade whose plan is held up
    Given the ServiceAccount "installer" is created with:
      | permissions | * *.* |
    And the ServiceAccount "upgrader" is created with:
      | permissions | * *.operators.coreos.com, * *.apps, get configmaps, create configmaps |
    And a catalog offering:
      | package | version | ships              |
      | lantern | 1.0.0   | ConfigMap settings |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    And the OperatorGroup is changed to:
      | service account | upgrader |
    And the field "status.serviceAccountRef.name" of the OperatorGroup is "upgrader"
    When the catalog adds:
      | package | version | replaces | ships              |
      | lantern | 2.0.0   | 1.0.0    | ConfigMap settings |
    Then the install plan for "lantern" 2.0.0 explains why it cannot go on
    And the ConfigMap "settings" has never been replaced, and stays so
    When the ServiceAccount "upgrader" is granted:
      | permissions | * *.* |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And "lantern" 1.0.0 does not exist
    And the ConfigMap "settings" has never been replaced

  @bz-1982250 @id:scoped-late-account
  Scenario: A plan waits for an account that does not exist yet
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 has the condition Installed=False with reason InstallCheckFailed
    And the install plan for "lantern" 1.0.0 is in phase Installing
    When the ServiceAccount "installer" is created with:
      | permissions | * *.* |
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the install plan for "lantern" 1.0.0 has never been Failed

  @gh-2262 @id:scoped-subscription-explains
  Scenario: The subscription passes on why its plan waits
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 has the condition Installed=False with reason InstallCheckFailed
    And the field "status.conditions[?(@.type=='InstallPlanPending')].message" of the subscription to "lantern" is set

  @id:scoped-account-noticed
  Scenario: An account is noticed however late it comes
    Given the OperatorGroup has the condition OperatorGroupServiceAccount=True, and stays so
    When the ServiceAccount "installer" is created with:
      | permissions | none |
    Then the field "status.serviceAccountRef.name" of the OperatorGroup is "installer"
    And the OperatorGroup has no condition OperatorGroupServiceAccount=True

  @PLAN-14 @id:scoped-no-escalation
  Scenario: A plan grants nothing that the account could not
    Given the ServiceAccount "installer" is created with:
      | permissions | * *.* |
    And a catalog offering:
      | package | version | cluster permissions |
      | lantern | 1.0.0   | list secrets        |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 explains why it cannot go on
    And the ServiceAccount "lantern" may not list "secrets" everywhere, and stays so
    And "lantern" 1.0.0 has never been Succeeded

  # A right to write CRDs would be a right over the whole cluster, so OLM creates them as itself.
  @bz-1913085 @id:scoped-crds
  Scenario: A plan creates CRDs for an account that may install, and none for one that may not
    Given the ServiceAccount "installer" is created with:
      | permissions | none |
    And a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 explains why it cannot go on
    And the CRD for "Widget" has never existed, and stays so
    When the ServiceAccount "installer" is granted:
      | permissions | * *.* |
    Then the CRD for "Widget" exists
