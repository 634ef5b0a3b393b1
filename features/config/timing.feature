@config
Feature: Config is applied without a stall
  Whenever a subscription's config arrives or changes, the Deployment follows at once. The CSV never
  waits out its install time-out first.

  @core @founding @as-reported @bz-1827000 @id:config-as-reported
  Scenario: A subscription with volumes and mounts installs promptly
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created with:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    Then the Deployment "lantern" runs with these settings within 20 seconds:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    And "lantern" 1.0.0 is installed within 20 seconds
    And "lantern" 1.0.0 has never been Failed

  @core @founding @bz-1827000 @id:config-everything
  Scenario: A config with many fields is applied promptly, and the CSV never fails
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When a subscription to "lantern" is created with:
      | volumes       | cache                               |
      | volume mounts | cache=/cache                        |
      | env           | LEVEL=debug                         |
      | tolerations   | zone=west                           |
      | resources     | requests 8m/30Mi, limits 800m/800Mi |
    Then the Deployment "lantern" runs with these settings within 20 seconds:
      | volumes       | cache                               |
      | volume mounts | cache=/cache                        |
      | env           | LEVEL=debug                         |
      | tolerations   | zone=west                           |
      | resources     | requests 8m/30Mi, limits 800m/800Mi |
    And "lantern" 1.0.0 is installed within 20 seconds
    And "lantern" 1.0.0 has never been Failed

  @core @founding @bz-1827000 @gh-2840 @id:config-while-installing
  Scenario Outline: A config that <moment> while the CSV is Installing is rolled out
    Given a catalog offering:
      | package | version | readiness gate |
      | lantern | 1.0.0   | yes            |
    And a subscription to "lantern" is created with:
      | <setting> | <value> |
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And "lantern" 1.0.0 is in phase Installing with reason InstallWaiting
    When the subscription to "lantern" is changed to:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    When the pods of "lantern" are released
    Then "lantern" 1.0.0 is installed within 15 seconds
    And "lantern" 1.0.0 has never been Failed

    Examples:
      | moment  | setting | value   |
      | arrives | config  | none    |
      | changes | volumes | scratch |

  @core @founding @bz-1827000 @id:config-then-ready
  Scenario: A config that arrived while the CSV was Installing does not stall it once its pod is ready
    Given a catalog offering:
      | package | version | readiness gate |
      | lantern | 1.0.0   | yes            |
    And a subscription to "lantern" is created
    And the subscription to "lantern" is AtLatestKnown with 1.0.0 installed
    And "lantern" 1.0.0 is in phase Installing with reason InstallWaiting
    And the subscription to "lantern" is changed to:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    When the pods of "lantern" are released
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    And "lantern" 1.0.0 is installed within 20 seconds
    And "lantern" 1.0.0 has never been InstallCheckFailed

  @core @founding @bz-1827000 @CFG-09 @id:config-after-install
  Scenario: A config change after the install is rolled out promptly, and so is the next
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed
    When the subscription to "lantern" is changed to:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    Then the pod of "lantern" runs with these settings within 15 seconds:
      | volumes       | cache        |
      | volume mounts | cache=/cache |
    And "lantern" 1.0.0 is installed within 15 seconds
    When the subscription to "lantern" is changed to:
      | volume mounts | cache=/moved |
    Then the Deployment "lantern" runs with these settings within 15 seconds:
      | volume mounts | cache=/moved |

  @core @CFG-10 @id:config-survives-upgrade
  Scenario: The config applies to later versions too
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And "lantern" 1.0.0 has been installed with:
      | env | LEVEL=debug |
    When the catalog adds:
      | package | version | replaces |
      | lantern | 1.1.0   | 1.0.0    |
    Then "lantern" 1.1.0 is installed
    And the Deployment "lantern" runs with these settings:
      | env | VERSION=1.1.0, LEVEL=debug |

  @beyond @gh-2100 @id:config-from-the-start
  Scenario: The operator never runs without its config, even in an upgrade
    Given a catalog offering:
      | package | version | replaces | deployments    |
      | lantern | 1.0.0   |          | lantern        |
      | lantern | 1.1.0   | 1.0.0    | lantern, added |
    When a subscription to "lantern" is created with:
      | starting version | 1.0.0       |
      | env              | MODE=strict |
    Then "lantern" 1.1.0 is installed
    And the Deployment "lantern" has always run with these settings:
      | env | MODE=strict |
    And the Deployment "added" has always run with these settings:
      | env | MODE=strict |
