// Package unreadable tells the author of an object that its CRD admits and its Go type refuses.
package unreadable

import (
	"context"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

var kinds = []client.Object{
	&v1alpha1.CatalogSource{}, &v1alpha1.Subscription{}, &v1alpha1.InstallPlan{}, &v1alpha1.ClusterServiceVersion{},
	&operatorsv1.OperatorGroup{}, &operatorsv1.OLMConfig{}, &operatorsv1.Operator{}, &operatorsv2.OperatorCondition{},
}

// Setup adds a controller for each of OLM's kinds, which records an Event for each such revision of a spec.
func Setup(mgr *kube.Manager) {
	isUnreadable := predicate.NewPredicateFuncs(func(obj client.Object) bool { return kube.Unreadable(obj) != nil })
	for _, kind := range kinds {
		warn := func(ctx context.Context, key client.ObjectKey) error {
			obj := kube.Blank(kind)
			err := mgr.Client.Get(ctx, key, obj)
			if problem := kube.Unreadable(obj); problem != nil {
				mgr.Client.Warn(obj, "UnreadableSpec", "Read", problem.Error())
			}
			return client.IgnoreNotFound(err)
		}
		mgr.Controller("unreadable-"+strings.ToLower(kube.GVK(kind).Kind)).InBackground().
			For(kind, isUnreadable, predicate.GenerationChangedPredicate{}).
			Complete(warn)
	}
}
