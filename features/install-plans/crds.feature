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
      | package | version | replaces | provides        | crd fields |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | colour     |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And "lantern" 2.0.0 is installed
    And the field "spec.versions[0].schema..colour.type" of the CRD for "Widget" is "string"
    And the stored "Widget" can be read at version v1alpha1 with the field "size"

  @core @PLAN-12 @id:crd-adds-version
  Scenario: A version may be added
    When the catalog adds:
      | package | version | replaces | provides  | crd versions |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1 | v1alpha1, v1 |
    Then "lantern" 2.0.0 is installed
    And the stored "Widget" can be read at version v1

  @core @id:crd-drops-unused-version
  Scenario: A version that never held data may be dropped
    Given the catalog adds:
      | package | version | replaces | provides        | crd versions      |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | v1beta1, v1alpha1 |
    And "lantern" 1.0.0 does not exist
    And the stored "Widget" can be read at version v1beta1
    When the catalog adds:
      | package | version | replaces | provides        |
      | lantern | 3.0.0   | 2.0.0    | Widget/v1alpha1 |
    Then "lantern" 3.0.0 is installed
    And the field "spec.versions[*].name" of the CRD for "Widget" is "v1alpha1"
    And the stored "Widget" can be read at version v1alpha1 with the field "size"

  @core @ocpbugs-18948 @id:crd-checks-each-version
  Scenario: Stored objects must fit each version that is served, even if the newest would take them
    When the catalog adds:
      | package | version | replaces | provides  | crd versions | size type          |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1 | v1alpha1, v1 | string in v1alpha1 |
    Then the install plan for "lantern" 2.0.0 explains why it cannot go on
    And the CRD for "Widget" is as it was before

  @core @PLAN-11 @bz-1947946 @id:crd-rejects-stored-object
  Scenario: A schema that rejects a stored object is not applied, and the old version keeps running
    When the catalog adds:
      | package | version | replaces | provides        | size type |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | string    |
    Then the install plan for "lantern" 2.0.0 explains why it cannot go on
    And the CRD for "Widget" is as it was before, and stays so
    And the install plan for "lantern" 2.0.0 has never been Complete
    And "lantern" 1.0.0 exists
    And the Deployment "lantern" has always run with these settings:
      | env | VERSION=1.0.0 |

  @core @slow @PLAN-11 @id:crd-rejects-stored-object-fails
  Scenario: A schema that rejects a stored object fails the plan in the end
    When the catalog adds:
      | package | version | replaces | provides        | size type |
      | lantern | 2.0.0   | 1.0.0    | Widget/v1alpha1 | string    |
    Then the install plan for "lantern" 2.0.0 is in phase Failed once the retry window is over, and no sooner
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
