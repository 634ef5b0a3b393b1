// Package vet finds what is wrong with a bundle or an upgrade, as far as can be told without a cluster.
package vet

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	validationerrors "github.com/operator-framework/api/pkg/validation/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/internal/olm/content"
)

// anyVersion stands for the kinds of add-ons, and for a CSV: OLM goes by its kind alone, and many a
// published one has a wrong apiVersion.
const anyVersion, rbacV1 = "", "rbac.authorization.k8s.io/v1"

// upstreamKinds are the kinds that upstream OLM installs from a bundle, with the version that Kubernetes serves.
var upstreamKinds = map[string]string{
	"ClusterServiceVersion": anyVersion, "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	"ClusterRole": rbacV1, "ClusterRoleBinding": rbacV1, "Role": rbacV1, "RoleBinding": rbacV1,
	"ServiceAccount": "v1", "Service": "v1", "Secret": "v1", "ConfigMap": "v1",
	"NetworkPolicy": "networking.k8s.io/v1", "PodDisruptionBudget": "policy/v1", "PriorityClass": "scheduling.k8s.io/v1",
	"PrometheusRule": anyVersion, "ServiceMonitor": anyVersion, "PodMonitor": anyVersion, "VerticalPodAutoscaler": anyVersion,
	"ConsoleYAMLSample": anyVersion, "ConsoleQuickStart": anyVersion, "ConsoleCLIDownload": anyVersion,
	"ConsoleLink": anyVersion, "ConsolePlugin": anyVersion,
}

// Findings are faults, which fail a check, and warnings, which do not.
type Findings struct {
	Faults, Warnings []string
}

// Err returns the faults as one error, or nil.
func (f Findings) Err() error {
	if len(f.Faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(f.Faults, "\n"))
}

func (f *Findings) fault(format string, args ...any) {
	f.Faults = append(f.Faults, fmt.Sprintf(format, args...))
}

// Bundle adds the verdict of operator-framework/api to what was found when the bundle was read.
func Bundle(b *content.Bundle) Findings {
	f := Findings{Faults: slices.Clone(b.Faults), Warnings: slices.Clone(b.Warnings)}
	if !b.Installable() {
		return f
	}
	if b.CSV.Name != b.Name || b.CSV.Spec.Version.String() != b.Version.String() {
		f.fault("the catalog lists %s, version %s, but the bundle holds %s, version %s", b.Name, b.Version, b.CSV.Name, b.CSV.Spec.Version)
	}
	if len(kubevalidation.IsDNS1123Label(b.Package)) > 0 {
		f.fault("opm refuses the package name %q: it must be a DNS label of lower-case letters, digits and dashes", b.Package)
	}
	for _, object := range b.Objects {
		switch apiVersion, known := upstreamKinds[object.GetKind()]; {
		case !known:
			f.fault("%v", object.Document.Errorf("a bundle may not hold a %s", object.GetKind()))
		case apiVersion != anyVersion && object.GetAPIVersion() != apiVersion:
			f.fault("it holds a %s of %q, which this version of Kubernetes does not serve", object.GetKind(), object.GetAPIVersion())
		}
	}
	typed, err := forValidators(b)
	if err != nil {
		f.fault("%v", err)
		return f
	}
	// The CRD validator holds a v1beta1 CRD to the rules of v1, which none can meet.
	objects := slices.DeleteFunc(typed.ObjectsToValidate(), func(object any) bool {
		_, old := object.(*apiextensionsv1beta1.CustomResourceDefinition)
		return old
	})
	var faults, warnings []string
	for _, result := range validation.DefaultBundleValidators.Validate(objects...) {
		faults = append(faults, describe(result.Name, result.Errors)...)
		warnings = append(warnings, describe(result.Name, result.Warnings)...)
	}
	// The validators range over maps.
	f.Faults = append(f.Faults, slices.Sorted(slices.Values(faults))...)
	f.Warnings = append(f.Warnings, slices.Sorted(slices.Values(warnings))...)
	f.Faults = slices.Compact(f.Faults)
	return f
}

// describe words the validators' findings, joining those that differ only in the API they are about.
func describe(objectName string, problems []validationerrors.Error) []string {
	var texts []string
	subjects := map[string][]string{}
	for _, problem := range problems {
		text, _, _ := strings.Cut(problem.Detail, ". It is recommended")
		switch {
		case problem.Type == validationerrors.ErrorInvalidOperation || problem.Type == validationerrors.ErrorInvalidParse:
			subjects[text] = append(subjects[text], strings.Replace(fmt.Sprint(problem.BadValue), ", Kind=", " ", 1))
			continue
		case problem.Field != "" && strings.HasPrefix(text, problem.Field):
			text = objectName + ": " + text
		case problem.Field != "":
			text = problem.Field + ": " + text
		}
		texts = append(texts, text)
	}
	for text, about := range subjects {
		slices.Sort(about)
		texts = append(texts, text+": "+strings.Join(about, ", "))
	}
	return texts
}

func forValidators(b *content.Bundle) (*manifests.Bundle, error) {
	typed := &manifests.Bundle{Name: b.Name, Package: b.Package, CSV: b.CSV.DeepCopy()}
	var errs []error
	for _, object := range b.Objects {
		typed.Objects = append(typed.Objects, object.DeepCopy())
		typed.Size += int64(len(object.Document.JSON))
		typed.CompressedSize += gzippedSize(object.Document.JSON)
		switch object.GroupVersionKind() {
		case apiextensionsv1.SchemeGroupVersion.WithKind(content.KindCRD):
			crd := new(apiextensionsv1.CustomResourceDefinition)
			typed.V1CRDs, errs = append(typed.V1CRDs, crd), append(errs, object.Document.Decode(crd))
		case apiextensionsv1beta1.SchemeGroupVersion.WithKind(content.KindCRD):
			crd := new(apiextensionsv1beta1.CustomResourceDefinition)
			typed.V1beta1CRDs, errs = append(typed.V1beta1CRDs, crd), append(errs, object.Document.Decode(crd))
		}
	}
	return typed, errors.Join(errs...)
}

func gzippedSize(data []byte) int64 {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(data) // A buffer takes everything.
	_ = writer.Close()
	return int64(zipped.Len())
}
