package steps

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/constraints"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/fixtures/fixtureoperator"
	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// draft is a bundle while its traits are applied.
type draft struct {
	*fixtures.Bundle
	// name is its ServiceAccount: by default, the package as the scenario calls it.
	name   string
	unique namer
	// unpublished keeps the bundle's image out of the registry.
	unpublished bool
}

type deploymentSpec = v1alpha1.StrategyDeploymentSpec

var bundleTraits = dictionary[*draft]{
	{"package", "lantern", "needed in a catalog", func(*draft, string) error { return nil }},
	{"version", "1.0.0", "needed in a catalog", func(*draft, string) error { return nil }},
	{"channels", "stable, fast", "stable by default", func(d *draft, value string) error {
		if d.Channels = splitList(value); len(d.Channels) == 0 {
			return errors.New("a bundle needs a channel")
		}
		return nil
	}},
	{"default channel", "stable", "of the package; by default its first", always(func(d *draft, value string) {
		d.DefaultChannel = value
	})},
	{"replaces", "0.9.0", "or a version of another package: lamp 0.9.0", always(func(d *draft, value string) {
		d.CSV.Spec.Replaces = fixtures.CSVName(d.Package, value)
		if pkg, version, isOther := strings.Cut(value, " "); isOther {
			d.CSV.Spec.Replaces = fixtures.CSVName(d.unique(pkg), version)
		}
	})},
	{"skips", "0.8.0, 0.9.0", "", eachItem(always(func(d *draft, item string) {
		d.CSV.Spec.Skips = append(d.CSV.Spec.Skips, fixtures.CSVName(d.Package, item))
	}))},
	{"skip range", ">=0.5.0 <1.0.0", "", always(func(d *draft, value string) {
		metav1.SetMetaDataAnnotation(&d.CSV.ObjectMeta, v1alpha1.SkipRangeAnnotationKey, value)
	})},
	{"deprecated", "channel", "package, channel or bundle", eachItem(func(d *draft, item string) error {
		d.Deprecated = append(d.Deprecated, item)
		return oneOf(item, "package", "channel", "bundle")
	})},
	{"withdrawn", "yes", "the property olm.deprecated", func(d *draft, value string) error {
		d.AddProperty("olm.deprecated", struct{}{})
		return oneOf(value, "yes")
	}},
	{"keywords", "light, oil", "", always(func(d *draft, value string) { d.CSV.Spec.Keywords = splitList(value) })},
	{"provider", "Lamps", "", always(func(d *draft, value string) { d.CSV.Spec.Provider.Name = value })},
	{"icon", "flame", "the icon's bytes", always(func(d *draft, value string) {
		d.CSV.Spec.Icon = []v1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString([]byte(value)), MediaType: iconMediaType}}
	})},

	{"provides", "Widget, Gadget/v2", "owned APIs, with their CRDs; v1 by default", eachItem(always(func(d *draft, item string) {
		d.Provide(d.unique.api(item))
	}))},
	{"crd versions", "v1alpha1 not served, v1", "of each provided CRD; the last is stored", always(setCRDVersions)},
	{"size type", "string", "of the CRDs' one field; integer by default. Also: string in v1", always(func(d *draft, value string) {
		sizeType, version, _ := strings.Cut(value, " in ")
		d.eachCRDVersion(func(v *apiextensionsv1.CustomResourceDefinitionVersion) {
			if version == "" || version == v.Name {
				v.Schema = fixtures.NewCRDVersion(v.Name, sizeType).Schema
			}
		})
	})},
	{"crd fields", "colour", "more fields of the CRDs, beside the size", eachItem(always(func(d *draft, field string) {
		d.eachCRDVersion(func(v *apiextensionsv1.CustomResourceDefinitionVersion) {
			v.Schema.OpenAPIV3Schema.Properties["spec"].Properties[field] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		})
	}))},
	{"crd size", "600k", "pads each version's schema", padCRDs},
	{"crd conversion", "Webhook", "the strategy in the shipped CRDs", shipConversion},
	{"requires", "Widget", "APIs", eachItem(always(func(d *draft, item string) { d.Require(d.unique.api(item)) }))},
	{"depends on", "lib >=1.0.0 <2.0.0", "packages", eachItem(func(d *draft, item string) error {
		name, versions, _ := strings.Cut(item, " ")
		d.AddProperty(catalog.PropertyPackageRequired, catalog.PackageRange{PackageName: d.unique(name), VersionRange: versions})
		_, err := semver.ParseRange(versions)
		return err
	})},
	{"label", "logging", "olm.label", eachItem(labelProperty("olm.label"))},
	{"requires label", "logging", "olm.label.required", eachItem(labelProperty("olm.label.required"))},
	{"property", "certified", "types of property, for a constraint to ask for", eachItem(always(func(d *draft, item string) {
		d.AddProperty(d.unique(item), true)
	}))},
	{"constraint", "all(package lib <2.0.0, not(api Gadget))", "olm.constraint: api, package, property (by CEL), all, any, not",
		func(d *draft, value string) error {
			constraint, err := parseConstraint(d.unique, value)
			d.AddProperty(constraints.OLMConstraintType, constraint)
			return err
		}},
	{"min kube version", "1.30.0", "", always(func(d *draft, value string) { d.CSV.Spec.MinKubeVersion = value })},
	{"native api", "Widget", "", always(func(d *draft, value string) {
		d.CSV.Spec.NativeAPIs = []metav1.GroupVersionKind{metav1.GroupVersionKind(d.unique.api(value))}
	})},
	{"install modes", "OwnNamespace", "all four by default", setInstallModes},

	{"deployments", "one, two", "by default one, named after the package", func(d *draft, value string) error {
		if len(splitList(value)) == 0 {
			return errors.New("a CSV needs a Deployment")
		}
		d.SetDeployments(splitList(value)...)
		return nil
	}},
	{"containers", "2", "in each Deployment", counted(func(d *draft, n int32) { d.SetContainers(int(n)) })},
	{"replicas", "2", "of which one may be unavailable", counted(func(d *draft, n int32) {
		d.EachDeployment(func(s *deploymentSpec) {
			s.Spec.Replicas = &n
			s.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1))}
		})
	})},
	{"progress deadline", "2", "in seconds", counted(func(d *draft, n int32) {
		d.EachDeployment(func(s *deploymentSpec) { s.Spec.ProgressDeadlineSeconds = &n })
	})},
	{"selector", "blue", "the pods' label app; by default the Deployment's name", always(func(d *draft, value string) {
		d.EachDeployment(func(s *deploymentSpec) {
			s.Spec.Selector.MatchLabels["app"], s.Spec.Template.Labels["app"] = value, value
		})
	})},
	{"deployment labels", "tier=core", "", always(func(d *draft, value string) {
		d.EachDeployment(func(s *deploymentSpec) { s.Label = pairs(value) })
	})},
	{"readiness gate", "yes", "keeps the pods unready until they are released", func(d *draft, value string) error {
		d.EachDeployment(func(s *deploymentSpec) {
			s.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: readinessGate}}
		})
		return oneOf(value, "yes")
	}},
	{"account", "default", "the ServiceAccount of the permissions", always(func(d *draft, value string) { d.name = value })},
	{"permissions", "get configmaps, list deployments.apps", "of a ServiceAccount named after the package",
		func(d *draft, value string) error {
			return d.permit(&d.Strategy().Permissions, value)
		}},
	{"cluster permissions", "list nodes", "", func(d *draft, value string) error {
		return d.permit(&d.Strategy().ClusterPermissions, value)
	}},
	{"more accounts", "helper", "ServiceAccounts that get the same permissions and cluster permissions", eachItem(always(addAccount))},

	{"webhooks", "validating, mutating, conversion", "served by the first Deployment", eachItem(addWebhook)},
	{"webhook port", "8443", "443 by default", counted(func(d *draft, n int32) {
		for i := range d.CSV.Spec.WebhookDefinitions {
			d.CSV.Spec.WebhookDefinitions[i].ContainerPort = n
		}
	})},
	{"webhook rules", "secrets", "resource.group; configmaps by default", always(setWebhookRules)},
	{"api service", "Probe", "an owned API service in the group probes.test", always(func(d *draft, kind string) {
		d.CSV.Spec.APIServiceDefinitions.Owned = []v1alpha1.APIServiceDescription{d.apiService(kind)}
	})},
	{"api service versions", "v1, v2", "of the owned API service, each an APIService of its own", always(func(d *draft, value string) {
		described := d.CSV.Spec.APIServiceDefinitions.Owned
		d.CSV.Spec.APIServiceDefinitions.Owned = nil
		for _, api := range described {
			for _, api.Version = range splitList(value) {
				d.CSV.Spec.APIServiceDefinitions.Owned = append(d.CSV.Spec.APIServiceDefinitions.Owned, api)
			}
		}
	})},
	{"api service beside", "Widget", "makes the API service version v9 of that API's group", always(func(d *draft, kind string) {
		for i := range d.CSV.Spec.APIServiceDefinitions.Owned {
			api := &d.CSV.Spec.APIServiceDefinitions.Owned[i]
			api.Group, api.Version = d.unique.api(kind).Group, "v9"
		}
	})},
	{"requires api service", "Probe", "", always(func(d *draft, kind string) {
		d.CSV.Spec.APIServiceDefinitions.Required = []v1alpha1.APIServiceDescription{d.apiService(kind)}
	})},
	{"ships", "ConfigMap settings, Service metrics", "other manifests, by kind and name; a Token is its namesake account's Secret, " +
		"and a Certificate is a Secret that the API server warns of",
		eachItem(ship)},
	{"extras", "yes", "gives what it ships the label `extra`, data the key `extra`, and a PriorityClass a description", addExtras},
	{"flaw", "missing image", flaws, addFlaw},
}

