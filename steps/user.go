package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var userSentences = topic{"What users keep beside OLM", []sentence{
	{"a user has made the (ConfigMap|Secret|Service|Deployment|Role) {name}[ in {name}]", `a user has made the ConfigMap "settings"`,
		"Its content is unlike any bundle's. A ConfigMap or a Secret has the key `mine`.", (*scene).makeUsersObject},
	{"a user adds the key {name} to {object}", `a user adds the key "password" to the Secret "settings"`, "", (*scene).addKey},
	{"{object} has the keys {names}", `the Secret "settings" has the keys "version" and "password"`,
		"Exactly these, in the data of a ConfigMap or a Secret.", (*scene).hasKeys},
	{"a policy refuses changes to the key {name} of {object}", `a policy refuses changes to the key "version" of the Secret "settings"`,
		"A ValidatingAdmissionPolicy, until the scenario ends.", (*scene).refuseChanges},
	{"{object} loses its labels and annotations", `the RoleBinding of "lantern" 1.0.0 in "north" loses its labels and annotations`, "",
		(*scene).stripMetadata},
}}

func (s *scene) makeUsersObject(ctx context.Context, kind, name, alias string) error {
	mine := map[string]string{"mine": "yes"}
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: mine},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "mine", Image: "unpublished.invalid/mine"}}},
	}
	object := map[string]client.Object{
		"ConfigMap": &corev1.ConfigMap{Data: mine},
		"Secret":    &corev1.Secret{StringData: mine},
		"Service":   &corev1.Service{Spec: corev1.ServiceSpec{Selector: mine, Ports: []corev1.ServicePort{{Port: 80}}}},
		"Role":      &rbacv1.Role{Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}}}},
		"Deployment": &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: mine}, Template: pod,
		}},
	}[kind]
	namespace, err := s.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	object.SetNamespace(namespace)
	object.SetName(name)
	return s.Create(ctx, object)
}

// setKey is a patch for the data of a ConfigMap or a Secret. Its value suits both.
func setKey(key string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {%q: "bWluZQ=="}}`, key))
}

func (s *scene) addKey(ctx context.Context, key string, ref objectRef) error {
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	return s.Patch(ctx, object, setKey(key))
}

func (s *scene) hasKeys(ref objectRef, wanted names) world.Check {
	return each(s, ref, fmt.Sprintf("to have the keys %q", wanted), func(_ observe.View, object client.Object) string {
		data, _, _ := unstructured.NestedMap(contentOf(object), "data")
		if keys := slices.Sorted(maps.Keys(data)); !slices.Equal(keys, slices.Sorted(slices.Values(wanted))) {
			return fmt.Sprintf("the keys %q", keys)
		}
		return ""
	})
}

func (s *scene) refuseChanges(ctx context.Context, key string, ref objectRef) error {
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	named := metav1.ObjectMeta{GenerateName: s.Unique("refuse") + "-"}
	updates := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps", "secrets"}},
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: object.GetNamespace()}},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{ResourceNames: []string{object.GetName()}, RuleWithOperations: updates}},
		},
		Validations: []admissionv1.Validation{{Expression: fmt.Sprintf("object.?data[?%[1]q] == oldObject.?data[?%[1]q]", key)}},
	}}
	if err := s.createUntilTheEnd(ctx, policy); err != nil {
		return err
	}
	err = s.createUntilTheEnd(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: named,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: policy.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	})
	if err != nil {
		return err
	}
	return s.Poll(ctx, func(ctx context.Context) error {
		err := s.Client.Patch(ctx, object, setKey(key), client.DryRunAll)
		if apierrors.IsInvalid(err) {
			return nil
		}
		return errors.Join(errors.New("the API server does not enforce the policy yet"), err)
	})
}

// createUntilTheEnd creates what no namespace would take with it.
func (s *scene) createUntilTheEnd(ctx context.Context, object client.Object) error {
	err := s.Create(ctx, object)
	if err == nil {
		s.Defer(func(ctx context.Context) error { return client.IgnoreNotFound(s.Client.Delete(ctx, object)) })
	}
	return err
}

func (s *scene) stripMetadata(ctx context.Context, ref objectRef) error {
	return change(ctx, s, ref, func(object client.Object) error {
		object.SetLabels(nil)
		object.SetAnnotations(nil)
		return nil
	})
}
