@tooling @compat
Feature: Metrics
  Dashboards and alerts that were written for upstream keep working.

  @bz-1819308 @id:metrics-csv
  Scenario: A CSV's series follow its phase, and go with it
    When "lantern" 1.0.0 is created by hand with:
      | readiness gate | yes |
    Then the target reports the metric "csv_abnormal" as "1" with:
      | namespace | home           |
      | name      | lantern.v1.0.0 |
      | version   | 1.0.0          |
      | phase     | Installing     |
      | reason    | InstallWaiting |
    And the target reports the metric "csv_succeeded" as "0" with:
      | name | lantern.v1.0.0 |
    When the pods of "lantern" are released
    Then the target reports the metric "csv_succeeded" as "1" with:
      | namespace | home           |
      | name      | lantern.v1.0.0 |
      | version   | 1.0.0          |
    And the target reports no metric "csv_abnormal" with:
      | name | lantern.v1.0.0 |
    And the target reports the metric "csv_count"
    And the target reports the metric "csv_upgrade_count"
    When "lantern" 1.0.0 is created by hand in "north"
    And "lantern" 1.0.0 is deleted
    Then the target reports no metric "csv_succeeded" with:
      | namespace | home |
    And the target reports the metric "csv_succeeded" as "1" with:
      | namespace | north |

  @bz-1809294 @bz-1822396 @id:metrics-subscription
  Scenario: A Subscription's series names what is installed, follows its changes, and goes with it
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When "lantern" 1.0.0 has been installed with:
      | channel  | stable    |
      | approval | Automatic |
    Then the target reports the metric "subscription_sync_total" with:
      | name      | lantern        |
      | installed | lantern.v1.0.0 |
      | channel   | stable         |
      | package   | lantern        |
      | approval  | Automatic      |
    And the target reports the metric "subscription_count"
    And the target reports the metric "install_plan_count"
    And the target reports the metric "installplan_warnings_total"
    And the target reports the metric "olm_resolution_duration_seconds" with:
      | outcome | succeeded |
    When the subscription to "lantern" is changed to:
      | approval | Manual |
    Then the target reports the metric "subscription_sync_total" with:
      | package  | lantern |
      | approval | Manual  |
    And the target reports no metric "subscription_sync_total" with:
      | installed | lantern.v1.0.0 |
      | approval  | Automatic      |
    When the subscription to "lantern" is deleted
    Then the target reports no metric "subscription_sync_total" with:
      | installed | lantern.v1.0.0 |

  @bz-1961320 @id:metrics-catalog
  Scenario: A catalog's series follows its connection, and goes with it
    When an unpublished catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    Then the target reports the metric "catalogsource_ready" as "0" with:
      | namespace | home |
      | name      | main |
    When the image of the catalog is published
    Then the target reports the metric "catalogsource_ready" as "1" with:
      | namespace | home |
    And the target reports the metric "catalog_source_count"
    And the target reports the metric "catalog_source_snapshots_total" with:
      | namespace | home |
      | name      | main |
    When the catalog is deleted
    Then the target reports no metric "catalogsource_ready" with:
      | namespace | home |