// buildBundle makes the bundle that a row of traits describes.
func buildBundle(traits settings, unique namer, operatorImage string) (*draft, error) {
	if err := traits.only(append(bundleTraits.names(), podSettings.names()...)...); err != nil {
		return nil, err
	}
	name := traits["package"]
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return nil, fmt.Errorf("package %q: %s", name, problems[0])
	}
	version, err := semver.Parse(traits["version"])
	if err != nil {
		return nil, fmt.Errorf("version %q: %w", traits["version"], err)
	}
	d := &draft{Bundle: fixtures.NewBundle(unique(name), version, operatorImage), name: name, unique: unique}
	var pod config
	if err := cmp.Or(bundleTraits.apply(d, traits), podSettings.apply(&pod, traits)); err != nil {
		return nil, err
	}
	d.EachDeployment(func(s *deploymentSpec) { addSettings(&s.Spec.Template, pod) })
	return d, nil
}

const maxCount = 65535

func counted(set func(*draft, int32)) func(*draft, string) error {
	return func(d *draft, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 || n > maxCount {
			return fmt.Errorf("it must be a whole number from 1 to %d", maxCount)
		}
		set(d, int32(n))
		return nil
	}
}

func labelProperty(propertyType string) func(*draft, string) error {
	return always(func(d *draft, label string) { d.AddProperty(propertyType, map[string]string{"label": d.unique(label)}) })
}

