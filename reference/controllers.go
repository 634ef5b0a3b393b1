package reference

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/catalogsource"
	"github.com/olmconform/olmconform/reference/internal/csv"
	"github.com/olmconform/olmconform/reference/internal/csvcopy"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/installplan"
	"github.com/olmconform/olmconform/reference/internal/operator"
	"github.com/olmconform/olmconform/reference/internal/operatorcondition"
	"github.com/olmconform/olmconform/reference/internal/operatorgroup"
	"github.com/olmconform/olmconform/reference/internal/packageserver"
	"github.com/olmconform/olmconform/reference/internal/subscription"
)

// addControllers registers every reconciler with the manager.
func addControllers(mgr ctrl.Manager, opts options) error {
	catalogs, err := catalogcache.Setup(mgr)
	if err != nil {
		return err
	}
	return errors.Join(
		// From a catalog to an applied InstallPlan.
		catalogsource.Setup(mgr, catalogs, opts.image),
		subscription.Setup(mgr, catalogs, opts.namespace, opts.image),
		installplan.Setup(mgr, opts.namespace),
		grant.Setup(mgr, opts.namespace),

		// From a ClusterServiceVersion to a running operator.
		operatorgroup.Setup(mgr),
		csv.Setup(mgr, opts.namespace),
		csvcopy.Setup(mgr),
		operatorcondition.Setup(mgr),
		operator.Setup(mgr),
		packageserver.Setup(mgr, catalogs, opts.namespace, opts.packageServerAddress),
	)
}
