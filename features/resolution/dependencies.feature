@resolution
Feature: Dependencies

  @core @RES-01 @id:dependency-by-api
  Scenario Outline: A required API brings its provider into the same plan, from <kind> catalog
    Given <form> catalog offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | aside   | 1.0.0   | <near>   |          |
      | lib     | 1.0.0   | Widget   |          |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0
    And "app" 1.0.0 is installed
    And "lib" 1.0.0 is installed

    Examples:
      | kind        | form           | near      |
      | an image    | a bundle-image | Widget/v2 |
      | a ConfigMap | a configmap    | Gadget    |

  @compat @RES-03 @id:dependency-subscription
  Scenario: A dependency gets a subscription that says where it came from
    Given a catalog offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | lib     | 1.0.0   | Widget   |          |
    When a subscription to "app" is created
    Then the Subscription "lib-stable-main-home" has these annotations:
      | olm.generated-by | install-* |
    And the subscription to "lib" is AtLatestKnown with 1.0.0 installed

  @core @RES-02 @id:dependency-by-package
  Scenario: A required package is installed at a version inside the range
    Given a catalog offering:
      | package | version | replaces | depends on         |
      | app     | 1.0.0   |          | lib >=1.0.0 <2.0.0 |
      | lib     | 1.0.0   |          |                    |
      | lib     | 1.5.0   | 1.0.0    |                    |
      | lib     | 2.0.0   | 1.5.0    |                    |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.5.0
    And "lib" 1.5.0 is installed, and stays so
    And the install plan for "lib" 2.0.0 has never existed

  @extended @id:dependency-by-label
  Scenario: A required label brings a bundle that carries it
    Given a catalog offering:
      | package | version | label   | requires label |
      | app     | 1.0.0   |         | logging        |
      | aside   | 1.0.0   | metrics |                |
      | lib     | 1.0.0   | logging |                |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0

  @core @RES-04 @id:dependency-transitive
  Scenario: Dependencies of dependencies are installed, and an installed provider is reused
    Given a catalog offering:
      | package | version | provides | requires       |
      | app     | 1.0.0   |          | Widget, Gasket |
      | lib     | 1.0.0   | Widget   | Gadget         |
      | base    | 1.0.0   | Gadget   |                |
      | seal    | 1.0.0   | Gasket   |                |
    And "seal" 1.0.0 has been installed
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0, "base" 1.0.0 and "lib" 1.0.0
    And "app" 1.0.0 is installed
    And there are 4 Subscriptions

  @core @gh-2104 @id:dependency-channel-gap
  Scenario: A version in the middle of a channel that lacks the API does not hide the others
    Given a catalog offering:
      | package | version | replaces | provides | requires |
      | app     | 1.0.0   |          |          | Widget   |
      | lib     | 1.0.0   |          | Widget   |          |
      | lib     | 2.0.0   | 1.0.0    |          |          |
      | lib     | 3.0.0   | 2.0.0    | Widget   |          |
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 3.0.0
    And "lib" 3.0.0 is installed
    And "app" 1.0.0 is installed

  @core @RES-13 @id:dependency-protected
  Scenario: An upgrade that would take away a required API is not planned
    Given a catalog offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | lib     | 1.0.0   | Widget   |          |
    And "app" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces | requires |
      | lib     | 2.0.0   | 1.0.0    |          |
      | app     | 1.1.0   | 1.0.0    | Widget   |
    Then "app" 1.1.0 is installed
    And "lib" 1.0.0 is installed
    And the install plan for "lib" 2.0.0 has never existed
    When the catalog adds:
      | package | version | replaces |
      | app     | 1.2.0   | 1.1.0    |
    Then "lib" 2.0.0 is installed

  @extended @RES-14 @id:dependency-constraint
  Scenario Outline: A constraint of the form <form> limits the choice of dependency
    Given a catalog offering:
      | package | version | replaces | provides       | property  | constraint   |
      | app     | 1.0.0   |          |                |           | <constraint> |
      | aside   | 1.0.0   |          | Gasket         |           |              |
      | lib     | 1.0.0   |          | Widget         | certified |              |
      | lib     | 2.0.0   | 1.0.0    | Widget, Gadget |           |              |
    When a subscription to "app" is created with:
      | approval | Manual |
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and <chosen>

    Examples:
      | form    | constraint                          | chosen        |
      | gvk     | api Gasket                          | "aside" 1.0.0 |
      | package | package lib <2.0.0                  | "lib" 1.0.0   |
      | cel     | property certified                  | "lib" 1.0.0   |
      | all     | all(api Widget, package lib <2.0.0) | "lib" 1.0.0   |
      | any     | any(api Sprocket, api Gasket)       | "aside" 1.0.0 |

    @bz-2034319
    Examples:
      | form | constraint                                | chosen      |
      | not  | all(package lib >=1.0.0, not(api Gadget)) | "lib" 1.0.0 |

  @core @bz-1818788 @id:dependency-api-changes-hands
  Scenario: An API may pass from one operator to another when both upgrade
    Given a catalog offering:
      | package | version | provides | requires |
      | lantern | 1.0.0   | Widget   |          |
      | beacon  | 1.0.0   |          | Widget   |
    And "lantern" 1.0.0 has been installed
    And "beacon" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces | provides | requires |
      | lantern | 2.0.0   | 1.0.0    |          | Widget   |
      | beacon  | 2.0.0   | 1.0.0    | Widget   |          |
    Then "lantern" 2.0.0 is installed
    And "beacon" 2.0.0 is installed
    And there are 2 ClusterServiceVersions

  @core @bz-1834936 @id:dependency-not-from-own-package
  Scenario: An earlier version of the requiring package is no provider
    Given a catalog offering:
      | package | version | replaces | provides | requires |
      | lantern | 1.0.0   |          | Widget   |          |
      | lantern | 2.0.0   | 1.0.0    |          | Widget   |
      | lib     | 1.0.0   |          | Widget   |          |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 2.0.0 lists exactly "lantern" 2.0.0 and "lib" 1.0.0
    And "lantern" 2.0.0 is installed

  @core @bz-1857424 @id:dependency-not-from-installed-package
  Scenario: An earlier version of another installed package is no provider
    Given a catalog offering:
      | package | version | replaces | provides | requires |
      | app     | 1.0.0   |          |          | Widget   |
      | beacon  | 1.0.0   |          | Widget   |          |
      | beacon  | 2.0.0   | 1.0.0    |          |          |
      | lib     | 1.0.0   |          | Widget   |          |
    And "beacon" 2.0.0 has been installed
    When a subscription to "app" is created
    Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0 and "lib" 1.0.0

  Rule: An installed operator meets requirements as its bundle did

    @extended @bz-1881222 @id:dependency-met-without-catalog
    Scenario: Its properties count when no catalog has it any more
      Given a catalog offering:
        | package | version | label   |
        | lib     | 1.0.0   | logging |
      And "lib" 1.0.0 has been installed
      And the subscription to "lib" is deleted
      When the catalog now offers only:
        | package | version | requires label |
        | app     | 1.0.0   | logging        |
      And a subscription to "app" is created
      Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0

    @core @bz-1921953 @id:dependency-met-by-unannotated-csv
    Scenario: A CSV that records no package is known by its subscription's
      Given a catalog offering:
        | package | version | channels | default channel | depends on  |
        | app     | 1.0.0   | stable   |                 | lib >=1.0.0 |
        | lib     | 1.0.0   | old      |                 |             |
        | lib     | 2.0.0   | stable   | stable          |             |
      And "lib" 1.0.0 has been installed with:
        | channel | old |
      And "lib" 1.0.0 is patched with this YAML
        """
        metadata: {annotations: {operatorframework.io/properties: null}}
        """
      When a subscription to "app" is created
      Then the install plan for "app" 1.0.0 lists exactly "app" 1.0.0
