schema: olm.package
name: lantern
defaultChannel: stable
---
schema: olm.channel
package: lantern
name: stable
entries:
  - {name: lantern.v1}
  - {name: lantern.v2, replaces: lantern.v1, skips: [lantern.v1-rc], skipRange: <2.0.0}
---
schema: olm.channel
package: lantern
name: old
entries:
  - {name: lantern.v1}
---
schema: olm.bundle
package: lantern
name: lantern.v1
properties:
  - {type: olm.package, value: {packageName: lantern, version: 1.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Wick}}
  # {"kind":"ClusterServiceVersion"}
  - {type: olm.bundle.object, value: {data: eyJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIn0=}}
---
schema: olm.bundle
package: lantern
name: lantern.v2
image: registry.invalid/lantern:2
properties:
  - {type: olm.package, value: {packageName: lantern, version: 2.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Wick}}
  - {type: olm.gvk.required, value: {group: fuel.io, version: v1, kind: Oil}}
  - {type: olm.package.required, value: {packageName: match, versionRange: 1.x}}
  - {type: olm.bundle.object, value: {data: eyJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIn0=}}
---
schema: olm.deprecations
package: lantern
entries:
  - {reference: {schema: olm.channel, name: old}, message: use stable}
  - {reference: {schema: olm.bundle, name: lantern.v1}, message: use v2}
