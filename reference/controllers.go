package reference

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
)

// addControllers registers every reconciler with the manager.
func addControllers(mgr ctrl.Manager, opts options) error {
	return errors.Join(
	// From a catalog to an applied InstallPlan.

	// From a ClusterServiceVersion to a running operator.
	)
}
