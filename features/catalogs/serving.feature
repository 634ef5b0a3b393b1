@catalogs
Feature: Serving a catalog

  @core @CAT-02 @CAT-03 @CAT-17 @id:catalog-image-served
  Scenario: An image catalog is served behind a Service, and says where
    When the catalog is created with:
      | type | grpc |
    Then the catalog is ready
    And the catalog is served at its Service
    And the catalog serves "lantern" 1.0.0

  @compat @CAT-01 @bz-1748914 @id:catalog-image-objects
  Scenario: An image catalog's pod, Service and ServiceAccount are named after it
    When the catalog is created with:
      | type | grpc |
    And the catalog "my.catalog" is created with:
      | type | grpc |
    Then the catalog is served at "main.home.svc:50051"
    And the catalog "my.catalog" is served at "my-catalog.home.svc:50051"
    And there is 1 Pod labelled "olm.catalogSource=main"
    And the catalog's pod is owned by the catalog
    And the Service "main" is owned by the catalog
    And the ServiceAccount "main" is owned by the catalog
    And the catalog's pod runs with these settings:
      | service account | main |

  @core @CAT-04 @id:catalog-by-address
  Scenario: A catalog given by address gets no pod, and installs from that address
    Given a catalog "elsewhere" in "provider" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When the catalog is created with:
      | address of | elsewhere |
    And a subscription to "beacon" is created with:
      | catalog | main |
    Then "beacon" 1.0.0 is installed
    And the catalog is ready
    And the catalog's pod has never existed

  @compat @id:catalog-by-address-status
  Scenario: A catalog given by address reports a registry service too
    Given a catalog "elsewhere" in "provider" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When the catalog is created with:
      | address of | elsewhere |
    Then the catalog is ready
    And the field "status.registryService.protocol" of the catalog is "grpc"

  @core @gh-3024 @id:catalog-dotted-name
  Scenario: A catalog with a dot in its name becomes ready
    When the catalog "my.catalog" is created with:
      | type | grpc |
    Then the catalog "my.catalog" is ready
    And the catalog "my.catalog" is served at its Service

  @beyond @id:catalog-long-name
  Scenario: A catalog whose name no label or Service could have serves installs
    Given a catalog "4.21-operators-that-were-mirrored-for-the-clusters-in-the-northern-region" offering:
      | package | version | provides | requires |
      | app     | 1.0.0   |          | Widget   |
      | lib     | 1.0.0   | Widget   |          |
    When a subscription to "app" is created
    Then "app" 1.0.0 is installed

  @beyond @id:catalog-odd-channel-name
  Scenario: A dependency from a channel whose name no object could have gets its subscription
    Given a catalog offering:
      | package | version | channels | provides | requires |
      | app     | 1.0.0   | stable   |          | Widget   |
      | lib     | 1.0.0   | v1.*     | Widget   |          |
    When a subscription to "app" is created
    Then the subscription to "lib" is AtLatestKnown with 1.0.0 installed

  @core @CAT-16 @id:catalog-deleted
  Scenario: Deleting a catalog removes its pod and Service, and leaves its operators running
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And a catalog "main-too" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When the catalog is deleted
    Then the catalog's pod has come and gone
    And the catalog's Service has come and gone
    And the catalog's pod does not exist
    And the catalog's Service does not exist
    And the catalog "main-too" serves "beacon" 1.0.0
    And "lantern" 1.0.0 is installed, and stays so

  @core @id:catalog-isolation
  Scenario: A broken catalog in one namespace does not hold up another namespace
    Given an unpublished catalog "broken" in "neighbour" offering:
      | package | version |
      | beacon  | 1.0.0   |
    And a subscription to "beacon" is created in "neighbour"
    And the subscription to "beacon" in "neighbour" has the condition ResolutionFailed=True
    And a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed within 20 seconds
    And the catalog "broken" is not ready

  Rule: A catalog that cannot be served says why

    @core @bz-1817833 @CAT-09 @id:catalog-invalid-spec
    Scenario Outline: A catalog with <fault> is refused until it is corrected
      When the catalog is created with:
        | type   | <type>   |
        | source | <source> |
      And a subscription to "lantern" is created
      Then the catalog reports the problem SpecInvalidError
      And the subscription to "lantern" has the condition CatalogSourcesUnhealthy=True
      And the subscription to "lantern" reports the catalogs:
        | main | unhealthy |
      And the catalog's pod has never existed
      When the catalog is changed to:
        | type   | grpc  |
        | source | image |
      Then the catalog reports no problem
      And the catalog is ready

      Examples:
        | fault               | type      | source |
        | an unknown type     | carrier   | image  |
        | no image or address | grpc      | none   |
        | no ConfigMap name   | configmap | none   |

    @core @bz-1737081 @id:catalog-missing-configmap
    Scenario: A catalog whose ConfigMap is missing reports it until it is there
      When the catalog is created with:
        | type   | configmap         |
        | source | missing ConfigMap |
      Then the catalog reports the problem ConfigMapError
      When the catalog is changed to:
        | source       | ConfigMap    |
        | display name | Night lights |
      Then the catalog reports no problem
      And the catalog serves "lantern" 1.0.0

  Rule: A catalog's pod follows the catalog's settings

    @extended @CAT-11 @gh-1536 @id:catalog-pull-secret
    Scenario: A private image is pulled with the catalog's secrets
      Given a pull secret "pull"
      When the catalog is created with:
        | source  | private image |
        | secrets | pull          |
      Then the catalog is ready
      And the catalog's ServiceAccount has the pull secrets "pull"

    @extended @bz-1945548 @id:catalog-empty-secret-name
    Scenario: An empty secret name is ignored
      Given a pull secret "pull"
      When the catalog is created with:
        | secrets | "", pull |
      Then the catalog's ServiceAccount has the pull secrets "pull"
      And the catalog's pod has the pull secrets "pull"
      And the catalog is ready

    @extended @CAT-12 @id:catalog-pod-config
    Scenario: The pod gets the scheduling settings of grpcPodConfig
      When the catalog is created with:
        | node selector  | disk=fast               |
        | tolerations    | zone=west               |
        | node affinity  | large                   |
        | priority class | system-cluster-critical |
      Then the catalog's pod runs with these settings:
        | node selector  | disk=fast               |
        | tolerations    | zone=west               |
        | node affinity  | large                   |
        | priority class | system-cluster-critical |
      When the catalog is changed to:
        | node selector | disk=slow |
        | tolerations   | rack=low  |
      Then the catalog's pod runs with these settings:
        | node selector | disk=slow         |
        | tolerations   | rack=low, no zone |

    @compat @CAT-12 @bz-1773661 @id:catalog-pod-on-linux
    Scenario: By default the pod runs on Linux nodes
      When the catalog is created with:
        | type | grpc |
      Then the catalog's pod runs with these settings:
        | node selector | kubernetes.io/os=linux |

    @extended @CAT-13 @id:catalog-pod-restricted
    Scenario: A restricted catalog runs where the restricted Pod Security level is enforced
      Given the namespace "home" enforces the restricted Pod Security level
      When the catalog is created with:
        | security context | restricted |
      Then the catalog is ready

    @compat @CAT-14 @bz-1877835 @id:catalog-pull-policy
    Scenario Outline: An image named by <naming> has the pull policy <policy>
      When the catalog is created with:
        | source | <source> |
      Then the catalog's pod runs with these settings:
        | pull policy | <policy> |
      And the catalog is ready

      Examples:
        | naming | source          | policy       |
        | tag    | image           | Always       |
        | digest | image by digest | IfNotPresent |
