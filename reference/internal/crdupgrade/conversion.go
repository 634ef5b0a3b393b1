package crdupgrade

import (
	"bytes"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// storageAnnotation marks a CRD that awaits its conversion webhook, and names the version to store from then on.
const storageAnnotation = "olmconform.io/storage-once-converted"

// readOnly refuses the writes that would be stored unconverted.
var readOnly = apiextensionsv1.ValidationRule{
	Rule:    "false",
	Message: "this version can be written once the operator's conversion webhook is ready",
}

// UsesWebhook reports whether a webhook converts between crd's versions.
func UsesWebhook(crd *CRD) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// HasWorkingWebhook is UsesWebhook without the placeholders that scaffolds write, which name a Service and no authority.
func HasWorkingWebhook(crd *CRD) bool {
	if !UsesWebhook(crd) || crd.Spec.Conversion.Webhook == nil || crd.Spec.Conversion.Webhook.ClientConfig == nil {
		return false
	}
	config := crd.Spec.Conversion.Webhook.ClientConfig
	return config.URL != nil || len(bytes.TrimSpace(config.CABundle)) > 0
}

// AwaitConversion makes next safe to serve until its conversion webhook answers. Objects stay readable, are stored in the
// version that current stores, and cannot be written in a new version. current is blank for a CRD that is new.
func AwaitConversion(current, next *CRD) {
	next.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	storage, _ := apihelpers.GetCRDStorageVersion(next)
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, storageAnnotation, storage)
	if old, _ := apihelpers.GetCRDStorageVersion(current); versionOf(next, old) != nil {
		storeIn(next, old)
	}
	for _, version := range next.Spec.Versions {
		old := versionOf(current, version.Name)
		wasWritable := old != nil && old.Served && !slices.ContainsFunc(*rulesOf(*old), isReadOnly)
		if rules := rulesOf(version); !version.Storage && !wasWritable && !slices.ContainsFunc(*rules, isReadOnly) {
			*rules = append(*rules, readOnly)
		}
	}
}

// AwaitsConversion reports whether crd is as AwaitConversion left it.
func AwaitsConversion(crd *CRD) bool {
	_, ok := crd.Annotations[storageAnnotation]
	return ok
}

// StartConversion gives crd its conversion, and takes back what AwaitConversion did.
func StartConversion(crd *CRD, conversion *apiextensionsv1.CustomResourceConversion) {
	crd.Spec.Conversion = conversion
	if !AwaitsConversion(crd) {
		return
	}
	if storage := crd.Annotations[storageAnnotation]; versionOf(crd, storage) != nil {
		storeIn(crd, storage)
	}
	delete(crd.Annotations, storageAnnotation)
	for _, version := range crd.Spec.Versions {
		rules := rulesOf(version)
		*rules = slices.DeleteFunc(*rules, isReadOnly)
	}
}

func storeIn(crd *CRD, version string) {
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Storage = crd.Spec.Versions[i].Name == version
	}
}

func rulesOf(version apiextensionsv1.CustomResourceDefinitionVersion) *apiextensionsv1.ValidationRules {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return &apiextensionsv1.ValidationRules{}
	}
	return &version.Schema.OpenAPIV3Schema.XValidations
}

func isReadOnly(rule apiextensionsv1.ValidationRule) bool {
	return rule.Message == readOnly.Message
}
