package reference

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/csv"
	"github.com/olmconform/olmconform/reference/internal/csvcopy"
	"github.com/olmconform/olmconform/reference/internal/operator"
	"github.com/olmconform/olmconform/reference/internal/operatorcondition"
	"github.com/olmconform/olmconform/reference/internal/operatorgroup"
	"github.com/olmconform/olmconform/reference/internal/packageserver"
)

// addControllers registers every reconciler with the manager.
func addControllers(mgr ctrl.Manager, opts options) error {
	catalogs, err := catalogcache.Setup(mgr)
	if err != nil {
		return err
	}
	return errors.Join(
		// From a catalog to an applied InstallPlan.

		// From a ClusterServiceVersion to a running operator.
		operatorgroup.Setup(mgr),
		csv.Setup(mgr, opts.namespace),
		csvcopy.Setup(mgr),
		operatorcondition.Setup(mgr),
		operator.Setup(mgr),
		packageserver.Setup(mgr, catalogs, opts.namespace, opts.packageServerAddress),
	)
}
