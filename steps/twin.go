package steps

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/law"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// traitsOfTwins are those that shape an install. The rest decide what is chosen, or concern CRDs, which namespaces share.
var traitsOfTwins = []string{
	"package", "version", "deployments", "containers", "replicas", "progress deadline", "selector", "deployment labels",
	"permissions", "cluster permissions", "webhooks", "webhook port", "webhook rules", "ships", "extras",
}

// installTwin installs afresh, under names of its own, what runs in each namespace whose operators have a history.
// It returns nil if there is no such namespace.
func (s *scene) installTwin(ctx context.Context) (*law.Twin, error) {
	if _, err := s.Rest(ctx); err != nil {
		return nil, err
	}
	other := newScene(s.NewWorld())
	s.Defer(func(ctx context.Context) error { return other.Close(ctx, other.Release) })
	twin := &law.Twin{Token: other.Token, Journal: other.Journal, Of: time.Now()}
	view := s.View()
	for _, group := range observe.All[*operatorsv1.OperatorGroup](view) {
		subscriptions := s.settledSubscriptions(view, group)
		if subscriptions == nil || !hasHistory(view, group.Namespace) {
			continue
		}
		err := other.installLike(ctx, s, group, subscriptions)
		// A fresh install that fails is for other laws and scenarios to find.
		if _, failed := errors.AsType[*world.Failure](err); err != nil && !failed {
			return nil, err
		} else if err == nil {
			twin.Namespaces = append(twin.Namespaces, group.Namespace)
		}
	}
	if twin.Namespaces == nil {
		return nil, nil
	}
	_, err := other.Rest(ctx)
	return twin, err
}

// hasHistory reports whether a namespace has seen an operator go, or a change to a Subscription or an OperatorGroup.
func hasHistory(view observe.View, namespace string) bool {
	return slices.ContainsFunc(view, func(r observe.Revision) bool {
		switch r.Object.(type) {
		case *csv, *subscription, *operatorsv1.OperatorGroup:
			return r.Object.GetNamespace() == namespace && (r.Deleted || r.Object.GetGeneration() > 1)
		}
		return false
	})
}

// settledSubscriptions returns a Subscription for each operator of a plain group's namespace, provided that all of them
// are healthy fixtures that can be installed a second time. With two Subscriptions, OLM's docs leave open whose config counts.
func (s *scene) settledSubscriptions(view observe.View, group *operatorsv1.OperatorGroup) []*subscription {
	groups := slices.DeleteFunc(observe.All[*operatorsv1.OperatorGroup](view), elsewhere[*operatorsv1.OperatorGroup](group))
	if len(groups) != 1 || len(group.Spec.TargetNamespaces) == 0 || group.Spec.ServiceAccountName != "" {
		return nil
	}
	subscriptions := slices.DeleteFunc(observe.All[*subscription](view), elsewhere[*subscription](group))
	var settled []*subscription
	for _, c := range slices.DeleteFunc(observe.All[*csv](view), elsewhere[*csv](group)) {
		if c.IsCopied() {
			continue
		}
		traits := s.traits[c.Name]
		own := slices.DeleteFunc(slices.Clone(subscriptions), func(sub *subscription) bool { return sub.Status.InstalledCSV != c.Name })
		needsMore := traits["api service"] != "" || traits["readiness gate"] != "" || strings.Contains(traits["webhooks"], "conversion")
		if c.Status.Phase != v1alpha1.CSVPhaseSucceeded || traits == nil || len(own) != 1 || needsMore {
			return nil
		}
		settled = append(settled, own[0])
	}
	return settled
}

func elsewhere[T client.Object](than client.Object) func(T) bool {
	return func(object T) bool { return object.GetNamespace() != than.GetNamespace() }
}

// installLike gives one of the twin's namespaces the group and the operators that the original has in its own.
func (s *scene) installLike(ctx context.Context, original *scene, group *operatorsv1.OperatorGroup, subscriptions []*subscription) error {
	alias := original.Plain(group.Namespace)
	targets := groupTable{settings{"targets": original.Plain(strings.Join(group.Spec.TargetNamespaces, ", "))}}
	if err := s.configureGroup(ctx, group.Name, alias, "created with", targets); err != nil {
		return err
	}
	var bundles offers
	for _, sub := range subscriptions {
		traits := maps.Clone(original.traits[sub.Status.InstalledCSV])
		maps.DeleteFunc(traits, func(name, _ string) bool {
			return !slices.Contains(traitsOfTwins, name) && !slices.Contains(podSettings.names(), name)
		})
		bundles = append(bundles, traits)
	}
	if err := s.offerCatalog(ctx, nil, alias, alias, 0, bundles); err != nil {
		return err
	}
	var installed []world.Check
	for i, sub := range subscriptions {
		fresh := &subscription{Spec: &v1alpha1.SubscriptionSpec{
			Package: s.packageName(bundles[i]["package"]), Config: sub.Spec.Config,
			CatalogSource: alias, CatalogSourceNamespace: s.NamespaceName(alias),
		}}
		fresh.Namespace, fresh.Name = s.NamespaceName(alias), bundles[i]["package"]
		if err := s.Create(ctx, fresh); err != nil {
			return err
		}
		operator := refer("%q %s", bundles[i]["package"], bundles[i]["version"]).in(alias)
		installed = append(installed, each(s, operator, "to be installed", succeeded))
	}
	return s.Await(ctx, all(installed...))
}
