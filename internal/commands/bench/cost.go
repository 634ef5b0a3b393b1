package bench

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
)

const (
	costInstalls   = 5
	unrelatedBytes = 1024
)

// cost counts the requests of a few installs and then of an idle spell, among objects that are none
// of the target's business.
func cost(ctx context.Context, r *rig, unrelated int) error {
	if err := r.createUnrelated(ctx, unrelated); err != nil {
		return err
	}
	var bundles fixtures.Catalog
	for i := range costInstalls {
		bundles = append(bundles, versions(tenantName(i), 1)...)
	}
	source, err := r.serveConfigMap(ctx, r.bed.Target.GlobalCatalogNamespace, bundles)
	if err != nil {
		return err
	}
	if err := r.createMany(ctx, costInstalls, func(i int) []client.Object { return tenant(tenantName(i)) }); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}

	before := r.requests()
	for i, bundle := range bundles {
		subscribe := func() error { return r.create(ctx, subscription(tenantName(i), bundle.Package, source)) }
		if err := r.reach(ctx, succeeded(bundle, 1), subscribe); err != nil {
			return err
		}
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
	installed := r.requests()
	sent := installed.since(before)
	r.recordRequests("requests per install", float64(sent.total())/costInstalls, sent)
	r.record("writes per install", float64(sent.writes())/costInstalls, "")

	select {
	case <-time.After(r.options.Idle):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	sent = r.requests().since(installed)
	r.recordRequests("requests while idle", float64(sent.total()), sent)
	r.record("writes while idle", float64(sent.writes()), "")
	return nil
}

// createUnrelated creates ConfigMaps and Secrets by turns, in a namespace of their own.
func (r *rig) createUnrelated(ctx context.Context, count int) error {
	const home = "unrelated"
	if err := r.create(ctx, namespace(home)); err != nil {
		return err
	}
	data := map[string]string{"content": strings.Repeat("x", unrelatedBytes)}
	return r.createMany(ctx, count, func(i int) []client.Object {
		meta := named(home, fmt.Sprintf("object-%d", i))
		if i%2 == 0 {
			return []client.Object{&corev1.ConfigMap{ObjectMeta: meta, Data: maps.Clone(data)}}
		}
		return []client.Object{&corev1.Secret{ObjectMeta: meta, StringData: maps.Clone(data)}}
	})
}
