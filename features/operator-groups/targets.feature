@operator-groups
Feature: An OperatorGroup's targets

  @core @OG-01 @id:group-target-list
  Scenario: A group targets the namespaces that it lists
    When the OperatorGroup is created with:
      | targets | north, south |
    Then the OperatorGroup targets "north" and "south"
    When the OperatorGroup is changed to:
      | targets | south |
    Then the OperatorGroup targets "south"

  @core @OG-02 @id:group-target-selector
  Scenario: A group targets the namespaces that its selector matches
    Given the namespace "north" is labelled "tier=gold"
    And the namespace "south" is labelled "tier=lead"
    When the OperatorGroup is created with:
      | selector | tier=gold |
    Then the OperatorGroup targets "north"

  @core @OG-02 @id:group-selector-follows
  Scenario: A selector follows namespaces as they gain and lose its label
    Given the namespace "north" is labelled "tier=gold"
    And the OperatorGroup is created with:
      | selector | tier=gold |
    And the OperatorGroup targets "north"
    When the namespace "south" is labelled "tier=gold"
    Then the OperatorGroup targets "north" and "south", and stays so
    When the namespace "north" is labelled "tier=lead"
    Then the OperatorGroup targets "south"

  @core @OG-02 @id:group-list-beats-selector
  Scenario: A list wins over a selector
    Given the namespace "north" is labelled "tier=gold"
    When the OperatorGroup is created with:
      | selector | tier=gold |
      | targets  | south     |
    Then the OperatorGroup targets "south"

  @core @OG-03 @bz-1907381 @gh-585 @id:group-annotates-members
  Scenario: A member CSV and its pods are told the group's targets, also when they change
    Given the OperatorGroup is created with:
      | targets | north |
    When "lantern" 1.0.0 is created by hand with:
      | annotations | team=blue, olm.targetNamespaces=stale |
    Then "lantern" 1.0.0 has these annotations:
      | olm.operatorGroup     | main  |
      | olm.operatorNamespace | home  |
      | olm.targetNamespaces  | north |
    And the Deployment "lantern" runs with these settings:
      | annotations | olm.operatorGroup=main, olm.operatorNamespace=home, olm.targetNamespaces=north, team=blue |
    When the OperatorGroup is changed to:
      | targets | south |
    Then "lantern" 1.0.0 has these annotations:
      | olm.targetNamespaces | south |
    And the Deployment "lantern" runs with these settings:
      | annotations | olm.targetNamespaces=south |

  @core @gh-1662 @gh-792 @id:group-retargeted-while-installing
  Scenario: Targets that change during an install reach each of its Deployments, and no one else's
    Given the OperatorGroup is created with:
      | targets | north |
    And a user has made the Deployment "mine"
    And "lantern" 1.0.0 is created by hand with:
      | deployments    | one, two |
      | readiness gate | yes      |
    And "lantern" 1.0.0 is in phase Installing with reason InstallWaiting
    When the OperatorGroup is changed to:
      | targets | south |
    And "lantern" 1.0.0 has these annotations:
      | olm.targetNamespaces | south |
    And the pods of "one" are released
    And the pods of "two" are released
    Then the Deployment "one" runs with these settings:
      | annotations | olm.targetNamespaces=south |
    And the Deployment "two" runs with these settings:
      | annotations | olm.targetNamespaces=south |
    And "lantern" 1.0.0 is installed
    And the Deployment "mine" has always run with these settings:
      | annotations | none |

  @compat @OG-14 @id:group-marks-targets
  Scenario: Target namespaces carry the group's label for as long as they are targets
    When the OperatorGroup is created with:
      | targets | north, south |
    Then the namespace "north" is marked as a target of the OperatorGroup
    And the namespace "south" is marked as a target of the OperatorGroup
    When the OperatorGroup is changed to:
      | targets | south |
    Then the namespace "north" is not marked as a target of the OperatorGroup
    When the OperatorGroup is deleted
    Then the namespace "south" is not marked as a target of the OperatorGroup

  @compat @bz-1822040 @id:group-marks-selected
  Scenario: Namespaces that a selector picks are marked promptly too
    Given the namespace "north" is labelled "tier=gold"
    And the namespace "south" is labelled "tier=lead"
    When the OperatorGroup is created with:
      | selector | tier=gold |
    Then the namespace "north" is marked as a target of the OperatorGroup within 15 seconds
    And the namespace "south" is not marked as a target of the OperatorGroup

  @compat @bz-1830031 @id:group-long-name
  Scenario: A group with a long name marks its targets too
    When the OperatorGroup "a-group-whose-name-and-namespace-pass-the-limit-for-a-label" is created with:
      | targets | north |
    Then the OperatorGroup "a-group-whose-name-and-namespace-pass-the-limit-for-a-label" targets "north"
    And the namespace "north" is marked as a target of the OperatorGroup "a-group-whose-name-and-namespace-pass-the-limit-for-a-label"

  @core @OG-09 @gh-816 @id:group-grants-in-targets
  Scenario: An operator's permissions are granted in each target, and nowhere else
    Given the namespace "outside" has no OperatorGroup
    And the OperatorGroup is created with:
      | targets | home, north, south |
    And a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    When "lantern" 1.0.0 has been installed
    Then the ServiceAccount "lantern" may get "configmaps" in "north"
    And the ServiceAccount "lantern" may get "configmaps" in "south"
    And the ServiceAccount "lantern" may not get "configmaps" everywhere
    And the ServiceAccount "lantern" may not get "configmaps" in "outside"
    When the OperatorGroup is changed to:
      | targets | south |
    Then the ServiceAccount "lantern" may not get "configmaps" in "north"
    And the ServiceAccount "lantern" may get "configmaps" in "south"

  @beyond @id:group-deleted-withdraws-rights
  Scenario: An operator loses its permissions in the targets of a group that is deleted
    Given the OperatorGroup is created with:
      | targets | north |
    And a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    And "lantern" 1.0.0 has been installed
    And the ServiceAccount "lantern" may get "configmaps" in "north"
    When the OperatorGroup is deleted
    Then the ServiceAccount "lantern" may not get "configmaps" in "north"
    When the OperatorGroup is put back
    Then the ServiceAccount "lantern" may get "configmaps" in "north"

  @core @OG-01 @OG-09 @OG-08 @exclusive @id:group-all-namespaces
  Scenario: An operator in a group for all namespaces has its permissions and copies everywhere
    Given the OperatorGroup is created with:
      | targets | all namespaces |
    And a catalog offering:
      | package | version | permissions    |
      | lantern | 1.0.0   | get configmaps |
    When "lantern" 1.0.0 has been installed
    Then the OperatorGroup targets all namespaces
    And the ServiceAccount "lantern" may get "configmaps" everywhere
    And the ServiceAccount "lantern" may list and watch "namespaces" everywhere
    When the namespace "newcomer" has no OperatorGroup
    Then "lantern" 1.0.0 is copied to "newcomer"
