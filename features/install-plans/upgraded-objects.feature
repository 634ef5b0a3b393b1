@install-plans
Feature: What an upgrade does to a bundle's objects
  It ends as a first install would, apart from what users have added.

  @extended @id:upgrade-withdraws-fields
  Scenario: What the new version no longer sets is taken away
    Given a catalog offering:
      | package | version | ships                                                  | extras |
      | lantern | 1.0.0   | ConfigMap settings, Secret login, PriorityClass urgent | yes    |
    And "lantern" 1.0.0 has been installed
    And the field "description" of the PriorityClass "urgent" is "extra"
    And the Secret "login" has the keys "version" and "extra"
    And the ConfigMap "settings" has the keys "version" and "extra"
    And the ConfigMap "settings" has these labels:
      | extra | yes |
    When the catalog adds:
      | package | version | replaces | ships                                                  |
      | lantern | 2.0.0   | 1.0.0    | ConfigMap settings, Secret login, PriorityClass urgent |
    Then the install plan for "lantern" 2.0.0 is in phase Complete
    And the field "description" of the PriorityClass "urgent" is ""
    And the Secret "login" has the keys "version"
    And the ConfigMap "settings" has the keys "version"
    And the ConfigMap "settings" has these labels:
      | extra | none |

  @beyond @id:upgrade-keeps-users-keys
  Scenario Outline: A key that a user added to a <kind> stays
    Given a catalog offering:
      | package | version | ships           | extras |
      | lantern | 1.0.0   | <kind> settings | yes    |
    And "lantern" 1.0.0 has been installed
    And a user adds the key "password" to the <kind> "settings"
    When the catalog adds:
      | package | version | replaces | ships           |
      | lantern | 2.0.0   | 1.0.0    | <kind> settings |
    Then "lantern" 1.0.0 does not exist
    And the <kind> "settings" has the keys "version" and "password"

    Examples:
      | kind      |
      | ConfigMap |
      | Secret    |

  @extended @id:upgrade-refused-deletes-nothing
  Scenario: A change that a policy refuses deletes nothing
    Given a catalog offering:
      | package | version | ships        |
      | lantern | 1.0.0   | Secret login |
    And "lantern" 1.0.0 has been installed
    And a user adds the key "password" to the Secret "login"
    And a policy refuses changes to the key "version" of the Secret "login"
    When the catalog adds:
      | package | version | replaces | ships        |
      | lantern | 2.0.0   | 1.0.0    | Secret login |
    Then the install plan for "lantern" 2.0.0 explains why it cannot go on
    And the Secret "login" has never been replaced, and stays so
    And the Secret "login" has the keys "version" and "password"

  @beyond @ocpbugs-35210 @id:plan-account-before-token
  Scenario: A token Secret is made after its ServiceAccount, or Kubernetes would delete it
    Given a catalog offering:
      | package | version | permissions    | ships                                                                           |
      | lantern | 1.0.0   | get configmaps | Token lantern, Service one, Service two, Service three, Service four, Role five |
    When "lantern" 1.0.0 has been installed
    Then the install plan for "lantern" 1.0.0 is in phase Complete
    And the Secret "lantern" has never been replaced, and stays so
