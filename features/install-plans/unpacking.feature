@install-plans
Feature: Bundles that come as images

  @core @ocpbugs-17408 @id:unpack-installs
  Scenario: A bundle image is installed and upgraded, and each plan names its CSV once
    Given a bundle-image catalog offering:
      | package | version | replaces | provides | ships              |
      | lantern | 1.0.0   |          | Widget   | ConfigMap settings |
      | lantern | 1.1.0   | 1.0.0    | Widget   | ConfigMap settings |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    Then the install plan for "lantern" 1.0.0 lists exactly "lantern" 1.0.0
    And the install plan for "lantern" 1.1.0 lists exactly "lantern" 1.1.0
    And "lantern" 1.1.0 is installed
    And the ConfigMap "settings" is owned by "lantern" 1.1.0

  @compat @PLAN-08 @ocpbugs-65867 @bz-1938492 @id:unpack-job
  Scenario: A Job unpacks the bundle before there is a plan
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created
    Then the unpack Job exists
    And the subscription to "lantern" has the condition BundleUnpacking=True
    And there are 0 InstallPlans
    And the unpack Job runs with these settings:
      | service account | no default      |
      | requests        | cpu=*, memory=* |
    When the image of "lantern" 1.0.0 is published
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" has no condition BundleUnpacking=True

  @compat @gh-2685 @ocpbugs-59421 @ocpbugs-28230 @id:unpack-job-placement
  Scenario: The Job runs on Linux, on a control plane if need be, and its last log lines say why it failed
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created
    Then the unpack Job runs with these settings:
      | node selector       | kubernetes.io/os=linux                        |
      | tolerations         | node-role.kubernetes.io/master, no everything |
      | termination message | FallbackToLogsOnError                         |

  @compat @ocpbugs-31073 @id:unpack-job-unlabelled
  Scenario: A Job without OLM's labels, as an earlier release made it, does not stall the install
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    And a subscription to "lantern" is created
    And the subscription to "lantern" has the condition BundleUnpacking=True
    When the unpack Job loses its labels and annotations
    And the target comes to rest
    And the image of "lantern" 1.0.0 is published
    Then "lantern" 1.0.0 is installed

  @compat @id:unpack-pull-policy
  Scenario Outline: A bundle named by <naming> has the pull policy <policy>
    Given the catalog is created with:
      | bundles | <bundles> |
    When a subscription to "lantern" is created with:
      | approval | Manual |
    Then the install plan for "lantern" 1.0.0 awaits approval
    And the field "spec.template.spec.initContainers[-1:].imagePullPolicy" of the unpack Job is "<policy>"

    @bz-1867169
    Examples:
      | naming | bundles | policy |
      | tag    | image   | Always |

    @ocpbugs-4955
    Examples:
      | naming | bundles         | policy       |
      | digest | image by digest | IfNotPresent |

  @core @bz-2088541 @id:unpack-restricted
  Scenario: A bundle is unpacked where the restricted Pod Security level is enforced
    Given the namespace "home" enforces the restricted Pod Security level
    And the catalog is created with:
      | bundles          | image      |
      | security context | restricted |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed

  # The neighbour began first and has the default time-out, so to fail at once is not enough.
  @extended @PLAN-09 @bz-1921264 @id:unpack-times-out
  Scenario: An unpack that outlasts the OperatorGroup's time-out fails, with no plan
    Given a bundle-image catalog "theirs" in "neighbour" offering:
      | package | version | flaw          |
      | beacon  | 1.0.0   | missing image |
    And a subscription to "beacon" is created in "neighbour"
    And the subscription to "beacon" in "neighbour" has the condition BundleUnpacking=True
    And the OperatorGroup is created with:
      | targets     | home                                          |
      | annotations | operatorframework.io/bundle-unpack-timeout=2s |
    And a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition BundleUnpackFailed=True
    And there are 0 InstallPlans
    And the subscription to "beacon" in "neighbour" has no condition BundleUnpackFailed=True

  @beyond @gh-2265 @id:unpack-retried-for-new-subscription
  Scenario: A failed unpack is tried again for a new subscription
    Given the OperatorGroup is created with:
      | targets     | home                                          |
      | annotations | operatorframework.io/bundle-unpack-timeout=4s |
    And a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    And a subscription to "lantern" is created
    And the unpack Job has the condition Failed=True
    And the subscription to "lantern" is deleted
    When the image of "lantern" 1.0.0 is published
    And a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed

  @extended @ocpbugs-29194 @id:unpack-retried
  Scenario: A failed unpack is tried again if the OperatorGroup asks for that
    Given the OperatorGroup is created with:
      | targets     | home                                          |
      | annotations | operatorframework.io/bundle-unpack-timeout=2s |
    And a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    And a subscription to "lantern" is created
    And the subscription to "lantern" has the condition BundleUnpackFailed=True, and stays so
    When the image of "lantern" 1.0.0 is published
    And the OperatorGroup is changed to:
      | annotations | operatorframework.io/bundle-unpack-timeout=2m, operatorframework.io/bundle-unpack-min-retry-interval=1s |
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" has no condition BundleUnpackFailed=True

  @extended @gh-2942 @id:unpack-failure-skipped
  Scenario: An upgrade whose image is missing gives way to an entry that skips it
    Given a bundle-image catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    And the OperatorGroup is changed to:
      | annotations | operatorframework.io/bundle-unpack-timeout=2s |
    And the catalog adds:
      | package | version | replaces | flaw          |
      | lantern | 2.0.0   | 1.0.0    | missing image |
    And the subscription to "lantern" has the condition BundleUnpackFailed=True
    When the OperatorGroup is changed to:
      | annotations | operatorframework.io/bundle-unpack-timeout=2m |
    And the catalog adds:
      | package | version | replaces | skips |
      | lantern | 3.0.0   | 1.0.0    | 2.0.0 |
    Then "lantern" 3.0.0 is installed
    And the install plan for "lantern" 2.0.0 has never existed

  @core @bz-1982737 @id:unpack-broken-csv
  Scenario: A CSV without an apiVersion fails the unpack
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | no apiVersion |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition BundleUnpackFailed=True
    And "lantern" 1.0.0 has never existed

  @extended @CAT-11 @bz-1909992 @id:unpack-private-bundle
  Scenario: A private bundle image is pulled with the catalog's secrets
    Given a pull secret "pull"
    And the catalog is created with:
      | source  | private image |
      | secrets | pull          |
      | bundles | private image |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed

  @core @bz-1849164 @bz-1880473 @gh-2240 @id:unpack-large-crd
  Scenario: CRDs too large for a client-side apply, and together for one ConfigMap or plan, are installed
    Given a bundle-image catalog offering:
      | package | version | provides        | crd size |
      | lantern | 1.0.0   | One, Two, Three | 600k     |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the install plan for "lantern" 1.0.0 is in phase Complete

  @beyond @gh-3328 @id:unpack-tolerations
  Scenario: The subscription's tolerations reach the unpack Job
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created with:
      | tolerations | zone=west |
    Then the unpack Job runs with these settings:
      | tolerations | zone=west |

  @beyond @id:unpack-only-manifests
  Scenario: An object among a bundle's metadata is not installed
    Given a bundle-image catalog offering:
      | package | version | flaw               |
      | lantern | 1.0.0   | object in metadata |
    When a subscription to "lantern" is created
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the ConfigMap "stowaway" has never existed

  @beyond @id:unpack-leaves-nothing
  Scenario: What was unpacked goes with the version that it was for
    Given a bundle-image catalog offering:
      | package | version | replaces |
      | lantern | 1.0.0   |          |
      | lantern | 2.0.0   | 1.0.0    |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    Then "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And there is 1 ConfigMap labelled "operatorframework.io/bundle-unpack-ref=*"
    And the unpack Job exists
    When "lantern" 2.0.0 is uninstalled
    Then there are 0 ConfigMaps labelled "operatorframework.io/bundle-unpack-ref=*"
    And there are 0 Jobs
    When a subscription to "lantern" is created
    Then "lantern" 2.0.0 is installed
