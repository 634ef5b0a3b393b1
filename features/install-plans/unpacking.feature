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

  @compat @PLAN-08 @id:unpack-job
  Scenario: A Job unpacks the bundle before there is a plan
    Given a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created
    Then the unpack Job exists
    And the subscription to "lantern" has the condition BundleUnpacking=True
    And there are 0 InstallPlans

  @extended @PLAN-09 @id:unpack-times-out
  Scenario: An unpack that outlasts the OperatorGroup's time-out fails, with no plan
    Given the OperatorGroup is created with:
      | targets     | home                                          |
      | annotations | operatorframework.io/bundle-unpack-timeout=2s |
    And a bundle-image catalog offering:
      | package | version | flaw          |
      | lantern | 1.0.0   | missing image |
    When a subscription to "lantern" is created
    Then the subscription to "lantern" has the condition BundleUnpackFailed=True
    And there are 0 InstallPlans

  @extended @id:unpack-retried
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

  @extended @CAT-11 @id:unpack-private-bundle
  Scenario: A private bundle image is pulled with the catalog's secrets
    Given a pull secret "pull"
    And the catalog is created with:
      | source  | private image |
      | secrets | pull          |
      | bundles | private image |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed

  @core @id:unpack-large-crd
  Scenario: A CRD too large for a client-side apply is installed
    Given a bundle-image catalog offering:
      | package | version | provides | crd size |
      | lantern | 1.0.0   | Widget   | 600k     |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed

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
    And a subscription to "lantern" is created with:
      | starting version | 1.0.0 |
    And "lantern" 2.0.0 is installed
    And "lantern" 1.0.0 does not exist
    And there is at most 1 ConfigMap labelled "operatorframework.io/bundle-unpack-ref=*"
    When "lantern" 2.0.0 is uninstalled
    Then there are 0 ConfigMaps labelled "operatorframework.io/bundle-unpack-ref=*"
    And there are 0 Jobs
    When a subscription to "lantern" is created
    Then "lantern" 2.0.0 is installed
