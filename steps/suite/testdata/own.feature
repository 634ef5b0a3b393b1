Feature: A rule of our own

  Scenario: An installed operator has an available replica
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When "lantern" 1.0.0 has been installed
    Then "lantern" has 1 available replica
