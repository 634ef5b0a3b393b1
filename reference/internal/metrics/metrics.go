// Package metrics serves upstream's Prometheus metrics, under their names and labels, so that dashboards and alerts keep working.
package metrics

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/connectivity"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// What reconcilers count.
var (
	Upgrades     = prometheus.NewCounter(prometheus.CounterOpts{Name: "csv_upgrade_count", Help: "CSVs that a successor has replaced."})
	PlanWarnings = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "installplan_warnings_total", Help: "Warnings of the API server about objects that InstallPlans applied.",
	})
	// Snapshots has the labels namespace and name.
	Snapshots = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "catalog_source_snapshots_total", Help: "Times that a catalog's content was read.",
	}, []string{"namespace", "name"})

	resolutions = prometheus.NewSummaryVec(prometheus.SummaryOpts{
		Name: "olm_resolution_duration_seconds", Help: "How long the resolution of a namespace took.",
		Objectives: map[float64]float64{0.9: 0.01, 0.95: 0.05, 0.99: 0.001},
	}, []string{"outcome"})
)

// Resolved notes a resolution that began at start and has ended with err.
func Resolved(start time.Time, err error) {
	outcome := "succeeded"
	if err != nil {
		outcome = "failed"
	}
	resolutions.WithLabelValues(outcome).Observe(time.Since(start).Seconds())
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	csvCount          = describe("csv_count", "CSVs, without their copies.")
	planCount         = describe("install_plan_count", "InstallPlans.")
	subscriptionCount = describe("subscription_count", "Subscriptions.")
	catalogCount      = describe("catalog_source_count", "CatalogSources.")
	csvSucceeded      = describe("csv_succeeded", "1 if the CSV is Succeeded, and otherwise 0.", "namespace", "name", "version")
	csvAbnormal       = describe("csv_abnormal", "1 for a CSV that is not Succeeded.", "namespace", "name", "version", "phase", "reason")
	catalogReady      = describe("catalogsource_ready", "1 if the catalog's connection is READY, and otherwise 0.", "namespace", "name")
	subscriptionSyncs = describe("subscription_sync_total", "Changes seen of a Subscription.",
		"name", "installed", "channel", "package", "approval")
)

// syncLabels has no namespace, so Subscriptions that are alike share a series.
type syncLabels [5]string

func labelsOf(sub *v1alpha1.Subscription) syncLabels {
	return syncLabels{sub.Name, sub.Status.InstalledCSV, sub.Spec.Channel, sub.Spec.Package, string(sub.Spec.InstallPlanApproval)}
}

// state reads the cache when it is scraped, so no series outlives its object.
type state struct {
	cache client.Reader

	mu    sync.Mutex
	syncs map[syncLabels]float64
}

// Setup adds the metrics to those that the manager serves.
func Setup(mgr *kube.Manager) {
	s := &state{cache: mgr.Client, syncs: map[syncLabels]float64{}}
	for _, collector := range []prometheus.Collector{s, Upgrades, PlanWarnings, Snapshots, resolutions} {
		mgr.Require(ctrlmetrics.Registry.Register(collector))
	}
	mgr.Controller("subscription-metrics").InBackground().For(&v1alpha1.Subscription{}).Complete(s.countSync)
}

func (s *state) countSync(ctx context.Context, key client.ObjectKey) error {
	sub := kube.Cached[v1alpha1.Subscription](ctx, s.cache, key.Namespace, key.Name)
	if sub == nil || sub.Spec == nil {
		s.currentSyncs(kube.ListCached(ctx, s.cache, &v1alpha1.Subscription{})) // No one may be scraping.
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.syncs[labelsOf(sub)]++
	return nil
}

// Describe implements prometheus.Collector, as one whose series are not known beforehand.
func (*state) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *state) Collect(out chan<- prometheus.Metric) {
	const patience = 5 * time.Second // The caches may still be filling.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	one := map[bool]int{true: 1}
	csvs, plans := kube.Originals(ctx, s.cache), kube.ListCached(ctx, s.cache, &v1alpha1.InstallPlan{})
	catalogs := kube.ListCached(ctx, s.cache, &v1alpha1.CatalogSource{})
	subscriptions := kube.ListCached(ctx, s.cache, &v1alpha1.Subscription{})
	if ctx.Err() != nil {
		return
	}
	gauge(csvCount, len(csvs))
	gauge(planCount, len(plans))
	gauge(catalogCount, len(catalogs))
	gauge(subscriptionCount, len(subscriptions))
	for _, csv := range csvs {
		version, isSucceeded := csv.Spec.Version.String(), csv.Status.Phase == v1alpha1.CSVPhaseSucceeded
		if gauge(csvSucceeded, one[isSucceeded], csv.Namespace, csv.Name, version); !isSucceeded {
			gauge(csvAbnormal, 1, csv.Namespace, csv.Name, version, string(csv.Status.Phase), string(csv.Status.Reason))
		}
	}
	for _, catalog := range catalogs {
		connection := catalog.Status.GRPCConnectionState
		isReady := connection != nil && connection.LastObservedState == connectivity.Ready.String()
		gauge(catalogReady, one[isReady], catalog.Namespace, catalog.Name)
	}
	for labels, count := range s.currentSyncs(subscriptions) {
		out <- prometheus.MustNewConstMetric(subscriptionSyncs, prometheus.CounterValue, count, labels[:]...)
	}
}

// currentSyncs forgets the series that no Subscription has any more, and returns the rest.
func (s *state) currentSyncs(subscriptions []*v1alpha1.Subscription) map[syncLabels]float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := map[syncLabels]float64{}
	for _, sub := range subscriptions {
		if sub.Spec != nil {
			current[labelsOf(sub)] = s.syncs[labelsOf(sub)]
		}
	}
	s.syncs = maps.Clone(current)
	return current
}