func setInstallModes(d *draft, value string) error {
	var modes []v1alpha1.InstallModeType
	for _, item := range splitList(value) {
		if modes = append(modes, v1alpha1.InstallModeType(item)); !slices.Contains(fixtures.InstallModes, v1alpha1.InstallModeType(item)) {
			return fmt.Errorf("the install modes are %v", fixtures.InstallModes)
		}
	}
	d.SetInstallModes(modes...)
	return nil
}

func (d *draft) permit(permissions *[]v1alpha1.StrategyDeploymentPermissions, value string) error {
	rules, err := parseRules(value)
	*permissions = []v1alpha1.StrategyDeploymentPermissions{{ServiceAccountName: d.name, Rules: rules}}
	d.EachDeployment(func(s *deploymentSpec) { s.Spec.Template.Spec.ServiceAccountName = d.name })
	return err
}

func addAccount(d *draft, name string) {
	for _, permissions := range []*[]v1alpha1.StrategyDeploymentPermissions{&d.Strategy().Permissions, &d.Strategy().ClusterPermissions} {
		if len(*permissions) > 0 {
			*permissions = append(*permissions, v1alpha1.StrategyDeploymentPermissions{ServiceAccountName: name, Rules: (*permissions)[0].Rules})
		}
	}
}

func (d *draft) eachCRDVersion(change func(*apiextensionsv1.CustomResourceDefinitionVersion)) {
	for _, crd := range d.CRDs {
		for i := range crd.Spec.Versions {
			change(&crd.Spec.Versions[i])
		}
	}
}

