@catalogs
Feature: Catalog updates
  A change to a catalog reaches its subscribers at once, not at the next periodic resync.
  A "labelled" catalog's ConfigMap carries olm.managed=true from the start.

  @core @founding @as-reported @bz-1749031 @exclusive @id:catalog-update-as-reported
  Scenario: An edit to a global catalog's plain ConfigMap upgrades a subscriber in another namespace
    Given a global internal catalog offering:
      | package | version | channels | provides    |
      | etcd    | 0.9.2   | alpha    | EtcdCluster |
    And "etcd" 0.9.2 has been installed
    # Work still queued from the catalog's creation could come across the edit by luck.
    And the subscription to "etcd" is AtLatestKnown, and stays so
    And the catalog is ready, and stays so
    When the catalog adds:
      | package | version | channels | provides    | replaces |
      | etcd    | 0.9.4   | alpha    | EtcdCluster | 0.9.2    |
    Then the install plan for "etcd" 0.9.4 exists within 15 seconds
    And "etcd" 0.9.4 is installed
    And "etcd" 0.9.2 does not exist

  @core @founding @bz-1749031 @exclusive @id:catalog-update-global
  Scenario: An edit to a global catalog brings a second install plan in another namespace
    Given a global labelled internal catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the install plan for "lantern" 1.1.0 exists within 15 seconds
    And "lantern" 1.1.0 is installed
    And "lantern" 1.0.0 does not exist
    And there are 2 InstallPlans

  @core @founding @bz-1749031 @SUB-06 @CAT-05 @id:catalog-update-local
  Scenario Outline: An edit to a local <type> catalog upgrades its subscriber
    Given a labelled <type> catalog offering:
      | package | version | provides |
      | lantern | 1.0.0   | Widget   |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | provides | replaces |
      | lantern | 1.1.0   | Widget   | 1.0.0    |
    Then the install plan for "lantern" 1.1.0 exists within 15 seconds
    And "lantern" 1.1.0 is installed
    And "lantern" 1.0.0 does not exist

    Examples:
      | type      |
      | internal  |
      | configmap |

  @core @founding @bz-1749031 @SUB-08 @exclusive @id:catalog-update-fan-out
  Scenario: An edit to a global catalog upgrades every subscribing namespace
    Given a global labelled configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed in "north", "south" and "west"
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then "lantern" 1.1.0 is installed in "north", "south" and "west" within 30 seconds

  @core @founding @bz-1749031 @CAT-06 @id:catalog-update-reconnects
  Scenario: An edited catalog is ready again as soon as its new pod is
    Given a labelled configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the catalog's pod has been replaced within 15 seconds
    And the catalog refers to the ConfigMap "main"
    When the catalog's pod is ready
    Then the catalog serves "lantern" 1.1.0 within 15 seconds
    And the catalog is ready within 15 seconds
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.1.0 exists within 15 seconds

  @core @founding @bz-1749031 @id:catalog-update-twice
  Scenario: A second edit straight after the first is not lost
    Given a labelled configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    And the catalog adds:
      | package | version | replaces |
      | lantern | 1.2.0   | 1.1.0    |
    Then the install plan for "lantern" 1.1.0 exists within 15 seconds
    And "lantern" 1.2.0 is installed
    And there is 1 ClusterServiceVersion

  @core @CAT-07 @id:catalog-update-image
  Scenario: A new image replaces the catalog's pod and upgrades its subscriber
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then the catalog's pod has been replaced
    And "lantern" 1.1.0 is installed

  @core @id:catalog-update-withdraws
  Scenario: What a catalog no longer offers is not installed, and what was installed from it stays
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
      | beacon  | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the catalog now offers only:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then "lantern" 1.1.0 is installed
    When a subscription to "beacon" is created
    Then the subscription to "beacon" has the condition ResolutionFailed=True with reason ConstraintsNotSatisfiable
    And "beacon" 1.0.0 has never existed

  Rule: A polled catalog follows its tag

    @extended @CAT-10 @bz-1867802 @bz-1881584 @id:catalog-poll-switches
    Scenario: A new image behind the same tag takes over
      Given the catalog is created with:
        | poll interval | 3s |
      And "lantern" 1.0.0 has been installed
      When the catalog adds:
        | package | version | replaces |
        | lantern | 1.1.0   | 1.0.0    |
      Then "lantern" 1.1.0 is installed
      And the catalog's pod has been replaced
      And the field "status.latestImageRegistryPoll" of the catalog is set

    # Two heads in one channel make a catalog that no server starts with.
    @extended @gh-3766 @id:catalog-poll-broken-image
    Scenario: An image that crashes never takes over, and does not end the polling
      Given the catalog is created with:
        | poll interval | 1s |
      And the catalog serves "lantern" 1.0.0
      When the catalog adds:
        | package | version |
        | lantern | 2.0.0   |
      Then the catalog's polling pod has crashed
      And the catalog serves "lantern" 1.0.0
      When the catalog now offers only:
        | package | version | replaces |
        | lantern | 2.0.0   | 1.0.0    |
      Then the catalog serves "lantern" 2.0.0

    @extended @bz-1870453 @id:catalog-poll-cannot-pull
    Scenario: A poll that cannot pull the image does not take it for a new one
      Given a pull secret "pull"
      And the catalog is created with:
        | source        | private image |
        | secrets       | pull          |
        | poll interval | 3s            |
      And the catalog is ready, and stays so
      When the Secret "pull" is deleted
      Then the catalog's polling pod cannot pull its image
      And the field "metadata.uid" of the catalog's pod is unchanged, and stays so
      And the catalog serves "lantern" 1.0.0

    @compat @bz-1866444 @id:catalog-poll-leaves-no-pod
    Scenario: A poll that finds the same image leaves no second pod
      Given the catalog is created with:
        | poll interval | 5s |
      When the catalog is ready
      Then the catalog's polling pod has come and gone
      And the field "metadata.uid" of the catalog's pod is unchanged

    @extended @gh-2447 @id:catalog-poll-bad-interval
    Scenario: A malformed interval is reported until it is corrected
      When the catalog is created with:
        | poll interval | 45mError |
      Then the catalog reports the problem InvalidIntervalError
      When the catalog is changed to:
        | poll interval | 45m |
      Then the catalog reports no problem

    @extended @ocpbugs-6016 @id:catalog-poll-no-interval
    Scenario: A poll without an interval is reported, and the catalog is served
      When the catalog is created with:
        | poll interval | {} |
      Then the catalog reports the problem InvalidIntervalError
      And the catalog serves "lantern" 1.0.0

  # The tags of the catalog's three images end in 0, 1 and 2, and Kubernetes' major version is 1.
  Rule: An image template follows the cluster's version

    Background:
      Given a catalog offering:
        | package | version |
        | lantern | 1.0.0   |
      And the catalog adds:
        | package | version | replaces |
        | lantern | 1.1.0   | 1.0.0    |
      And the catalog adds:
        | package | version | replaces |
        | lantern | 1.2.0   | 1.1.0    |
      And the catalog serves "lantern" 1.2.0

    @extended @bz-1991662 @id:catalog-image-template
    Scenario: The template gives the catalog its image, which stays when the template goes
      When the catalog is changed to:
        | image template | {kube_major_version} |
      Then the catalog serves "lantern" 1.1.0
      And the catalog has the condition TemplatesHaveResolved=True with reason AllTemplatesResolved
      And the catalog has the condition ResolvedImage=True with reason AllTemplatesResolved
      When the catalog is patched with this YAML
        """
        metadata: {annotations: {olm.catalogImageTemplate: null}}
        """
      Then the catalog has no condition TemplatesHaveResolved=True
      And the catalog has no condition ResolvedImage=True
      And the catalog serves "lantern" 1.1.0

    @extended @id:catalog-image-template-unresolved
    Scenario: A template with an unknown variable leaves the image as it is, until it is corrected
      When the catalog is changed to:
        | image template | {kube_version} |
      Then the catalog has the condition TemplatesHaveResolved=False with reason UnableToResolve
      And the catalog has the condition ResolvedImage=False with reason UnableToResolve
      And the catalog serves "lantern" 1.2.0
      When the catalog is changed to:
        | image template | {kube_minor_version}.{kube_patch_version} |
      Then the catalog has the condition ResolvedImage=True with reason AllTemplatesResolved
      And the catalog's pod cannot pull its image
