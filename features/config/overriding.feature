@config
Feature: Config replaces an entry wherever it stands

  @core @CFG-01 @id:config-replaces-later-entry
  Scenario: A variable replaces its namesake, although that is not the container's first
    Given a catalog offering:
      | package | version | env                    |
      | lantern | 1.0.0   | COLOUR=red, LEVEL=info |
    When a subscription to "lantern" is created with:
      | env | LEVEL=debug |
    Then the Deployment "lantern" runs with these settings:
      | env | COLOUR=red, LEVEL=debug |
