# Mutants that no scenario kills, and why. "equivalent" means that no user could tell one from the reference.
- mutant: "resolver/explain.go describeRivals: negate len(origins) == 2"
  reason: It changes only the wording of a message, which no scenario may assert. The resolver's Go tests kill it.
- mutant: "plansteps/upstream.go targetsInSteps: negate len(packages) > 0"
  reason: Only a plan that upstream made reaches it, which takes a run with --upgrade-from. The package's Go tests kill it.
- mutant: "controllers/installplan/kinds.go isNamespacedByPlan: first-only e.objects"
  reason: It takes a bundle that ships both the CRD of an add-on's kind, such as ServiceMonitor, and an object of it. No fixture can, since
    that CRD's name is the same for every scenario.
- mutant: 'controllers/packageserver/registration.go setupRegistration: unwatch Watches(&apiregistrationv1.APIService{}, certificate, only(client.ObjectKey{Name: served.GetName()}))'
  reason: A scenario would have to damage the package server's APIService, which is the cluster's. A target that does not repair it would
    then fail every later scenario that reads packages.
- mutant: "catalogcache/cache.go publish: first-only listeners"
  reason: Subscriptions also wake when the CatalogSource reports its connection. They would miss only content that changes while the connection
    stays ready, as behind spec.address, which is read again every five minutes. OLM promises no time for that.
