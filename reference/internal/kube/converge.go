package kube

import (
	"context"
	"reflect"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// appliedAnnotation is a digest of what Converge last asked for. It shows, without a request, that nothing is to be withdrawn.
const appliedAnnotation = "olmconform.io/applied"

// Converge makes the cluster hold each of wanted, in order, as the objects of the client's owner.
// What an earlier call set and this one does not is withdrawn. What others have added stays.
func (c Client) Converge(ctx context.Context, wanted ...client.Object) error {
	for _, want := range wanted {
		if err := c.converge(ctx, want); err != nil {
			return err
		}
	}
	return nil
}

func (c Client) converge(ctx context.Context, typed client.Object) error {
	owner, want := c.owners[0], configuration(typed)
	manager := Name + "/" + strings.ToLower(GVK(owner).Kind)
	if owner.GetNamespace() == "" || owner.GetNamespace() == want.GetNamespace() {
		AddOwner(want, owner)
	} else {
		LabelOwner(want, owner)
	}
	AddLabels(want, map[string]string{ManagedLabel: "true"})
	AddAnnotations(want, map[string]string{appliedAnnotation: Hash(want)})

	cached := Blank(typed)
	switch err := c.Get(ctx, client.ObjectKeyFromObject(want), cached, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		// Unlike an apply, this cannot touch an object that the cache does not see.
		if err := c.Create(ctx, want.DeepCopy(), client.FieldOwner(manager)); !apierrors.IsAlreadyExists(err) {
			return err
		}
	case err != nil:
		return err
	case Satisfies(Untyped(cached), want):
		return nil
	case c.StandingOf(ctx, cached) == Foreign:
		return NotOurs(cached)
	}
	live, err := Fetch(ctx, c, want)
	if err != nil {
		return err
	}
	return c.Apply(ctx, manager, live, want)
}

// Apply makes want the fields of live that manager is responsible for, by server-side apply.
// live must come from the API server. It conflicts if that has changed since.
func (c Client) Apply(ctx context.Context, manager string, live *unstructured.Unstructured, want client.Object) error {
	if err := c.checkClaim(ctx, live); err != nil {
		return err
	}
	// The fields of a creation, of releases that did not apply, and of upstream are otherwise never withdrawn.
	entries := live.GetManagedFields()
	for i, entry := range entries {
		if isPlainWrite(entry) {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate // Upstream applies some, and only updates are handed over.
		}
	}
	live.SetManagedFields(entries)
	handOver, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(plainManagers...).Insert(manager), manager)
	if handOver != nil {
		patch := client.RawPatch(types.JSONPatchType, handOver)
		err = c.send(ctx, "take over the fields of", live, func(obj client.Object) error { return c.server.Patch(ctx, obj, patch) })
	}
	if err != nil {
		return err
	}
	config := configuration(want)
	config.SetResourceVersion(live.GetResourceVersion())
	return c.send(ctx, "apply", config, func(client.Object) error {
		return c.server.Apply(ctx, client.ApplyConfigurationFromUnstructured(config), client.FieldOwner(manager), client.ForceOwnership)
	})
}

// configuration returns obj as it is to be applied.
func configuration(obj client.Object) *unstructured.Unstructured {
	config := Untyped(obj).DeepCopy()
	delete(config.Object, "status")
	if config.GroupVersionKind().Group != rbacv1.GroupName {
		return config
	}
	// A list that is left out would be left to whoever filled it, and go on granting. Aggregation fills in rules itself.
	list := "rules"
	if strings.HasSuffix(config.GetKind(), "Binding") {
		list = "subjects"
	}
	if config.Object["aggregationRule"] != nil {
		delete(config.Object, list)
	} else if config.Object[list] == nil {
		config.Object[list] = []any{}
	}
	return config
}

// Blank returns an object of obj's type that has only its kind, name and namespace.
func Blank[T client.Object](obj T) T {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
	empty.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	empty.SetNamespace(obj.GetNamespace())
	empty.SetName(obj.GetName())
	return empty
}
