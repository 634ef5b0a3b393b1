package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var fieldSentences = topic{"Damage and its repair", []sentence{
	{"{object} is tampered with[ (outside its pods)]", `the Deployment "lantern" is tampered with`,
		"Changes a Deployment's variables or, outside its pods, its progress deadline; or the pods that a NetworkPolicy selects.",
		(*scene).tamper},
	{"the status of {object} loses {names}", `the status of the subscription to "lantern" loses "state" and "installedCSV"`, "",
		(*scene).dropStatus},
	{"{object} is as it was before", `the Secret "lantern-service-cert" is as it was before`,
		"All but its metadata and status equals what it had before the last When step.", (*scene).asBefore},
	{"the field {name} of {object} is[ (set|unchanged)][ {text}]",
		`the field "spec.revisionHistoryLimit" of the Deployment "lantern" is "1"`,
		"A JSONPath, for what no other sentence can say. `unchanged` compares with before the last When step.", (*scene).field},
}}

func (s *scene) tamper(ctx context.Context, ref objectRef, outside string) error {
	return change(ctx, s, ref, func(object client.Object) error {
		switch o := object.(type) {
		case *appsv1.Deployment:
			if outside != "" {
				*o.Spec.ProgressDeadlineSeconds++
			} else {
				o.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "VERSION", Value: "tampered"}}
			}
		case *networkingv1.NetworkPolicy:
			o.Spec.PodSelector = metav1.LabelSelector{MatchLabels: map[string]string{"tampered": "true"}}
		default:
			return fmt.Errorf("this step does not apply to a %s", ref.kind)
		}
		return nil
	})
}

func (s *scene) dropStatus(ctx context.Context, ref objectRef, fields names) error {
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	nulls := map[string]any{}
	for _, field := range fields {
		if err := unstructured.SetNestedField(nulls, nil, strings.Split("status."+field, ".")...); err != nil {
			return err
		}
	}
	patch, err := json.Marshal(nulls)
	if err != nil {
		return err
	}
	return s.PatchStatus(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// before is what the words named before the last When step, or nil.
func (s *scene) before(ref objectRef) client.Object {
	if found := s.find(s.View().Until(s.Cause()), ref); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (s *scene) asBefore(ref objectRef) world.Check {
	before := s.before(ref)
	return each(s, ref, "to be as it was before", func(_ observe.View, object client.Object) string {
		if before == nil {
			return "it did not exist before"
		}
		was, is := contentOf(before), contentOf(object)
		for _, ignored := range []string{"apiVersion", "kind", "metadata", "status"} {
			delete(was, ignored)
			delete(is, ignored)
		}
		switch _, secret := object.(*corev1.Secret); {
		case reflect.DeepEqual(was, is):
			return ""
		case secret:
			return "its data has changed"
		}
		return diff.Diff(was, is)
	})
}

func contentOf(object client.Object) map[string]any {
	// Only a type that cannot be written as JSON fails to convert, and these all came from JSON.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return content
}

// fieldPath is a JSONPath without its braces and first dot.
type fieldPath struct {
	text string
	path *jsonpath.JSONPath
}

func (f *fieldPath) UnmarshalText(text []byte) error {
	f.text, f.path = string(text), jsonpath.New("field").AllowMissingKeys(true)
	if err := f.path.Parse("{." + f.text + "}"); err != nil {
		return fmt.Errorf("the field %q: %w", text, err)
	}
	return nil
}

func (f fieldPath) of(object client.Object) (string, error) {
	var value strings.Builder
	err := f.path.Execute(&value, contentOf(object))
	return value.String(), err
}

func (s *scene) field(path fieldPath, ref objectRef, state, text string) world.Check {
	wanted := fmt.Sprintf("to have %s %s", path.text, state)
	if state == "" {
		wanted += fmt.Sprintf("equal to %q", text)
	}
	if before := s.before(ref); state == "unchanged" && before != nil {
		text, _ = path.of(before) // A path that fails does so again below.
	}
	return each(s, ref, wanted, func(_ observe.View, object client.Object) string {
		value, err := path.of(object)
		_, secret := object.(*corev1.Secret)
		switch {
		case err != nil && !secret:
			return err.Error()
		case state == "set" && value != "", state == "unchanged" && value != "" && value == text, state == "" && s.asWritten(value) == text:
			return ""
		case secret:
			return "another value"
		}
		return fmt.Sprintf("%s is %q", path.text, value)
	})
}
