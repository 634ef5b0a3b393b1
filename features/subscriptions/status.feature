@subscriptions
Feature: What a subscription reports

  @core @SUB-09 @SUB-10 @id:subscription-catalog-health
  Scenario: A subscription reports the health of each catalog that it can see
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a catalog "hidden" in "neighbour" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=False with reason AllCatalogSourcesHealthy
    And the subscription to "lantern" reports the catalogs:
      | main | healthy |
    When the catalog "broken" is created with:
      | source | none |
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=True
    And the subscription to "lantern" reports the catalogs:
      | broken | unhealthy |
      | main   | healthy   |
    When the catalog "broken" is deleted
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=False
    And the subscription to "lantern" reports the catalogs:
      | main | healthy |

  @core @gh-3162 @SUB-10 @id:subscription-catalog-returns
  Scenario: The complaints about a deleted catalog end when it returns
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog is deleted
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=True
    And the subscription to "lantern" has the condition ResolutionFailed=True
    When the catalog is put back
    Then the subscription to "lantern" has no condition ResolutionFailed=True
    And the subscription to "lantern" has the condition CatalogSourcesUnhealthy=False
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed

  @extended @SUB-14 @id:subscription-deprecation
  Scenario Outline: A deprecated <part> shows on the subscription
    Given a catalog offering:
      | package | version | deprecated |
      | lantern | 1.0.0   | <part>     |
    When "lantern" 1.0.0 has been installed
    Then the subscription to "lantern" has the condition <condition>=True
    And the subscription to "lantern" has the condition Deprecated=True
    And the subscription to "lantern" has no condition <other>=True

    Examples:
      | part    | condition         | other             |
      | package | PackageDeprecated | ChannelDeprecated |
      | channel | ChannelDeprecated | BundleDeprecated  |
      | bundle  | BundleDeprecated  | PackageDeprecated |

  @extended @SUB-14 @id:subscription-deprecation-ends
  Scenario: A deprecation ends with the upgrade from the deprecated bundle, and is never a neighbour's
    Given a catalog offering:
      | package | version | deprecated |
      | lantern | 1.0.0   | bundle     |
      | beacon  | 1.0.0   |            |
    And "beacon" 1.0.0 has been installed
    When "lantern" 1.0.0 has been installed
    Then the subscription to "lantern" has the condition BundleDeprecated=True
    And the subscription to "beacon" has no condition Deprecated=True
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the subscription to "lantern" is AtLatestKnown with 1.1.0 installed
    And the subscription to "lantern" has no condition BundleDeprecated=True
    And the subscription to "lantern" has no condition Deprecated=True

  @extended @gh-3128 @gh-3149 @exclusive @id:subscription-deprecation-global
  Scenario: A global catalog's deprecation shows in another namespace
    Given a global catalog offering:
      | package | version | deprecated |
      | lantern | 1.0.0   | package    |
    When "lantern" 1.0.0 has been installed
    Then the subscription to "lantern" has the condition PackageDeprecated=True

  @core @id:subscription-plan-missing
  Scenario: A subscription says that its plan is gone, until it has another
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When the install plan for "lantern" 1.0.0 is deleted
    Then the subscription to "lantern" has the condition InstallPlanMissing=True with reason ReferencedInstallPlanNotFound
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the subscription to "lantern" is AtLatestKnown with 1.1.0 installed
    And the subscription to "lantern" has no condition InstallPlanMissing=True

  @beyond @gh-2201 @id:subscription-status-lost
  Scenario: A subscription that loses its status finds its CSV again
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the install plan for "lantern" 1.0.0 is in phase Complete
    When the status of the subscription to "lantern" loses "currentCSV", "installedCSV", "installPlanRef", "installplan" and "state"
    Then the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the subscription to "lantern" has no condition ResolutionFailed=True, and stays so

  @beyond @ocpbugs-82532 @id:subscription-stale-generated-by
  Scenario: A reference to a pruned plan does not halt the namespace
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
      | beacon  | 1.0.0   |
    When a subscription to "lantern" is created with:
      | generated by | install-gone |
    And a subscription to "beacon" is created
    Then the subscription to "beacon" is AtLatestKnown with 1.0.0 installed
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed

  @beyond @gh-2772 @id:subscription-two-groups
  Scenario: A subscription says that two OperatorGroups stand in its way
    Given the OperatorGroup "first" is created with:
      | targets | home |
    And the OperatorGroup "second" is created with:
      | targets | home |
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition ResolutionFailed=True
    And "lantern" 1.0.0 has never existed
    When the OperatorGroup "second" is deleted
    Then "lantern" 1.0.0 is installed

  @compat @ocpbugs-42003 @id:subscription-plan-refused
  Scenario: A subscription says that its plan could not be made, until it has been
    Given the namespace "home" has a quota of 0 InstallPlans
    And a catalog "own" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When a subscription to "beacon" is created
    Then the subscription to "beacon" has the condition BundleUnpackFailed=True with reason EnsureInstallPlanFailed
    When the namespace "home" has a quota of 5 InstallPlans
    And the subscription to "beacon" is changed to:
      | env | LEVEL=debug |
    Then "beacon" 1.0.0 is installed
    And the subscription to "beacon" has no condition BundleUnpackFailed=True
