@install-plans
Feature: An operator's ServiceAccount
  Others add to it and rely on it, so a plan takes nothing away.

  @core @gh-3607 @bz-1769030 @id:account-keeps-additions
  Scenario: An upgrade keeps the annotations and secrets that others gave to the account
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    And the ServiceAccount "lantern" is patched with this YAML
      """
      metadata: {annotations: {example.test/role: reader}}
      secrets: [{name: mine}]
      """
    When the catalog adds:
      | package | version | replaces | permissions    |
      | lantern | 2.0.0   | 1.0.0    | get configmaps |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And "lantern" 1.0.0 does not exist
    And the ServiceAccount "lantern" has these annotations:
      | example.test/role | reader |
    And the field "secrets[?(@.name=='mine')].name" of the ServiceAccount "lantern" is "mine"

  @core @bz-1934080 @gh-2193 @id:account-has-both-owners
  Scenario: During an upgrade the account belongs to both versions
    Given a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces | permissions    | readiness gate |
      | lantern | 2.0.0   | 1.0.0    | get configmaps | yes            |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And the ServiceAccount "lantern" is owned by "lantern" 2.0.0
    And the ServiceAccount "lantern" is owned by "lantern" 1.0.0
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 does not exist
    And the ServiceAccount "lantern" has never been replaced

  @core @gh-1752 @id:account-default-untouched
  Scenario: An operator that runs as the default account neither changes nor removes it
    Given a catalog offering:
      | package | version | account | permissions    |
      | lantern | 1.0.0   | default | get configmaps |
    And the ServiceAccount "default" is patched with this YAML
      """
      imagePullSecrets: [{name: pull}]
      """
    When "lantern" 1.0.0 has been installed
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the ServiceAccount "default" may get "configmaps"
    And the field "metadata.ownerReferences" of the ServiceAccount "default" is ""
    When "lantern" 1.0.0 is uninstalled
    Then the ServiceAccount "default" may not get "configmaps"
    And the ServiceAccount "default" has the pull secrets "pull"
    And the ServiceAccount "default" has never been replaced

  @core @id:account-shared
  Scenario: An account that two operators share goes with the last of them
    Given a catalog offering:
      | package | version | account | permissions    |
      | lantern | 1.0.0   | keeper  | get configmaps |
      | beacon  | 1.0.0   | keeper  | get services   |
    And "lantern" 1.0.0 has been installed
    And "beacon" 1.0.0 has been installed
    And the ServiceAccount "keeper" may get "configmaps"
    When "lantern" 1.0.0 is uninstalled
    Then the ServiceAccount "keeper" may not get "configmaps"
    And the ServiceAccount "keeper" may get "services"
    And the ServiceAccount "keeper" has never been replaced
    When "beacon" 1.0.0 is uninstalled
    Then the ServiceAccount "keeper" has come and gone

  @beyond @gh-2078 @id:account-shipped-goes
  Scenario: An account that the bundle ships goes with the operator
    Given a catalog offering:
      | package | version | permissions    | ships                                       |
      | lantern | 1.0.0   | get configmaps | ServiceAccount lantern, ServiceAccount aide |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When "lantern" 1.0.0 is uninstalled
    Then the ServiceAccount "lantern" has come and gone
    And the ServiceAccount "aide" has come and gone
