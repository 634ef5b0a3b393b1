package resolver

import (
	"context"
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"k8s.io/apimachinery/pkg/types"
)

func resolve(t interface{ Context() context.Context }, p Problem) ([]Install, error) {
	return Resolve(p, t.Context().Err)
}

type option func(*registryapi.Bundle)

// entry returns the bundle "<package>.v<major>" of channel stable, which replaces the major before it.
func entry(pkg string, major int, options ...option) *registryapi.Bundle {
	b := &registryapi.Bundle{
		PackageName: pkg, ChannelName: "stable", Version: fmt.Sprintf("%d.0.0", major),
		CsvName: fmt.Sprintf("%s.v%d", pkg, major), Replaces: fmt.Sprintf("%s.v%d", pkg, major-1),
	}
	for _, apply := range options {
		apply(b)
	}
	return b
}

func in(channel string) option    { return func(b *registryapi.Bundle) { b.ChannelName = channel } }
func replaces(csv string) option  { return func(b *registryapi.Bundle) { b.Replaces = csv } }
func skips(csv ...string) option  { return func(b *registryapi.Bundle) { b.Skips = csv } }
func skipRange(r string) option   { return func(b *registryapi.Bundle) { b.SkipRange = r } }
func provides(kind string) option { return with(typeAPI, gvk(kind)) }
func requires(kind string) option { return with(typeRequiredAPI, gvk(kind)) }
func constraint(c string) option  { return with("olm.constraint", c) }

func requiresPackage(pkg, versions string) option {
	return with(typeRequiredPackage, fmt.Sprintf(`{"packageName":%q,"versionRange":%q}`, pkg, versions))
}

func with(propertyType, value string) option {
	return func(b *registryapi.Bundle) {
		b.Properties = append(b.Properties, &registryapi.Property{Type: propertyType, Value: value})
	}
}

func dependency(dependencyType, value string) option {
	return func(b *registryapi.Bundle) {
		b.Dependencies = append(b.Dependencies, &registryapi.Dependency{Type: dependencyType, Value: value})
	}
}

func gvk(kind string) string {
	return fmt.Sprintf(`{"group":"example.com","version":"v1","kind":%q}`, kind)
}

// source returns the catalog "[namespace/]name", whose default channels are all stable.
func source(name string, priority int, entries ...*registryapi.Bundle) Source {
	packages, bundles := map[string]*registryapi.Package{}, map[string][]*registryapi.Bundle{}
	for _, b := range entries {
		packages[b.PackageName] = &registryapi.Package{DefaultChannelName: "stable"}
		bundles[b.PackageName] = append(bundles[b.PackageName], b)
	}
	key := types.NamespacedName{Namespace: "ns", Name: name}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		key = types.NamespacedName{Namespace: namespace, Name: name}
	}
	return Source{Key: key, Priority: priority, Catalog: NewCatalog(packages, bundles)}
}

func home(entries ...*registryapi.Bundle) []Source {
	return []Source{source("home", 0, entries...)}
}

// subscribe fills in what most Subscriptions of these tests share.
func subscribe(subs ...Subscription) []Subscription {
	for i := range subs {
		subs[i].Name = subs[i].Package
		if subs[i].Source.Name == "" {
			subs[i].Source = types.NamespacedName{Namespace: "ns", Name: "home"}
		}
	}
	return subs
}

// installed returns the CSVs that installing the entries would leave.
func installed(entries ...*registryapi.Bundle) (csvs []*v1alpha1.ClusterServiceVersion) {
	for _, b := range entries {
		csv := &v1alpha1.ClusterServiceVersion{}
		csv.Name, csv.Spec.Version.Version = b.CsvName, semver.MustParse(b.Version)
		csv.Annotations = map[string]string{PropertiesAnnotation: fromBundle(b, nil).Properties()}
		csvs = append(csvs, csv)
	}
	return csvs
}
