package vet

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// Upgrade finds what keeps upstream OLM from making an upgrade, and what the upgrade does to objects like the earlier
// version's examples. The reference is more forgiving, so its pass alone would mislead an author.
func Upgrade(from, to *content.Bundle) Findings {
	f := Findings{Faults: immutableChanges(from, to), Warnings: UpgradeRisks(from, to)}
	if !changesCRDs(from, to) {
		return f
	}
	for _, e := range AdmittedExamples(from) {
		if next := CRDFor(to, e.GroupVersionKind().GroupKind()); next != nil {
			f.carryOver(e, next, from, to)
		}
	}
	return f
}

// changesCRDs spares most upgrades the work on schemas. Upstream also validates objects at the versions that they are not stored in.
func changesCRDs(from, to *content.Bundle) bool {
	return slices.ContainsFunc(to.OfKind(content.KindCRD), func(next content.Object) bool {
		isSame := func(old content.Object) bool { return reflect.DeepEqual(old.Object["spec"], next.Object["spec"]) }
		versions, _, _ := unstructured.NestedFieldNoCopy(next.Object, "spec", "versions")
		list, _ := versions.([]any)
		return len(list) > 1 || !slices.ContainsFunc(from.OfKind(content.KindCRD), isSame)
	})
}

// UpgradeRisks returns what may go wrong for some users, though the upgrade works for most.
func UpgradeRisks(from, to *content.Bundle) []string {
	var f Findings
	for _, mode := range from.InstallModes() {
		if !slices.Contains(to.InstallModes(), mode) {
			f.warn("%s installed in %s mode cannot upgrade to %s, which does not support that mode", from.Name, mode, to.Name)
		}
	}
	// Of the versions that a CSV lists for a CRD, OLM requires only the last.
	for _, owned := range from.CSV.GetAllCRDDescriptions() {
		_, group, _ := strings.Cut(owned.Name, ".")
		next := CRDFor(to, schema.GroupKind{Group: group, Kind: owned.Kind})
		if next != nil && !apihelpers.HasServedCRDVersion(next, owned.Version) {
			const race = "upstream OLM may not get from %s to %s (gh-3388): the CRD %s stops serving %s, which the old CSV owns"
			f.warn(race, from.Name, to.Name, next.Name, owned.Version)
		}
	}
	return f.Warnings
}

// carryOver judges what the next CRD makes of an example that was created under the old one.
func (f *Findings) carryOver(e Example, next *apiextensionsv1.CustomResourceDefinition, from, to *content.Bundle) {
	own, stored := e.GroupVersionKind().Version, e.schema.stored(e.Unstructured)
	mutated := mayMutate(from, e.CRD) || mayMutate(to, next)
	if after := schemaOf(next, own); after != nil {
		if err := after.admit(e.Unstructured); err != nil {
			f.faultUnless(mutated, "the CRD %s no longer admits %s of %s: %v", next.Name, e, from.Name, err)
			return
		}
		// A default that the example never set is nobody's data.
		given, _ := e.schema.prune(e.Unstructured)
		delete(given.Object, "status")
		if _, lost := after.prune(given); lost != nil {
			f.fault("the CRD %s drops what %s of %s has in %s", next.Name, e, from.Name, strings.Join(lost, ", "))
		}
	}
	if declaresConversion(next) {
		return // Upstream trusts the webhook.
	}
	// Upstream reads the objects at each version that both CRDs serve, and validates them without the new defaults.
	for _, version := range e.CRD.Spec.Versions {
		before, after := schemaOf(e.CRD, version.Name), schemaOf(next, version.Name)
		if before == nil || after == nil || version.Name != own && HasConversionWebhook(from, e.CRD) {
			continue
		}
		read, _ := before.prune(stored)
		if err := after.validate(read); err != nil {
			const refusal = "upstream OLM fails the plan if %s of %s exists: at %s of the CRD %s, updated validation is too restrictive: %v"
			f.faultUnless(mayMutate(from, e.CRD), refusal, e, from.Name, version.Name, next.Name, err)
		}
	}
}
