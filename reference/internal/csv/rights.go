package csv

import (
	"context"
	"errors"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/access"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

// grantInTargets gives the operator its approved permissions wherever its group points it.
func (i *installer) grantInTargets(ctx context.Context) error {
	var targets []string
	for _, name := range i.group.Status.Namespaces {
		namespace, err := kube.Peek[corev1.Namespace](ctx, i.own, "", name)
		if err != nil {
			return err
		}
		if name == metav1.NamespaceAll || (namespace != nil && namespace.DeletionTimestamp == nil) {
			targets = append(targets, name)
		}
	}
	return i.grant(ctx, access.InTargets(i.record, targets))
}

// grant applies RBAC for the operator. What the group's ServiceAccount may not
// give is left out with a warning: the controller does not give it instead.
func (i *installer) grant(ctx context.Context, objects []client.Object) error {
	for _, obj := range objects {
		_, err := i.converge(ctx, obj)
		if errors.Is(err, kube.ErrForeign) && obj.GetNamespace() != i.csv.Namespace && !kube.IsCopy(obj) {
			// Upstream's names for a server's bindings are the same in every namespace.
			obj.SetName(obj.GetName() + "-" + i.csv.Namespace)
			_, err = i.converge(ctx, obj)
		}
		if isDenied(err) {
			i.incomplete = true
			i.own.Events.Eventf(i.csv, nil, corev1.EventTypeWarning, "RightsNotGranted", "Grant", "%.1000s", err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// grantToUsers makes the roles for using the operator's APIs. They are bound to
// no one, and cover only APIs that the plan was able to install.
func (i *installer) grantToUsers(ctx context.Context) error {
	config, err := kube.Peek[operatorsv1.OLMConfig](ctx, i.own, "", kube.ConfigName)
	if err != nil {
		return err
	}
	for _, api := range access.APIs(i.csv, i.record) {
		err := i.own.Get(ctx, client.ObjectKeyFromObject(api.Definition), api.Definition, client.UnsafeDisableDeepCopy)
		if err != nil {
			return client.IgnoreNotFound(err) // Its arrival brings another pass.
		}
		for _, want := range api.Roles(config) {
			role := blank(want)
			err := i.own.Ensure(ctx, role, func() error {
				if exists(role) && !kube.IsOwnedBy(role, api.Definition) {
					return kube.ErrForeign
				}
				kube.AddOwner(role, api.Definition)
				role.Labels, role.Rules = kube.Merge(role.Labels, want.Labels), want.Rules
				return nil
			})
			if err != nil && !errors.Is(err, kube.ErrForeign) {
				return err
			}
		}
	}
	return nil
}
