@subscriptions
Feature: One namespace cannot use what another has

  @core @SUB-08 @id:tenant-foreign-catalog
  Scenario: A subscription cannot use another namespace's catalog
    Given a catalog in "neighbour" offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition CatalogSourcesUnhealthy=True
    And "lantern" 1.0.0 has never existed, and stays so

  @core @SUB-08 @id:tenant-foreign-dependency
  Scenario: A dependency cannot come from another namespace's catalog, nor be met by its operators
    Given a catalog "theirs" in "neighbour" offering:
      | package | version | provides |
      | lib     | 1.0.0   | Widget   |
    And "lib" 1.0.0 has been installed in "neighbour"
    And a catalog offering:
      | package | version | requires |
      | app     | 1.0.0   | Widget   |
    When a subscription to "app" is created
    Then the subscription to "app" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And there are 0 InstallPlans

  @extended @id:tenant-foreign-pull-secret
  Scenario: A catalog cannot use another namespace's pull secret
    Given a pull secret "pull" in "neighbour"
    When the catalog is created with:
      | source  | private image |
      | secrets | pull          |
    Then the catalog's pod cannot pull its image
    And the catalog is not ready
    And the Secret "pull" has never existed

  @extended @RES-15 @bz-2076323 @exclusive @id:tenant-excludes-global
  Scenario: An OperatorGroup can keep global catalogs out of its namespace's resolution
    Given the OperatorGroup is created with:
      | targets     | home                                                              |
      | annotations | olm.operatorframework.io/exclude-global-namespace-resolution=true |
    And a global catalog "shared" offering:
      | package | version | provides |
      | lib     | 1.0.0   | Widget   |
    And a catalog offering:
      | package | version | requires |
      | app     | 1.0.0   | Widget   |
    When a subscription to "app" is created
    Then the subscription to "app" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And there are 0 InstallPlans
    When the OperatorGroup is changed to:
      | annotations | olm.operatorframework.io/exclude-global-namespace-resolution=false |
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0
