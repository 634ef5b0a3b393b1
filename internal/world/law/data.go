package law

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

type crd = apiextensionsv1.CustomResourceDefinition

var dataStays = Law{
	ID: "data-stays", Profile: beyond,
	Rule:    "OLM takes away nothing that a user stored, and no version or field of an API that a running operator brought",
	Clauses: []string{"object-deleted", "object-overwritten", "key-lost", "crd-deleted", "custom-object-deleted", "api-narrowed"},
	past: func(f *facts) {
		for _, l := range f.lives {
			f.judgeDeletion(l)
			f.judgeContent(l)
		}
	},
	atRest: func(f *facts) {
		for _, stored := range f.Lost {
			if !slices.ContainsFunc(f.Writes, func(w observe.Write) bool {
				return removes(w, stored.Kind.Kind, stored.Namespace, stored.Name, stored.UID) || w.Verb == observe.Deleted && isCRDKind(w)
			}) {
				f.breach("custom-object-deleted", "the %s %s/%s is gone", stored.Kind.Kind, stored.Namespace, stored.Name)
			}
		}
		for _, c := range f.operators("") {
			f.judgeAPIs(c)
		}
	},
}

func isCRDKind(write observe.Write) bool { return write.Kind.Kind == "CustomResourceDefinition" }

// isUsers leaves out what a scenario makes in OLM's name, the CSVs and plans that OLM replaces in due course, and
// what Kubernetes itself may delete.
func isUsers(l *life) bool {
	switch object := l.first().(type) {
	case *csv, *installPlan, *corev1.Pod, *batchv1.Job:
		return false
	case *corev1.Secret:
		if object.Type == corev1.SecretTypeServiceAccountToken {
			return false
		}
	}
	handedOver := slices.ContainsFunc(l.revisions, func(r observe.Revision) bool {
		marked := len(r.Object.GetOwnerReferences()) > 0 || r.Object.GetLabels()[ownerLabel] != ""
		return marked && slices.Contains(l.written, r.Object.GetResourceVersion())
	})
	return l.made && !handedOver
}

func (f *facts) judgeDeletion(l *life) {
	if !l.gone() || l.removed {
		return
	}
	if _, isCRD := l.first().(*crd); isCRD {
		f.breach("crd-deleted", "the %s was deleted", observe.Name(l.first()))
	} else if isUsers(l) {
		f.breach("object-deleted", "the user's %s was deleted", observe.Name(l.first()))
	}
}

// judgeContent follows the keys that the scenario put into any object, and all that its own objects say.
func (f *facts) judgeContent(l *life) {
	mine, users := map[string]string{}, isUsers(l)
	var before client.Object
	for _, revision := range l.revisions {
		object, data := revision.Object, dataOf(revision.Object)
		if slices.Contains(l.written, object.GetResourceVersion()) {
			earlier := dataOf(before)
			maps.DeleteFunc(mine, func(key, value string) bool { return data[key] != value })
			for key, value := range data {
				if _, had := earlier[key]; !had && (users || before != nil) {
					mine[key] = value
				}
			}
		} else if before != nil {
			for _, key := range slices.Sorted(maps.Keys(mine)) {
				if _, kept := data[key]; !kept || users && data[key] != mine[key] {
					f.breach("key-lost", "the %s lost what a user had stored under %q", observe.Name(object), key)
				}
			}
			if users && !equality.Semantic.DeepEqual(substanceOf(before), substanceOf(object)) {
				f.breach("object-overwritten", "the user's %s was overwritten", observe.Name(object))
			}
		}
		before = object
	}
}

func dataOf(object client.Object) map[string]string {
	switch o := object.(type) {
	case *corev1.ConfigMap:
		return o.Data
	case *corev1.Secret:
		data := map[string]string{}
		for key, value := range o.Data {
			data[key] = string(value)
		}
		return data
	}
	return nil
}

// substanceOf is the part of an object that only its maker has reason to change.
func substanceOf(object client.Object) any {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return o.Spec.Template.Spec
	case *corev1.Service:
		return []any{o.Spec.Ports, o.Spec.Selector}
	case *rbacv1.Role:
		return o.Rules
	case *rbacv1.RoleBinding:
		return o.Subjects
	case *rbacv1.ClusterRoleBinding:
		return o.Subjects
	}
	return nil
}

// judgeAPIs compares the CRDs with those that an operator brought, once it has run and until it is being replaced.
func (f *facts) judgeAPIs(c *csv) {
	bundle := f.bundleOf(c)
	hasRun := slices.ContainsFunc(f.lifeOf(c).revisions, func(r observe.Revision) bool { return succeeded(r.Object.(*csv)) })
	if bundle == nil || !hasRun || f.mayBeReplaced(c) {
		return
	}
	for _, brought := range bundle.CRDs {
		live, exists := lookUp[*crd](f, "", brought.Name)
		if !exists || !f.lifeOf(live).untouched() {
			continue
		}
		if lacking := lackingFrom(live, brought); lacking != "" {
			f.breach("api-narrowed", "the CRD %s has lost %s, which %s/%s brought", live.Name, lacking, c.Namespace, c.Name)
		}
	}
}

// mayBeReplaced reports whether an approved plan has set out to bring another version of the CSV's package.
func (f *facts) mayBeReplaced(c *csv) bool {
	pkg := f.bundleOf(c).Package
	return slices.ContainsFunc(f.Journal, func(r observe.Revision) bool {
		plan, ok := r.Object.(*installPlan)
		if !ok || plan.Namespace != c.Namespace || !plan.Spec.Approved || r.At.Before(f.lifeOf(c).born()) {
			return false
		}
		return slices.ContainsFunc(plan.Spec.ClusterServiceVersionNames, func(name string) bool {
			return name != c.Name && strings.HasPrefix(name, pkg+".")
		})
	})
}

func lackingFrom(live, brought *crd) string {
	for _, wanted := range brought.Spec.Versions {
		i := slices.IndexFunc(live.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == wanted.Name && v.Served
		})
		switch {
		case !wanted.Served:
		case i < 0:
			return "the version " + wanted.Name
		case wanted.Schema != nil && live.Spec.Versions[i].Schema != nil:
			if field := lackingField(live.Spec.Versions[i].Schema.OpenAPIV3Schema, wanted.Schema.OpenAPIV3Schema); field != "" {
				return "the field " + wanted.Name + field
			}
		}
	}
	return ""
}

func lackingField(live, wanted *apiextensionsv1.JSONSchemaProps) string {
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		inner, has := live.Properties[name]
		if !has && (live.XPreserveUnknownFields == nil || !*live.XPreserveUnknownFields) {
			return "." + name
		}
		if deeper := lackingField(&inner, new(wanted.Properties[name])); has && deeper != "" {
			return "." + name + deeper
		}
	}
	return ""
}
