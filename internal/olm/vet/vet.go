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
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/content"
)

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

func (f *Findings) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// advisers are the validators whose findings keep nothing from being installed.
var advisers = interfaces.Validators{
	validation.OperatorHubV2Validator, validation.StandardCategoriesValidator, validation.StandardCapabilitiesValidator,
	validation.GoodPracticesValidator,
}

// Bundle adds the verdict of operator-framework/api, and what upstream OLM would refuse, to what was found when the bundle was read.
func Bundle(b *content.Bundle) Findings {
	f := Findings{Faults: Obstacles(b), Warnings: slices.Clone(b.Warnings)}
	if !b.Installable() {
		return f
	}
	if b.CSV.Name != b.Name || b.CSV.Spec.Version.String() != b.Version.String() {
		f.fault("the catalog lists %s, version %s, but the bundle holds %s, version %s", b.Name, b.Version, b.CSV.Name, b.CSV.Spec.Version)
	}
	for _, object := range b.Trailing {
		const lost = "upstream OLM installs only the first object of a file, and would leave out the %s %s"
		f.fault("%v", object.Document.Errorf(lost, object.GetKind(), object.GetName()))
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
	for _, result := range advisers.Validate(typed) {
		warnings = append(warnings, describe(result.Name, slices.Concat(result.Errors, result.Warnings))...)
	}
	// The validators range over maps, and repeat each other.
	f.Faults = append(f.Faults, slices.Compact(slices.Sorted(slices.Values(faults)))...)
	f.Warnings = append(f.Warnings, slices.Compact(slices.Sorted(slices.Values(warnings)))...)
	return f
}

// Catalog returns what is wrong with a source's packages and channels.
func Catalog(source *content.Source) Findings {
	f := Findings{Warnings: slices.Clone(source.Warnings)}
	if source.Fault != nil {
		f.fault("%v", source.Fault)
		return f
	}
	for _, p := range catalog.Sorted(source.Catalog.Packages) {
		for _, channel := range catalog.Sorted(p.Channels) {
			if entry, found := wayBack(channel, source.Bundle(p.Name, channel.Head)); found {
				const back = "channel %q: the skipRange %q of %s covers the head %s, which upstream OLM would take back to that version"
				f.fault(back, channel.Name, entry.SkipRange, entry.Name, channel.Head)
			}
		}
	}
	return f
}

// wayBack returns the newest entry whose range covers the head. A head whose own range does is preferred, and stays.
func wayBack(channel *catalog.Channel, head *content.Bundle) (back catalog.ChannelEntry, found bool) {
	for _, entry := range channel.Entries {
		if !head.IsInRangeOf(entry) {
			continue
		}
		if entry.Name == head.Name {
			return entry, false
		}
		back, found = entry, true
	}
	return back, found
}

// describe words the validators' findings, joining those that differ only in the API they are about.
func describe(objectName string, problems []validationerrors.Error) []string {
	var texts []string
	subjects := map[string][]string{}
	for _, problem := range problems {
		text, _, _ := strings.Cut(problem.Detail, ". It is recommended")
		text = strings.TrimPrefix(text, "("+objectName+") ")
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
