package vet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// Example is one of a CSV's alm-examples, of a kind that its bundle defines.
type Example struct {
	*unstructured.Unstructured
	CRD    *apiextensionsv1.CustomResourceDefinition
	schema *versionSchema
}

func (e Example) String() string { return fmt.Sprintf("the example %s %q", e.GetKind(), e.GetName()) }

// HasExamples reports whether the bundle's CSV has any examples that can be read.
func HasExamples(b *content.Bundle) bool { return len(exampleObjects(b)) > 0 }

func exampleObjects(b *content.Bundle) (objects []map[string]any) {
	text := cmp.Or(b.CSV.Annotations["alm-examples"], b.CSV.Annotations["olm.examples"])
	if json.Unmarshal([]byte(text), &objects) != nil {
		return nil // The CSV's validator says why.
	}
	return objects
}

// CRDFor returns the bundle's v1 CRD for a kind, or nil.
func CRDFor(b *content.Bundle, kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, object := range b.OfKind(content.KindCRD) {
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		name, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
		if group != kind.Group || name != kind.Kind || object.GetAPIVersion() != apiextensionsv1.SchemeGroupVersion.String() {
			continue
		}
		if crd := new(apiextensionsv1.CustomResourceDefinition); object.Document.Decode(crd) == nil {
			return crd
		}
	}
	return nil
}

// examplesOf gives each example plain metadata and a usable name, as the person who creates it would.
func examplesOf(b *content.Bundle) []Example {
	var examples []Example
	for _, fields := range exampleObjects(b) {
		e := Example{Unstructured: &unstructured.Unstructured{Object: fields}}
		if e.CRD = CRDFor(b, e.GroupVersionKind().GroupKind()); e.CRD == nil {
			continue
		}
		name := e.GetName()
		if len(kubevalidation.IsDNS1123Subdomain(name)) > 0 {
			name = "example"
		}
		e.Object["metadata"] = map[string]any{"name": name}
		e.schema = schemaOf(e.CRD, e.GroupVersionKind().Version)
		examples = append(examples, e)
	}
	return examples
}

// AdmittedExamples returns the examples that their CRD admits.
func AdmittedExamples(b *content.Bundle) []Example {
	return slices.DeleteFunc(examplesOf(b), func(e Example) bool { return e.schema == nil || e.schema.admit(e.Unstructured) != nil })
}

// Examples finds the examples that their own CRD refuses.
func Examples(b *content.Bundle) Findings {
	var f Findings
	for _, e := range examplesOf(b) {
		if version := e.GroupVersionKind().Version; !apihelpers.HasServedCRDVersion(e.CRD, version) {
			f.fault("%s is of the version %s, which its CRD does not serve", e, version)
		}
		if e.schema == nil {
			continue
		}
		if err := e.schema.admit(e.Unstructured); err != nil {
			f.faultUnless(mayMutate(b, e.CRD), "the CRD %s refuses %s: %v", e.CRD.Name, e, err)
		}
		if _, unknown := e.schema.prune(e.Unstructured); unknown != nil {
			f.warn("%s has fields that its CRD lacks, so kubectl refuses it: %s", e, strings.Join(unknown, ", "))
		}
	}
	return f
}

// faultUnless only warns if a mutating webhook, which does not run here, might put the matter right.
func (f *Findings) faultUnless(mutated bool, format string, args ...any) {
	if mutated {
		f.warn(format+" (unless the operator's mutating webhook mends that)", args...)
	} else {
		f.fault(format, args...)
	}
}

func mayMutate(b *content.Bundle, crd *apiextensionsv1.CustomResourceDefinition) bool {
	covers := func(rule admissionv1.RuleWithOperations) bool {
		return slices.Contains(rule.APIGroups, crd.Spec.Group) &&
			(slices.Contains(rule.Resources, crd.Spec.Names.Plural) || slices.Contains(rule.Resources, "*"))
	}
	return slices.ContainsFunc(b.CSV.Spec.WebhookDefinitions, func(webhook v1alpha1.WebhookDescription) bool {
		return webhook.Type == v1alpha1.MutatingAdmissionWebhook && slices.ContainsFunc(webhook.Rules, covers)
	})
}

// HasConversionWebhook reports whether the bundle has a CRD's objects converted by a webhook.
func HasConversionWebhook(b *content.Bundle, crd *apiextensionsv1.CustomResourceDefinition) bool {
	return declaresConversion(crd) || slices.ContainsFunc(b.CSV.Spec.WebhookDefinitions, func(webhook v1alpha1.WebhookDescription) bool {
		return slices.Contains(webhook.ConversionCRDs, crd.Name)
	})
}

func declaresConversion(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}
