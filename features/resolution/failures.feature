@resolution @core
Feature: When resolution fails
  A namespace is resolved as a whole and from all of its catalogs, or not at all.

  @bz-1873030 @id:unresolvable-subscription
  Scenario Outline: A subscription to a missing <part> says that it cannot be satisfied
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "<package>" is created with:
      | <setting> | <value> |
    Then the subscription to "<package>" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And there are 0 InstallPlans

    Examples:
      | part             | package | setting          | value   |
      | package          | absent  | channel          | stable  |
      | channel          | lantern | channel          | nightly |
      | starting version | lantern | starting version | 0.1.0   |

  @RES-08 @RES-09 @bz-1994648 @id:unresolvable-until-supplied
  Scenario: An unmet requirement holds an install back until a catalog supplies it
    Given a catalog offering:
      | package | version | provides  | requires       |
      | app     | 1.0.0   |           | Gadget, Widget |
      | aside   | 1.0.0   | Gadget    |                |
      | near    | 1.0.0   | Widget/v2 |                |
    When a subscription to "app" is created
    Then the subscription to "app" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And there are 0 InstallPlans
    When the catalog adds:
      | package | version | provides |
      | lib     | 1.0.0   | Widget   |
    Then "app" 1.0.0 is installed
    And the subscription to "app" has no condition ResolutionFailed=True

  @RES-10 @id:unresolvable-two-providers
  Scenario: Two providers of one API cannot share a namespace
    Given a catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
      | beacon  | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    When a subscription to "beacon" is created
    Then the subscription to "beacon" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And the install plan for "beacon" 1.0.0 has never existed
    When "lantern" 1.0.0 is uninstalled
    And the subscription to "beacon" is changed to:
      | approval | Automatic |
    Then "beacon" 1.0.0 is installed

  @gh-1128 @id:unresolvable-blocks-neighbours
  Scenario: One unsatisfiable subscription blocks the others until it goes
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a subscription to "absent" is created
    And the subscription to "absent" has the condition ResolutionFailed=True
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And there are 0 InstallPlans, and stays so
    When the subscription to "absent" is deleted
    Then "lantern" 1.0.0 is installed

  @gh-3009 @id:unreachable-catalog-blocks
  Scenario: An unreachable catalog blocks installs from a healthy one
    Given a catalog "good" offering:
      | package | version |
      | lantern | 1.0.0   |
    And an unpublished catalog "down" offering:
      | package | version |
      | beacon  | 1.0.0   |
    And the catalog "down"'s pod cannot pull its image
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition ResolutionFailed=True with reason ErrorPreventedResolution
    And there are 0 InstallPlans, and stays so
    When the image of the catalog "down" is published
    Then "lantern" 1.0.0 is installed

  @gh-3349 @id:deleted-catalog-forgotten
  Scenario: A deleted catalog no longer takes part
    Given a catalog "keep" offering:
      | package | version |
      | lantern | 1.0.0   |
    And a catalog "gone" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When the catalog "gone" is deleted
    And a subscription to "lantern" is created
    Then the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And the subscription to "lantern" has no condition ResolutionFailed=True
