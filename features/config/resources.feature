@config
Feature: Resource requests and limits
  A CSV's requests and limits stand unless the subscription's config gives others.

  @core @founding @as-reported @bz-1926893 @id:resources-as-reported
  Scenario: An operator from a polled index keeps its resources in a namespace with low defaults
    Given the namespace "home" has a LimitRange with the defaults "requests 10m/20Mi, limits 50m/50Mi"
    And a polled bundle-image catalog offering:
      | package | version | resources                              |
      | lantern | 1.0.0   | requests 100m/100Mi, limits 500m/500Mi |
    When a subscription to "lantern" is created
    Then "lantern" 1.0.0 is installed
    And the Deployment "lantern" runs with these settings, and stays so:
      | resources | requests 100m/100Mi, limits 500m/500Mi |
    And the pod of "lantern" runs with these settings:
      | resources | requests 100m/100Mi, limits 500m/500Mi |

  Rule: Every container is treated alike

    Background:
      Given a catalog offering:
        | package | version | containers | resources                           |
        | lantern | 1.0.0   | 2          | requests 5m/20Mi, limits 500m/500Mi |

    @core @founding @bz-1926893 @CFG-05 @id:resources-kept
    Scenario Outline: The CSV's resources are kept with <config>
      When a subscription to "lantern" is created with:
        | <setting> | <value> |
      Then "lantern" 1.0.0 is installed
      And the Deployment "lantern" runs with these settings, and stays so:
        | resources | requests 5m/20Mi, limits 500m/500Mi |
      And the pod of "lantern" runs with these settings:
        | resources | requests 5m/20Mi, limits 500m/500Mi |

      Examples:
        | config            | setting | value       |
        | no config         | config  | none        |
        | an empty config   | config  | {}          |
        | other fields only | env     | LEVEL=debug |

    @core @founding @bz-1926893 @id:resources-empty-object
    Scenario: An empty resources object overrides nothing
      When a subscription to "lantern" is created with:
        | resources | {}          |
        | env       | LEVEL=debug |
      Then "lantern" 1.0.0 is installed
      And the Deployment "lantern" runs with these settings:
        | env       | LEVEL=debug                         |
        | resources | requests 5m/20Mi, limits 500m/500Mi |

    @core @founding @bz-1926893 @CFG-05 @id:resources-overridden
    Scenario: Configured resources override the CSV's until they are taken away
      When a subscription to "lantern" is created with:
        | resources | requests 8m/30Mi, limits 800m/800Mi |
        | env       | LEVEL=debug                         |
      Then "lantern" 1.0.0 is installed
      And the Deployment "lantern" runs with these settings:
        | resources | requests 8m/30Mi, limits 800m/800Mi |
      When the subscription to "lantern" is changed to:
        | resources | limits 900m/900Mi |
      Then the Deployment "lantern" runs with these settings within 15 seconds:
        | resources | limits 900m/900Mi |
      When the subscription to "lantern" is changed to:
        | resources | none |
      Then the Deployment "lantern" runs with these settings within 15 seconds:
        | resources | requests 5m/20Mi, limits 500m/500Mi |
        | env       | LEVEL=debug                         |

    @core @founding @bz-1926893 @id:resources-survive-upgrade
    Scenario: The CSV's resources survive an upgrade
      Given "lantern" 1.0.0 has been installed
      When the catalog adds:
        | package | version | replaces | containers | resources                           |
        | lantern | 1.1.0   | 1.0.0    | 2          | requests 5m/20Mi, limits 500m/500Mi |
      Then "lantern" 1.1.0 is installed
      And the Deployment "lantern" runs with these settings, and stays so:
        | env       | VERSION=1.1.0                       |
        | resources | requests 5m/20Mi, limits 500m/500Mi |
