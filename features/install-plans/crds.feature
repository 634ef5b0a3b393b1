@install-plans
Feature: Upgrading a CRD
  An upgrade never puts stored objects at risk.

  Background:
    Given a catalog offering:
      | package | version | provides        |
      | lantern | 1.0.0   | Widget/v1alpha1 |
    And "lantern" 1.0.0 has been installed
    And a "Widget" of size 300 is stored

  @core @gh-3442 @id:crd-compatible
  Scenario: A compatible schema is accepted, whole numbers included
    When the catalog adds:
      | package | version | replaces | provides        |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And "lantern" 2.0.0 is installed
    And the stored "Widget" can be read at version v1alpha1

  @core @PLAN-12 @id:crd-adds-version
  Scenario: A version may be added
    When the catalog adds:
      | package | version | replaces | provides  | crd versions |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1 | v1alpha1, v1 |
    Then "lantern" 2.0.0 is installed
    And the stored "Widget" can be read at version v1

  @core @PLAN-11 @id:crd-rejects-stored-object
  Scenario: A schema that rejects a stored object is not applied
    When the catalog adds:
      | package | version | replaces | provides        | size type |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | string    |
    Then the install plan for "lantern" 2.0.0 explains why it cannot go on
    And the CRD for "Widget" is as it was before, and stays so
    And the install plan for "lantern" 2.0.0 has never been Complete

  @core @slow @PLAN-11 @id:crd-rejects-stored-object-fails
  Scenario: A schema that rejects a stored object fails the plan in the end
    When the catalog adds:
      | package | version | replaces | provides        | size type |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | string    |
    Then the install plan for "lantern" 2.0.0 is in phase Failed once the retry window is over
    And the CRD for "Widget" is as it was before

  @core @slow @bz-1828550 @PLAN-12 @id:crd-drops-stored-version
  Scenario: Dropping a version that holds data fails the plan
    When the catalog adds:
      | package | version | replaces | provides  |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1 |
    Then the install plan for "lantern" 2.0.0 is in phase Failed once the retry window is over
    And the install plan for "lantern" 2.0.0 has the condition Installed=False with reason InstallComponentFailed
    And the stored "Widget" can be read at version v1alpha1

  @beyond @gh-3388 @id:crd-stops-serving-version
  Scenario: An upgrade may stop serving the version that the old CSV owns
    When the catalog adds:
      | package | version | replaces | provides  | crd versions            |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1 | v1alpha1 not served, v1 |
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
