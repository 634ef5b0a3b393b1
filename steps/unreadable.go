package steps

import (
	"context"
	"fmt"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/olmconform/olmconform/internal/world/observe"
)

var unreadableSentences = topic{"Objects that do not decode", []sentence{
	{"{object} is made unreadable", `the subscription to "lantern" is made unreadable`,
		"Gives one of OLM's objects a value that its CRD admits and its Go type refuses. Needs `@exclusive`.", (*scene).makeUnreadable},
	{"an unreadable OLMConfig is created", "an unreadable OLMConfig is created",
		"Beside the cluster's own, until the scenario ends. Needs `@exclusive`.", (*scene).createUnreadableConfig},
}}

// A schema takes a time in lower case, and a quantity with a fraction in its exponent.
const (
	oddTime     = `"2020-01-01t00:00:00z"`
	oddQuantity = `"1e1.5"`
)

var unreadablePatches = map[string]string{
	"Subscription":          `{"spec": {"config": {"resources": {"limits": {"cpu": ` + oddQuantity + `}}}}}`,
	"CatalogSource":         `{"spec": {"grpcPodConfig": {"memoryTarget": ` + oddQuantity + `}}}`,
	"ClusterServiceVersion": `{"spec": {"version": "banana"}}`,
	"InstallPlan":           `{"status": {"startTime": ` + oddTime + `}}`,
	"OperatorGroup":         `{"status": {"lastUpdated": ` + oddTime + `}}`,
	"Operator": `{"status": {"components": {"refs": [{"conditions": [
		{"type": "Odd", "status": "True", "lastUpdateTime": ` + oddTime + `}]}]}}}`,
	"OperatorCondition": `{"spec": {"conditions": [
		{"type": "Upgradeable", "status": "False", "reason": "Busy", "message": "", "lastTransitionTime": ` + oddTime + `}]}}`,
}

func (s *scene) makeUnreadable(ctx context.Context, ref objectRef) error {
	patch, ok := unreadablePatches[ref.kind]
	if !ok {
		return fmt.Errorf("this step does not apply to a %s", ref.kind)
	}
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	kind, err := apiutil.GVKForObject(object, observe.Scheme)
	if err != nil {
		return err
	}
	// The reply would not decode either.
	reply := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	reply.SetGroupVersionKind(kind)
	write := s.Patch
	if strings.HasPrefix(patch, `{"status"`) {
		write = s.PatchStatus
	}
	if ref.kind == "Operator" || ref.kind == "OperatorCondition" {
		// The other kinds go when the scenario ends. These might stay, and keep the target from working.
		s.Defer(func(ctx context.Context) error { return client.IgnoreNotFound(s.Client.Delete(ctx, object)) })
	}
	return write(ctx, reply, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (s *scene) createUnreadableConfig(ctx context.Context) error {
	features := map[string]any{"packageServerSyncInterval": "99999999999999999999h"}
	config := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"features": features}}}
	config.SetGroupVersionKind(operatorsv1.GroupVersion.WithKind("OLMConfig"))
	config.SetName(s.Unique("unreadable"))
	return s.createUntilTheEnd(ctx, config)
}
