@install-plans @beyond
Feature: A CRD that several installs share
  A CRD is the same for every namespace. No install takes from it what another one needs.

  Rule: Another namespace runs a newer version

    Background:
      Given a catalog offering:
        | package | version | channels | default channel | provides       | crd versions | crd fields |
        | lantern | 2.0.0   | stable   | stable          | Widget/v1      | v1beta1, v1  | colour     |
      And "lantern" 2.0.0 has been installed
      And a "Widget" of size 3 with the field "colour" is stored

    @gh-2698 @id:crd-older-install-elsewhere
    Scenario: An older install takes no version and no field away
      Given a catalog "old" in "north" offering:
        | package | version | provides       | crd versions           |
        | lantern | 1.0.0   | Widget/v1beta1 | v1 not served, v1beta1 |
      When a subscription to "lantern" is created in "north"
      Then "lantern" 1.0.0 is installed in "north"
      And the CRD for "Widget" is as it was before
      And the stored "Widget" can be read at version v1 with the field "colour"
      And "lantern" 2.0.0 has never been Failed

    @id:crd-older-install-lacks-version
    Scenario: An older install that needs a version which is gone says so, and changes nothing
      Given a catalog "old" in "north" offering:
        | package | version | provides        | crd versions          |
        | lantern | 1.0.0   | Widget/v1alpha1 | v1, v1beta1, v1alpha1 |
      When a subscription to "lantern" is created in "north"
      Then the install plan for "lantern" 1.0.0 in "north" explains why it cannot go on
      And the CRD for "Widget" is as it was before, and stays so

  Rule: Another namespace runs an older version

    Background:
      Given a catalog offering:
        | package | version | provides  | crd fields |
        | lantern | 1.0.0   | Widget/v1 | colour     |
      And "lantern" 1.0.0 has been installed
      And a "Widget" of size 3 with the field "colour" is stored

    @gh-2698 @id:crd-newer-install-elsewhere
    Scenario: A newer install adds to the CRD, and keeps what it would drop
      Given a catalog "new" in "north" offering:
        | package | version | provides  | crd versions      |
        | lantern | 2.0.0   | Widget/v2 | v1 not served, v2 |
      When a subscription to "lantern" is created in "north"
      Then "lantern" 2.0.0 is installed in "north"
      And the stored "Widget" can be read at version v2
      And the stored "Widget" can be read at version v1 with the field "colour", and stays so
      And "lantern" 1.0.0 has never been Failed

    @id:crd-waits-for-membership
    Scenario: An install that may not run changes nothing until it may
      Given the OperatorGroup in "north" is created with:
        | targets | north |
      And a catalog "new" in "north" offering:
        | package | version | provides  | crd versions | install modes   |
        | lantern | 2.0.0   | Widget/v2 | v1, v2       | SingleNamespace |
      When a subscription to "lantern" is created in "north"
      Then the install plan for "lantern" 2.0.0 in "north" explains why it cannot go on
      And the CRD for "Widget" is as it was before, and stays so
      When the namespace "south" has no OperatorGroup
      And the OperatorGroup in "north" is changed to:
        | targets | south |
      Then "lantern" 2.0.0 is installed in "north"

    @id:crd-outlives-install
    Scenario: A first install prunes nothing from the objects that a removed operator left
      Given "lantern" 1.0.0 is uninstalled
      And "lantern" 1.0.0 does not exist
      And a catalog "old" in "north" offering:
        | package | version | provides  |
        | lantern | 0.9.0   | Widget/v1 |
      When a subscription to "lantern" is created in "north"
      Then "lantern" 0.9.0 is installed in "north"
      And the stored "Widget" can be read at version v1 with the field "colour", and stays so

  Rule: Another namespace has brought an older version, which does not run yet

    Background:
      Given a catalog offering:
        | package | version | provides  | crd fields | install modes   |
        | lantern | 1.0.0   | Widget/v1 | colour     | SingleNamespace |

    @id:crd-kept-for-stalled-plan
    Scenario: A plan that stalls between its CRD and its CSV finds its fields still there
      Given the OperatorGroup is created with:
        | targets | south |
      And the namespace "home" has a quota of 0 ClusterServiceVersions
      And a subscription to "lantern" is created
      And the install plan for "lantern" 1.0.0 explains why it cannot go on
      And a catalog "new" in "north" offering:
        | package | version | provides  |
        | lantern | 2.0.0   | Widget/v1 |
      When a subscription to "lantern" is created in "north"
      And "lantern" 2.0.0 is installed in "north"
      And the namespace "home" has a quota of 5 ClusterServiceVersions
      Then "lantern" 1.0.0 is installed within 30 seconds
      When a "Widget" of size 3 with the field "colour" is stored
      Then the stored "Widget" can be read at version v1 with the field "colour"

    @id:crd-kept-for-refused-csv
    Scenario: A CSV that its group refuses at first finds its fields still there
      Given the OperatorGroup is created with:
        | targets | home |
      And a subscription to "lantern" is created
      And "lantern" 1.0.0 is in phase Failed
      And a catalog "new" in "north" offering:
        | package | version | provides  |
        | lantern | 2.0.0   | Widget/v1 |
      When a subscription to "lantern" is created in "north"
      And "lantern" 2.0.0 is installed in "north"
      And the OperatorGroup is changed to:
        | targets | south |
      Then "lantern" 1.0.0 is installed
      When a "Widget" of size 3 with the field "colour" is stored
      Then the stored "Widget" can be read at version v1 with the field "colour"