func setCRDVersions(d *draft, value string) {
	listed := splitList(value)
	for _, crd := range d.CRDs {
		crd.Spec.Versions = nil
		for i, item := range listed {
			name, withdrawn := strings.CutSuffix(item, " not served")
			version := fixtures.NewCRDVersion(name, "integer")
			version.Served, version.Storage = !withdrawn, i == len(listed)-1
			crd.Spec.Versions = append(crd.Spec.Versions, version)
		}
	}
}

func padCRDs(d *draft, value string) error {
	size, err := resource.ParseQuantity(value)
	if err != nil || size.Sign() < 0 || size.Cmp(resource.MustParse("4Mi")) > 0 {
		return errors.New("it must be a size of at most 4Mi")
	}
	const filler = "A long description. "
	d.eachCRDVersion(func(v *apiextensionsv1.CustomResourceDefinitionVersion) {
		v.Schema.OpenAPIV3Schema.Description = strings.Repeat(filler, int(size.Value())/len(filler))
	})
	return nil
}

// shipConversion writes what generated bundles have: a Service that OLM is to replace with its own.
func shipConversion(d *draft, value string) error {
	for _, crd := range d.CRDs {
		service := &apiextensionsv1.ServiceReference{Namespace: d.unique("system"), Name: "webhook-service", Path: new("/convert")}
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: service},
			},
		}
	}
	return oneOf(value, string(apiextensionsv1.WebhookConverter))
}

func (d *draft) apiService(kind string) v1alpha1.APIServiceDescription {
	return v1alpha1.APIServiceDescription{
		Name: strings.ToLower(kind) + "s", Group: d.unique("probes") + ".test", Version: "v1", Kind: kind,
		DeploymentName: d.Strategy().DeploymentSpecs[0].Name, ContainerPort: fixtureoperator.WebhookPort,
	}
}

const flaws = "missing image, no apiVersion, unreadable CSV, object in metadata, invalid Service, silent API service port"

func addFlaw(d *draft, flaw string) error {
	switch flaw {
	case "missing image":
		d.unpublished = true
	case "no apiVersion":
		d.CSV.APIVersion = ""
	case "unreadable CSV":
		// A year of five digits can be written, but not read.
		d.CSV.CreationTimestamp = metav1.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	case "object in metadata":
		d.Metadata = append(d.Metadata, &corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: "stowaway"},
		})
	case "invalid Service":
		for _, object := range d.Objects {
			if service, ok := object.(*corev1.Service); ok {
				service.Spec.Ports = nil
			}
		}
	case "silent API service port":
		for i := range d.CSV.Spec.APIServiceDefinitions.Owned {
			d.CSV.Spec.APIServiceDefinitions.Owned[i].ContainerPort++
		}
	default:
		return errors.New("the flaws are: " + flaws)
	}
	return nil
}
