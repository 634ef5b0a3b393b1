@operator-groups
Feature: Joining an OperatorGroup

  @core @OG-04 @gh-589 @id:group-missing
  Scenario: A CSV fails without a group, and recovers when one is created
    Given the namespace "home" has no OperatorGroup
    And the OperatorGroup in "north" is created with:
      | targets | home |
    When "lantern" 1.0.0 is created by hand
    Then "lantern" 1.0.0 is in phase Failed with reason NoOperatorGroup
    And the Deployment "lantern" has never existed
    When the OperatorGroup is created with:
      | targets | home |
    Then "lantern" 1.0.0 is installed

  @core @OG-05 @gh-2305 @id:group-too-many
  Scenario: A CSV fails between two groups, which both say so, and recovers when one is deleted
    Given the OperatorGroup "first" is created with:
      | targets | home |
    When the OperatorGroup "second" is created with:
      | targets | home |
    Then the OperatorGroup "first" has the condition MultipleOperatorGroup=True with reason MultipleOperatorGroupsFound
    And the OperatorGroup "second" has the condition MultipleOperatorGroup=True with reason MultipleOperatorGroupsFound
    When "lantern" 1.0.0 is created by hand
    Then "lantern" 1.0.0 is in phase Failed with reason TooManyOperatorGroups
    When the OperatorGroup "second" is deleted
    Then the OperatorGroup "first" has no condition MultipleOperatorGroup=True
    And "lantern" 1.0.0 is installed

  @core @gh-851 @id:group-selects-nothing
  Scenario: A CSV fails while its group's selector matches no namespace
    Given the namespace "north" is labelled "tier=lead"
    And the OperatorGroup is created with:
      | selector | tier=gold |
    When "lantern" 1.0.0 is created by hand
    Then "lantern" 1.0.0 is in phase Failed with reason NoTargetNamespaces
    And the Deployment "lantern" has never existed
    When the OperatorGroup is changed to:
      | selector | tier=lead |
    Then "lantern" 1.0.0 is installed

  @extended @gh-2222 @id:group-account-missing
  Scenario: A group says that its ServiceAccount is missing, until it names one that is there
    Given the ServiceAccount "installer" is created with:
      | permissions | none |
    When the OperatorGroup is created with:
      | targets         | home     |
      | service account | instaler |
    Then the OperatorGroup has the condition OperatorGroupServiceAccount=True with reason ServiceAccountNotFound
    When the OperatorGroup is changed to:
      | service account | installer |
    Then the OperatorGroup has no condition OperatorGroupServiceAccount=True

  @core @OG-06 @id:group-install-mode
  Scenario Outline: A CSV that supports only <mode> fails until the group's targets fit
    Given the OperatorGroup is created with:
      | targets | <unfit> |
    When "lantern" 1.0.0 is created by hand with:
      | install modes | <mode> |
    Then "lantern" 1.0.0 is in phase Failed with reason UnsupportedOperatorGroup
    When the OperatorGroup is changed to:
      | targets | <fit> |
    Then "lantern" 1.0.0 is installed

    Examples:
      | mode            | unfit        | fit   |
      | OwnNamespace    | north        | home  |
      | SingleNamespace | north, south | north |

  Rule: Each API has one provider for a namespace

    Background:
      Given the CRD for "Widget" is created by hand

    @core @OG-10 @gh-778 @id:group-provided-apis
    Scenario: A group lists its members' APIs, however long their names, for as long as they are members
      Given the CRD for "AKindThatIsTooLongForTheKeyOfAnyLabel" is created by hand
      When "lantern" 1.0.0 is created by hand with:
        | provides | Widget |
      And "wick" 1.0.0 is created by hand with:
        | provides | AKindThatIsTooLongForTheKeyOfAnyLabel |
      Then "wick" 1.0.0 is installed
      And the OperatorGroup has these annotations:
        | olm.providedAPIs | AKindThatIsTooLongForTheKeyOfAnyLabel.v1.example.test,Widget.v1.example.test |
      When "wick" 1.0.0 is deleted
      Then the OperatorGroup has these annotations:
        | olm.providedAPIs | Widget.v1.example.test |
      When "lantern" 1.0.0 is deleted
      Then the OperatorGroup has these annotations:
        | olm.providedAPIs |  |

    @core @OG-11 @gh-701 @id:group-api-conflict
    Scenario: A CSV fails if a group with overlapping targets already provides its API, until they no longer overlap
      Given the OperatorGroup is created with:
        | targets | shared |
      And the OperatorGroup in "rival" is created with:
        | targets | shared |
      And "lantern" 1.0.0 is created by hand with:
        | provides | Widget |
      And "lantern" 1.0.0 is installed
      When "beacon" 1.0.0 is created by hand in "rival" with:
        | provides | Widget |
      Then "beacon" 1.0.0 in "rival" is in phase Failed with reason InterOperatorGroupOwnerConflict
      And "lantern" 1.0.0 is installed
      When the OperatorGroup in "rival" is changed to:
        | targets | apart |
      Then "beacon" 1.0.0 is installed in "rival"

    @extended @OG-12 @id:group-static-apis
    Scenario: A CSV fails if it would change a static list of APIs
      Given the OperatorGroup is created with:
        | targets     | home |
        | static apis | yes  |
      When "lantern" 1.0.0 is created by hand with:
        | provides | Widget |
      Then "lantern" 1.0.0 is in phase Failed with reason CannotModifyStaticOperatorGroupProvidedAPIs

    @beyond @id:group-roles-not-from-hand-made-csv
    Scenario: A CSV made by hand opens no CRD that it merely claims to a namespace's editors
      When "lantern" 1.0.0 is created by hand with:
        | provides | Widget |
      Then "lantern" 1.0.0 is installed
      And the ClusterRole "widgets.example.test-v1-edit" has never existed, and stays so

  Rule: Each group has roles of its own

    @extended @OG-13 @gh-794 @gh-3593 @id:group-aggregated-roles
    Scenario: A group's admin, edit and view roles cover its members' APIs, and are then left alone
      Given a catalog offering:
        | package | version | provides                     |
        | lantern | 1.0.0   | Widget, Gadget, Wheel, Lever |
      When "lantern" 1.0.0 has been installed
      Then the ClusterRole "olm.og.main.admin-*" allows "create" on "Widget"
      And the ClusterRole "olm.og.main.edit-*" allows "update" on "Gadget"
      And the ClusterRole "olm.og.main.view-*" allows "get" on "Widget"
      And the ClusterRole "olm.og.main.view-*" allows "get" on "Lever"
      And the ClusterRole "olm.og.main.view-*" does not allow "update" on "Widget"
      And the ClusterRole "widgets.example.test-v1-view" allows "list" on "Widget"
      And the ClusterRole "widgets.example.test-v1-view" does not allow "list" on "Gadget"
      When the OperatorGroup is changed to:
        | annotations | team=blue |
      Then the field "aggregationRule" of the ClusterRole "olm.og.main.view-*" is unchanged, and stays so

    @extended @bz-1797747 @id:group-api-roles-shared
    Scenario: An API's roles belong to its CRD, and so outlive any one install
      Given a catalog offering:
        | package | version | provides |
        | lantern | 1.0.0   | Widget   |
      And a catalog "local" in "north" offering:
        | package | version | provides |
        | lantern | 1.0.0   | Widget   |
      And "lantern" 1.0.0 has been installed in "north"
      When "lantern" 1.0.0 has been installed with:
        | catalog | main |
      Then the ClusterRole "widgets.example.test-v1-edit" is owned by the CRD for "Widget"
      When "lantern" 1.0.0 is uninstalled from "north"
      Then the Deployment "lantern" in "north" has come and gone
      And the ClusterRole "widgets.example.test-v1-edit" has never been replaced

    @compat @gh-1392 @id:group-roles-apart
    Scenario: Groups of one name in two namespaces each have three roles
      When the OperatorGroup "og" in "north" is created with:
        | targets | north |
      And the OperatorGroup "og" in "south" is created with:
        | targets | south |
      Then there are 3 ClusterRoles labelled "olm.owner.namespace=north"
      And there are 3 ClusterRoles labelled "olm.owner.namespace=south", and stays so
