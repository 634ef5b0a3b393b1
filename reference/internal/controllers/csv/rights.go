package csv

import (
	"context"
	"errors"
	"fmt"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/access"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

// grantInTargets gives the operator its approved permissions wherever its group points it.
func (i *installer) grantInTargets(ctx context.Context) error {
	targets := lists.Filter(i.group.Status.Namespaces, func(name string) bool {
		return name == metav1.NamespaceAll || kube.ActiveNamespace(ctx, i.own, name) != nil
	})
	return i.grant(ctx, access.InTargets(i.record, targets))
}

// grant applies RBAC for the operator. What the group's ServiceAccount may not give is left out with a warning:
// the controller does not give it instead. So is what clashes with an object in another namespace, whose owner must not stop the operator.
func (i *installer) grant(ctx context.Context, objects []client.Object) error {
	leftOut := sets.New[client.ObjectKey]()
	for _, obj := range objects {
		// A role comes before its binding, and one that is someone else's must not be bound.
		if leftOut.Has(client.ObjectKeyFromObject(obj)) {
			continue
		}
		isAbroad := obj.GetNamespace() != i.csv.Namespace
		err := i.apply(ctx, obj)
		if errors.Is(err, kube.ErrForeign) && isAbroad && !kube.IsCopy(obj) {
			// Upstream's names for a server's bindings are the same in every namespace.
			obj.SetName(obj.GetName() + "-" + i.csv.Namespace)
			err = i.apply(ctx, obj)
		}
		isRefused := errors.Is(err, kube.ErrForeign) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
		if isDenied(err) || isRefused && kube.IsCopy(obj) {
			i.incomplete = true
			leftOut.Insert(client.ObjectKeyFromObject(obj))
			i.own.Warn(i.csv, "RightsNotGranted", "Grant", fmt.Sprintf("in namespace %q: %v", obj.GetNamespace(), err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// grantToUsers makes the roles for using the operator's APIs. They are bound to
// no one, and cover only APIs that the plan was able to install.
func (i *installer) grantToUsers(ctx context.Context) error {
	config := kube.Cached[operatorsv1.OLMConfig](ctx, i.own, "", kube.ConfigName)
	for _, api := range access.APIs(i.csv, i.record) {
		err := i.own.Get(ctx, client.ObjectKeyFromObject(api.Definition), api.Definition, client.UnsafeDisableDeepCopy)
		if err != nil {
			return client.IgnoreNotFound(err) // Its arrival brings another pass.
		}
		for _, role := range api.Roles(config) {
			if err := i.own.For(api.Definition).Converge(ctx, role); err != nil && !errors.Is(err, kube.ErrForeign) {
				return err
			}
		}
	}
	return nil
}
