@catalogs
Feature: A catalog's pod
  It runs wherever its namespace and its nodes allow, and gets in no one's way.

  @core @bz-1814457 @gh-1677 @id:catalog-pod-unconfined
  Scenario: The pod has no limits that a large catalog would exceed, and does not tolerate every taint
    When the catalog is created with:
      | type | grpc |
    Then the catalog's pod runs with these settings:
      | limits      | none          |
      | tolerations | no everything |

  @compat @gh-1514 @ocpbugs-1323 @id:catalog-pod-drainable
  Scenario Outline: Neither kubectl drain nor the autoscaler stops at the pod of <kind> catalog
    Given <form> catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    Then the field "metadata.ownerReferences[?(@.controller==true)].kind" of the catalog's pod is set
    And the catalog's pod has these annotations:
      | cluster-autoscaler.kubernetes.io/safe-to-evict | true |

    Examples:
      | kind        | form        |
      | an image    | a           |
      | a ConfigMap | a configmap |

  @compat @bz-1952238 @bz-1961472 @bz-2093288 @id:catalog-pod-defaults
  Scenario: A catalog's own image may write to its files and be slow to start, and its last log lines say why it exited
    When the catalog is created with:
      | type | grpc |
    Then the catalog's pod runs with these settings:
      | security            | readOnlyRootFilesystem=false |
      | termination message | FallbackToLogsOnError        |
    And the field "spec.containers[0].startupProbe" of the catalog's pod is set

  @compat @bz-1954869 @id:catalog-pod-annotations
  Scenario: The pod has its catalog's annotations, and follows the priority class that one of them names
    When the catalog is created with:
      | annotations | team=blue |
    Then the catalog's pod has these annotations:
      | team | blue |
    When the catalog is changed to:
      | annotations | operatorframework.io/priorityclass=system-cluster-critical |
    Then the catalog's pod runs with these settings:
      | priority class | system-cluster-critical |

  @extended @gh-3015 @id:catalog-memory-target
  Scenario: A memory target is a request and a soft limit, never a hard one
    When the catalog is created with:
      | memory target | 40Mi |
    Then the catalog's pod runs with these settings:
      | requests | memory=40Mi      |
      | env      | GOMEMLIMIT=40MiB |
      | limits   | no memory        |

  Rule: Old images need root, and get it unless the catalog or its namespace says otherwise

    @extended @ocpbugs-29729 @id:catalog-restricted-by-namespace
    Scenario: A catalog that says nothing runs where the restricted level is enforced
      Given the namespace "home" enforces the restricted Pod Security level
      When the catalog is created with:
        | type | grpc |
      Then the catalog is ready

    @extended @ocpbugs-4757 @ocpbugs-122 @id:catalog-legacy-security
    Scenario: Elsewhere a catalog may run as root, unless it asks to be restricted
      Given the namespace "home" enforces the baseline Pod Security level
      When the catalog is created with:
        | type | grpc |
      Then the catalog's pod runs with these settings:
        | security | no runAsNonRoot |
      When the catalog is changed to:
        | security context | restricted |
      Then the catalog's pod runs with these settings:
        | security | runAsNonRoot |
      When the catalog is changed to:
        | security context | legacy |
      Then the catalog's pod runs with these settings:
        | security | no runAsNonRoot |

  Rule: With extractContent, OLM's own server serves the image's files

    @extended @gh-3270 @id:catalog-extracted
    Scenario: Extracted content is installed from, where the restricted level is enforced
      Given the namespace "home" enforces the restricted Pod Security level
      When the catalog is created with:
        | extract content  | yes        |
        | security context | restricted |
      And a subscription to "lantern" is created
      Then "lantern" 1.0.0 is installed

    @extended @ocpbugs-31438 @ocpbugs-30132 @id:catalog-extracted-polled
    Scenario: Extracted content follows its tag
      Given the catalog is created with:
        | extract content | yes |
        | poll interval   | 1s  |
      And the catalog serves "lantern" 1.0.0
      When the catalog adds:
        | package | version | replaces |
        | lantern | 1.1.0   | 1.0.0    |
      Then the catalog serves "lantern" 1.1.0
