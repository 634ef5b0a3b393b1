@package-manifests @extended
Feature: Package manifests
  The API packages.operators.coreos.com shows what the catalogs offer.

  @PKG-01 @PKG-02 @PKG-04 @id:packages-listed
  Scenario: Each package is listed with its channels and its catalog
    When a catalog offering:
      | package | version | replaces | channels     | default channel | provider |
      | lantern | 1.0.0   |          | stable, fast | stable          | Lamps    |
      | lantern | 2.0.0   | 1.0.0    | fast         |                 | Lamps    |
      | beacon  | 1.0.0   |          | alpha        |                 | Towers   |
    Then the package manifests in "home" are:
      | package | catalog | catalog namespace | default channel | channels                         |
      | beacon  | main    | home              | alpha           | alpha: 1.0.0                     |
      | lantern | main    | home              | stable          | fast: 2.0.0 1.0.0, stable: 1.0.0 |
    And the package manifests in "home" labelled "provider=Lamps,catalog=main,catalog-namespace" are:
      | package |
      | lantern |

  @PKG-02 @bz-1812019 @bz-1761924 @id:packages-described
  Scenario: A package that is read by name describes the head of its channel
    Given a catalog offering:
      | package | version | replaces | install modes                 | provides       | keywords   |
      | lantern | 1.0.0   |          | AllNamespaces                 | Widget         | candle     |
      | lantern | 2.0.0   | 1.0.0    | OwnNamespace, SingleNamespace | Widget, Gadget | light, oil |
      | lamp    | 1.0.0   |          |                               |                |            |
    When the catalog is changed to:
      | display name | Night lights |
    Then the package manifest "lantern" has:
      | channels      | stable: 2.0.0 1.0.0           |
      | install modes | OwnNamespace, SingleNamespace |
      | provides      | Gadget, Widget                |
      | keywords      | light, oil                    |
      | printed as    | lantern, Night lights         |
    And the package manifest "lanterns" is not found

  @gh-1072 @gh-2905 @id:packages-channel-entries
  Scenario: Channels that share a head are all listed, without the entries that were withdrawn
    When a catalog offering:
      | package | version | replaces | channels     | withdrawn |
      | lantern | 1.0.0   |          | stable       | yes       |
      | lantern | 1.1.0   | 1.0.0    | stable       |           |
      | lantern | 2.0.0   | 1.1.0    | stable, fast |           |
    Then the package manifests in "home" are:
      | package | channels                         |
      | lantern | fast: 2.0.0, stable: 2.0.0 1.1.0 |

  @bz-1746811 @id:packages-beside-unreadable
  Scenario: A package whose CSV cannot be read hides none of the others
    When a catalog offering:
      | package | version | provider | flaw           |
      | beacon  | 1.0.0   | Lamps    |                |
      | candle  | 1.0.0   |          | unreadable CSV |
      | lantern | 1.0.0   | Lamps    |                |
    Then the package manifests in "home" labelled "provider=Lamps" are:
      | package |
      | beacon  |
      | lantern |

  @id:packages-deprecations
  Scenario: A deprecation shows on the package, the channel or the entry that it is for, until it is lifted
    When a catalog offering:
      | package | version | replaces | channels | deprecated |
      | lantern | 1.0.0   |          | stable   | bundle     |
      | lantern | 1.1.0   | 1.0.0    | stable   |            |
      | lantern | 2.0.0   |          | fast     | channel    |
      | beacon  | 1.0.0   |          | stable   | package    |
    Then the package manifests in "home" are:
      | package | deprecated  |
      | lantern | 1.0.0, fast |
      | beacon  | package     |
    When the catalog now offers only:
      | package | version |
      | beacon  | 1.0.0   |
    Then the package manifests in "home" are:
      | package | deprecated |
      | beacon  | none       |

  @PKG-03 @exclusive @id:packages-visibility
  Scenario: A namespace sees its own packages and the global ones, and no others
    Given a catalog "theirs" in "neighbour" offering:
      | package | version |
      | hidden  | 1.0.0   |
    And a global catalog "shared" offering:
      | package | version |
      | beacon  | 1.0.0   |
    When a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    Then the package manifests in "neighbour" are:
      | package |
      | beacon  |
      | hidden  |
    And the package manifests in "home" are:
      | package |
      | beacon  |
      | lantern |

  @PKG-05 @bz-1823714 @id:packages-follow-catalog
  Scenario: Package manifests follow their catalog as it changes and goes
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    And the package manifests in "home" are:
      | package |
      | lantern |
    When the catalog is changed to:
      | display name | Night lights |
    Then the package manifests in "home" are:
      | package | catalog display name |
      | lantern | Night lights         |
    When the catalog adds:
      | package | version | replaces |
      | lantern | 2.0.0   | 1.0.0    |
    Then the package manifests in "home" are:
      | package | channels            |
      | lantern | stable: 2.0.0 1.0.0 |
    When the catalog now offers only:
      | package | version |
      | beacon  | 1.0.0   |
    Then the package manifests in "home" are:
      | package |
      | beacon  |
    When the catalog is deleted
    Then the package manifest "beacon" is not found

  @bz-1799463 @gh-3161 @bz-1786471 @id:packages-same-name
  Scenario: Two catalogs' packages of one name are both listed, and told apart by a selector
    When a catalog "one" offering:
      | package | version |
      | lantern | 1.0.0   |
    And a catalog "two" offering:
      | package | version |
      | lantern | 1.0.0   |
      | beacon  | 1.0.0   |
    Then the package manifests in "home" are:
      | package | catalog |
      | beacon  | two     |
      | lantern | one     |
      | lantern | two     |
    And the package manifests in all namespaces labelled "catalog=one" are:
      | package | catalog |
      | lantern | one     |

  @PKG-06 @bz-1843652 @id:packages-icon
  Scenario: A package's icon is that of its default channel's head
    When a catalog offering:
      | package | version | channels | default channel | icon  |
      | lantern | 2.0.0   | alpha    |                 | spark |
      | lantern | 1.0.0   | stable   | stable          | flame |
    Then the icon of the package "lantern" is "flame"

  @bz-1748771 @bz-1727800 @id:packages-icon-apart
  Scenario: Icons are left out of the manifests, and a package without one gets a stand-in
    When a catalog offering:
      | package | version | icon  |
      | lantern | 1.0.0   | flame |
      | beacon  | 1.0.0   |       |
    Then the package manifests in "home" are:
      | package | icon |
      | lantern | none |
      | beacon  | none |
    And the icon of the package "beacon" is a stand-in

  @bz-1744490 @id:packages-for-viewers
  Scenario: Whoever may view a namespace may read its packages and their icons, and no other namespace's
    Given a catalog offering:
      | package | version |
      | lantern | 1.0.0   |
    When the ServiceAccount "reader" is created with:
      | role | view |
    Then the ServiceAccount "reader" may get and list "packagemanifests.packages.operators.coreos.com"
    And the ServiceAccount "reader" may get "packagemanifests/icon.packages.operators.coreos.com"
    And the ServiceAccount "reader" may not list "packagemanifests.packages.operators.coreos.com" everywhere
