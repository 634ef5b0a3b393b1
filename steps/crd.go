package steps

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var crdSentences = topic{"CRDs and their objects", []sentence{
	{"the CRD for {name} is created by hand", `the CRD for "Widget" is created by hand`, "", (*scene).createCRD},
	{"a {name} of size {number}[ with the field {name}] is stored[ in {name}]", `a "Widget" of size 300 is stored`,
		"Creates an object in the CRD's storage version.", (*scene).store},
	{"the stored {name} can be read at version {word}[ with the field {name}]", `the stored "Widget" can be read at version v1`, "",
		(*scene).readStored},
	{"a {name} (cannot|can) be written at version {word}", `a "Widget" can be written at version v2`,
		"Sends a dry-run request, which the API server refuses as invalid or takes.", (*scene).writable},
	{"{object} is (not converted|converted by the Service)[ {name}][ (without a lapse)]",
		`the CRD for "Widget" is converted by the Service "lantern-service"`,
		"By a webhook with a caBundle. `without a lapse` covers every revision since the first that was.", (*scene).converted},
}}

type crd = apiextensionsv1.CustomResourceDefinition

const storedName = "sample"

func (s *scene) createCRD(ctx context.Context, kind string) error {
	api := s.api(kind)
	if err := s.Create(ctx, fixtures.NewCRD(api)); err != nil {
		return err
	}
	return s.AwaitCluster(ctx, s.hasCondition(crdFor(api.Kind), "Established=True", ""))
}

// customResources avoids the shared client, whose discovery of new APIs would cost every scenario.
func (s *scene) customResources(kind, version, alias string) (dynamic.ResourceInterface, error) {
	c, err := dynamic.NewForConfig(s.Bed.Cluster.RESTConfig())
	if err != nil {
		return nil, err
	}
	return c.Resource(fixtures.Resource(s.api(kind + "/" + version))).Namespace(s.NamespaceName(alias)), nil
}

func (s *scene) store(ctx context.Context, kind string, size int, field, alias string) error {
	definition, err := fetch[*crd](ctx, s, crdFor(kind))
	if err != nil {
		return err
	}
	if _, err := s.OwnNamespace(ctx, alias); err != nil {
		return err
	}
	versions := definition.Spec.Versions
	version := versions[slices.IndexFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })].Name
	objects, err := s.customResources(kind, version, alias)
	if err != nil {
		return err
	}
	spec := map[string]any{"size": int64(size)}
	if field != "" {
		spec[field] = "set"
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(s.api(kind + "/" + version))
	object.SetName(storedName)
	s.Label(object)
	return s.Poll(ctx, func(ctx context.Context) error {
		return client.IgnoreAlreadyExists(s.Record(observe.Created, object, func() error {
			created, err := objects.Create(ctx, object, metav1.CreateOptions{})
			if err == nil {
				*object = *created
			}
			return err
		}))
	})
}

func (s *scene) readStored(kind, version, field string) world.Probe {
	return func(ctx context.Context) error {
		objects, err := s.customResources(kind, version, "")
		if err != nil {
			return err
		}
		object, err := objects.Get(ctx, storedName, metav1.GetOptions{})
		if err != nil || field == "" {
			return err
		}
		if _, has, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", field); !has {
			return mismatch(fmt.Sprintf("the stored %s to have the field %s", kind, field), "the spec %v", object.Object["spec"])
		}
		return nil
	}
}

func (s *scene) writable(kind, can, version string) world.Probe {
	return func(ctx context.Context) error {
		objects, err := s.customResources(kind, version, "")
		if err != nil {
			return err
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(s.api(kind + "/" + version))
		object.SetName("trial")
		_, err = objects.Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if can == "can" && err == nil || can == "cannot" && apierrors.IsInvalid(err) {
			return nil
		}
		return mismatch(fmt.Sprintf("that a %s %s be written at version %s", kind, can, version), "the answer: %v", err)
	}
}

// converter is the Service that converts a CRD's objects, or what else does.
func (s *scene) converter(definition *crd) string {
	conversion := definition.Spec.Conversion
	switch {
	case conversion == nil || conversion.Strategy == apiextensionsv1.NoneConverter:
		return none
	case conversion.Webhook == nil || conversion.Webhook.ClientConfig == nil || conversion.Webhook.ClientConfig.Service == nil:
		return "a webhook without a Service"
	}
	target := conversion.Webhook.ClientConfig
	if target.Service.Namespace != s.NamespaceName("") || len(target.CABundle) == 0 {
		return fmt.Sprintf("%s/%s with a caBundle of %d bytes", target.Service.Namespace, target.Service.Name, len(target.CABundle))
	}
	return s.Plain(target.Service.Name)
}

func (s *scene) converted(ref objectRef, how, service, unbroken string) world.Check {
	if how == "not converted" {
		service = none
	}
	wanted := "to be converted by: " + service
	now := each(s, ref, wanted, func(_ observe.View, definition *crd) string {
		if converter := s.converter(definition); converter != service {
			return "converted by: " + converter
		}
		return ""
	})
	if unbroken == "" {
		return now
	}
	return all(now, func(view observe.View) error {
		always, begun := ref.text+" "+wanted+", without a lapse", false
		for _, revision := range s.history(view, ref) {
			converter := s.converter(revision.(*crd))
			if begun && converter != service {
				return irreparable(always, "in generation %d it was converted by: %s", revision.GetGeneration(), converter)
			}
			begun = begun || converter == service
		}
		return nil
	})
}
