package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/controllers/catalogsource"
	"github.com/olmconform/olmconform/reference/internal/controllers/csv"
	"github.com/olmconform/olmconform/reference/internal/controllers/csvcopy"
	"github.com/olmconform/olmconform/reference/internal/controllers/grantrecord"
	"github.com/olmconform/olmconform/reference/internal/controllers/installplan"
	"github.com/olmconform/olmconform/reference/internal/controllers/operator"
	"github.com/olmconform/olmconform/reference/internal/controllers/operatorcondition"
	"github.com/olmconform/olmconform/reference/internal/controllers/operatorgroup"
	"github.com/olmconform/olmconform/reference/internal/controllers/packageserver"
	"github.com/olmconform/olmconform/reference/internal/controllers/subscription"
	"github.com/olmconform/olmconform/reference/internal/controllers/unreadable"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/metrics"
)

const (
	// workersPerController keeps one slow namespace or catalog from holding up the others.
	workersPerController = 8
	// reconcileTimeout frees a worker whose request is never answered.
	reconcileTimeout = 2 * time.Minute
)

// run starts every controller and blocks until ctx ends or the lease is lost.
func run(ctx context.Context, opts options, log logr.Logger) error {
	cfg, err := loadConfig(opts.kubeconfig)
	if err != nil {
		return fmt.Errorf("loading the kubeconfig: %w", err)
	}
	if err := checkCluster(ctx, cfg, opts.namespace); err != nil {
		return err
	}
	mgr, err := newManager(cfg, opts, log)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	addProbes(mgr)
	addControllers(mgr, opts)
	return mgr.Start(ctx)
}

func loadConfig(kubeconfig string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	cfg.QPS = -1 // API Priority and Fairness protects the server better than a client-side limit.
	cfg.UserAgent = kube.Name
	cfg.WarningHandlerWithContext = kube.WarningHandler{}
	return cfg, nil
}

func newManager(cfg *rest.Config, opts options, log logr.Logger) (*kube.Manager, error) {
	return kube.NewManager(cfg, ctrl.Options{
		Logger: log,
		Controller: config.Controller{
			MaxConcurrentReconciles: workersPerController,
			ReconciliationTimeout:   reconcileTimeout,
		},
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(opts.metricsAddress, "0")},
		HealthProbeBindAddress:        opts.healthAddress,
		LeaderElection:                opts.leaderElect,
		LeaderElectionID:              kube.Name,
		LeaderElectionNamespace:       opts.namespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

func addProbes(mgr *kube.Manager) {
	mgr.Require(mgr.AddHealthzCheck("ping", healthz.Ping))
	mgr.Require(mgr.AddReadyzCheck("caches", func(req *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(req.Context()) {
			return errors.New("the caches are not filled yet")
		}
		return nil
	}))
}

// addControllers registers every reconciler with the manager.
func addControllers(mgr *kube.Manager, opts options) {
	catalogs, grants := catalogcache.Setup(mgr, opts.namespace), grant.Setup(mgr, opts.namespace)
	membership.Setup(mgr)
	unreadable.Setup(mgr)
	if opts.metricsAddress != "" {
		metrics.Setup(mgr)
	}

	// From a catalog to an applied InstallPlan.
	catalogsource.Setup(mgr, catalogs, opts.image)
	subscription.Setup(mgr, catalogs, opts.image)
	grantrecord.Setup(mgr, grants)
	installplan.Setup(mgr, grants)

	// From a ClusterServiceVersion to a running operator.
	operatorgroup.Setup(mgr)
	csv.Setup(mgr, grants)
	csvcopy.Setup(mgr)
	operatorcondition.Setup(mgr)
	operator.Setup(mgr)
	if opts.packageServerAddress != "" {
		mgr.Require(packageserver.Setup(mgr, catalogs, opts.namespace, opts.packageServerAddress))
	}
}
