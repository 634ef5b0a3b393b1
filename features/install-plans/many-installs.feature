@install-plans @beyond
Feature: A CRD that more than two installs share

  @id:crd-third-install
  Scenario: An install takes nothing from a newer one, although another of its own version runs too
    Given a catalog offering:
      | package | version | provides  |
      | lantern | 1.0.0   | Widget/v1 |
    And "lantern" 1.0.0 has been installed
    And a catalog "new" in "north" offering:
      | package | version | provides  | crd versions | crd fields |
      | lantern | 2.0.0   | Widget/v1 | v2, v1       | colour     |
    And "lantern" 2.0.0 has been installed in "north"
    And a catalog "old" in "south" offering:
      | package | version | provides  |
      | lantern | 1.0.0   | Widget/v1 |
    When a subscription to "lantern" is created in "south"
    Then "lantern" 1.0.0 is installed in "south"
    And the CRD for "Widget" is as it was before
