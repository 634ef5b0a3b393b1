@config
Feature: Merging a subscription's config into the CSV's Deployments

  @core @CFG-01 @gh-2098 @bz-1869523 @id:config-env
  Scenario: Variables are added to every container of every Deployment, replace those of the same name, and change nothing else
    Given a catalog offering:
      | package | version | deployments | containers | env                   | node selector          |
      | lantern | 1.0.0   | one, two    | 2          | LEVEL=info, LEVELS=42 | kubernetes.io/os=linux |
    When a subscription to "lantern" is created with:
      | env | EXTRA=1, LEVEL=debug |
    Then the Deployment "one" runs with these settings:
      | env           | EXTRA=1, LEVEL=debug, LEVELS=42 |
      | node selector | kubernetes.io/os=linux          |
    And the Deployment "two" runs with these settings:
      | env | EXTRA=1, LEVEL=debug, LEVELS=42 |

  @core @CFG-01 @gh-1946 @id:config-env-value-from
  Scenario: A variable may take its value from elsewhere, and reaches no other operator
    Given a catalog offering:
      | package | version | env           |
      | lantern | 1.0.0   | WATCHED=fixed |
      | wick    | 1.0.0   | WATCHED=fixed |
    And "lantern" 1.0.0 has been installed
    When the subscription to "lantern" is patched with this YAML
      """
      spec: {config: {env: [{name: WATCHED, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}}
      """
    Then the Deployment "lantern" matches this YAML
      """
      spec:
        template:
          spec:
            containers:
              - env: [{name: WATCHED, value: null, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
      """
    When "wick" 1.0.0 has been installed
    Then the Deployment "wick" has always run with these settings:
      | env | WATCHED=fixed |

  @core @CFG-02 @gh-1947 @id:config-env-from
  Scenario: Sources of variables are added to every container, each once
    Given a catalog offering:
      | package | version | containers | env from     |
      | lantern | 1.0.0   | 2          | base, shared |
    When a subscription to "lantern" is created with:
      | env from | shared, settings |
    Then the Deployment "lantern" runs with these settings:
      | env from | base, shared, settings |

  @core @CFG-03 @id:config-volumes
  Scenario: Volumes and mounts are added, and replace those of the same name
    Given a catalog offering:
      | package | version | containers | volumes     | volume mounts            |
      | lantern | 1.0.0   | 2          | cache, logs | cache=/cache, logs=/logs |
    When a subscription to "lantern" is created with:
      | volumes       | cache=Memory, extra       |
      | volume mounts | cache=/fast, extra=/extra |
    Then the Deployment "lantern" runs with these settings:
      | volumes       | cache=Memory, logs, extra             |
      | volume mounts | cache=/fast, logs=/logs, extra=/extra |

  @core @CFG-04 @gh-1298 @id:config-tolerations
  Scenario: Tolerations are added to the CSV's, each once, beside configured resources
    Given a catalog offering:
      | package | version | containers | tolerations           |
      | lantern | 1.0.0   | 2          | disk=slow, tier=spare |
    When a subscription to "lantern" is created with:
      | tolerations | tier=spare, zone=west |
      | resources   | limits 10m/200Mi      |
    Then the Deployment "lantern" runs with these settings:
      | tolerations | disk=slow, tier=spare, zone=west |
      | resources   | limits 10m/200Mi                 |

  @core @CFG-06 @bz-1860035 @id:config-node-selector
  Scenario: A node selector replaces the CSV's
    Given a catalog offering:
      | package | version | node selector          |
      | lantern | 1.0.0   | kubernetes.io/os=linux |
    When a subscription to "lantern" is created with:
      | node selector | disk=fast |
    Then the Deployment "lantern" runs with these settings:
      | node selector | disk=fast, no kubernetes.io/os |

  @core @CFG-07 @id:config-affinity
  Scenario: Each part of the affinity is replaced, removed or kept on its own
    Given a catalog offering:
      | package | version | node affinity | pod affinity | pod anti-affinity |
      | lantern | 1.0.0   | small         | cache        | rival             |
    When a subscription to "lantern" is created with:
      | node affinity | large |
      | pod affinity  | {}    |
    Then the Deployment "lantern" runs with these settings:
      | node affinity     | large, no small |
      | pod affinity      | none            |
      | pod anti-affinity | rival           |

  @core @CFG-07 @id:config-anti-affinity-removed
  Scenario: Removing the pod anti-affinity keeps the other parts
    Given a catalog offering:
      | package | version | node affinity | pod anti-affinity |
      | lantern | 1.0.0   | small         | rival             |
    When a subscription to "lantern" is created with:
      | pod anti-affinity | {} |
    Then the Deployment "lantern" runs with these settings:
      | node affinity     | small |
      | pod anti-affinity | none  |

  @core @CFG-08 @id:config-annotations
  Scenario: Annotations are added, but do not replace the CSV's
    Given a catalog offering:
      | package | version | annotations |
      | lantern | 1.0.0   | team=csv    |
    When a subscription to "lantern" is created with:
      | annotations | team=config, cost=low |
    Then the Deployment "lantern" runs with these settings:
      | annotations | team=csv, cost=low |
    And the Deployment "lantern" has these annotations:
      | cost | low |

  @core @CFG-09 @bz-1732613 @id:config-withdrawn
  Scenario: Taking the config away restores what the CSV says
    Given a catalog offering:
      | package | version | env        |
      | lantern | 1.0.0   | LEVEL=info |
    And "lantern" 1.0.0 has been installed with:
      | env         | LEVEL=debug, EXTRA=1 |
      | tolerations | zone=west            |
      | volumes     | cache                |
    And the Deployment "lantern" runs with these settings:
      | env | LEVEL=debug |
    When the subscription to "lantern" is changed to:
      | config | none |
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | env         | LEVEL=info, no EXTRA |
      | tolerations | none                 |
      | volumes     | none                 |
    And "lantern" 1.0.0 is installed

  @beyond @gh-1794 @id:config-selector
  Scenario: A selector narrows the config to the pods that it matches
    Given a catalog offering:
      | package | version | deployments |
      | lantern | 1.0.0   | one, two    |
    When a subscription to "lantern" is created with:
      | selector  | app=one          |
      | resources | limits 10m/200Mi |
    Then the Deployment "one" runs with these settings:
      | resources | limits 10m/200Mi |
    And the Deployment "two" runs with these settings, and stays so:
      | resources | none |
    When the subscription to "lantern" is changed to:
      | selector | app=two |
    Then the Deployment "two" runs with these settings:
      | resources | limits 10m/200Mi |
    And the Deployment "one" runs with these settings:
      | resources | none |
