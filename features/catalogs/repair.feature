@catalogs
Feature: Catalog repair
  Whatever a catalog needs in order to be served comes back when it is deleted.

  @core @founding @as-reported @bz-2074612 @exclusive @id:catalog-account-as-reported
  Scenario: The deleted ServiceAccount of a global image catalog without polling comes back
    Given a global bundle-image catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's ServiceAccount is deleted
    Then the catalog's ServiceAccount has been replaced within 10 seconds

  @core @founding @bz-2074612 @CAT-08 @id:catalog-account-restored
  Scenario Outline: The ServiceAccount of a catalog <polling> comes back each time it is deleted
    Given a <kind> catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's ServiceAccount is deleted
    Then the catalog's ServiceAccount has been replaced within 10 seconds
    And the catalog's ServiceAccount is owned by the catalog
    When the catalog's ServiceAccount is deleted
    Then the catalog's ServiceAccount has been replaced within 10 seconds
    And the catalog's ServiceAccount is owned by the catalog

    Examples:
      | polling         | kind                |
      | without polling | bundle-image        |
      | with polling    | polled bundle-image |

  @core @founding @bz-2074612 @CAT-08 @id:catalog-recovers
  Scenario Outline: A catalog is ready again after losing its ServiceAccount and its <part>
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's ServiceAccount is deleted
    And the catalog's <part> is deleted
    Then the catalog's ServiceAccount has been replaced within 15 seconds
    And the catalog's <part> has been replaced within 15 seconds
    And the catalog serves "lantern" 1.0.0
    And the catalog is ready

    Examples:
      | part    |
      | pod     |
      | Service |

  @core @founding @bz-2074612 @id:catalog-back-resolves
  Scenario: A subscription that could not reach its catalog installs once the catalog is back
    Given an unpublished bundle-image catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And the catalog's pod exists
    And a subscription to "lantern" is created
    And the subscription to "lantern" has the condition ResolutionFailed=True with reason ErrorPreventedResolution
    When the catalog's ServiceAccount is deleted
    And the catalog's pod is deleted
    And the image of the catalog is published
    Then "lantern" 1.0.0 is installed
    And the subscription to "lantern" has no condition ResolutionFailed=True

  @core @CAT-08 @id:catalog-configmap-repair
  Scenario Outline: A ConfigMap catalog gets its deleted <part> back
    Given a configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's <part> is deleted
    Then the catalog's <part> has been replaced
    And the catalog serves "lantern" 1.0.0

    Examples:
      | part    |
      | pod     |
      | Service |

  # Upstream looks at the Service only when something else is amiss.
  @core @bz-1891995 @id:catalog-service-stale
  Scenario: A Service that an earlier release left with another selector is brought up to date
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's Service is patched with this YAML
      """
      - {op: replace, path: /metadata/labels, value: {olm.managed: "true"}}
      - {op: replace, path: /spec/selector, value: {release: earlier}}
      """
    And the catalog's pod is deleted
    Then the catalog's pod has been replaced
    And the catalog serves "lantern" 1.0.0
    And the catalog is ready

  @core @ocpbugs-45490 @gh-3366 @id:catalog-pod-evicted
  Scenario: An evicted pod is replaced
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the catalog's pod is evicted
    Then the catalog's pod has been replaced
    And the catalog serves "lantern" 1.0.0
    And the catalog is ready

  @core @ocpbugs-53071 @id:catalog-pod-preempted
  Scenario: A pod that is about to be taken away for another reason is replaced too, and its neighbour is not
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And a catalog "other" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When the catalog's pod is preempted
    Then the catalog's pod has been replaced
    And the catalog serves "lantern" 1.0.0
    And the catalog "other"'s pod has never been replaced

  @core @bz-2026343 @id:catalog-address-repaired
  Scenario Outline: A damaged address in the status of a catalog <polling> is repaired
    Given <kind> catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the status of the catalog loses "registryService.serviceName", "registryService.serviceNamespace" and "registryService.port"
    Then the catalog is served at its Service
    And the catalog is ready

    Examples:
      | polling         | kind     |
      | without polling | a        |
      | with polling    | a polled |

  @compat @CAT-15 @id:catalog-network-policy
  Scenario Outline: The NetworkPolicy for <purpose> is restored when it is edited or deleted
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the NetworkPolicy "main-<purpose>" is tampered with
    Then the NetworkPolicy "main-<purpose>" is as it was before
    When the NetworkPolicy "main-<purpose>" is deleted
    Then the NetworkPolicy "main-<purpose>" has been replaced

    Examples:
      | purpose        |
      | grpc-server    |
      | unpack-bundles |

  @compat @ocpbugs-76971 @id:catalog-network-policy-ports
  Scenario: The pods that need the API server may reach it on any port
    Given a configmap catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    Then the field "spec.egress[0]" of the NetworkPolicy "main-grpc-server" is "{}"
    And the field "spec.egress[0]" of the NetworkPolicy "main-unpack-bundles" is "{}"
