package packageserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/olmconform/olmconform/reference/internal/kube"
)

// deprecatedProperty withdraws a bundle altogether, unlike a deprecation, which only warns.
const deprecatedProperty = "olm.deprecated"

// newManifest describes one package of a catalog. A channel whose head cannot be read is listed with less detail.
func newManifest(
	source *v1alpha1.CatalogSource, pkg *registryapi.Package, bundles []*registryapi.Bundle, headOf func(channel string) *head,
) manifest {
	m := manifest{
		TypeMeta:   metav1.TypeMeta{APIVersion: groupVersion.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: pkg.GetName(), CreationTimestamp: source.CreationTimestamp},
		Status: manifestStatus{
			CatalogSource:            source.Name,
			CatalogSourceNamespace:   source.Namespace,
			CatalogSourceDisplayName: source.Spec.DisplayName,
			CatalogSourcePublisher:   source.Spec.Publisher,
			PackageName:              pkg.GetName(),
			DefaultChannel:           pkg.GetDefaultChannelName(),
			Deprecation:              deprecation{pkg.GetDeprecation().GetMessage()},
		},
	}
	byName := func(a, b *registryapi.Channel) int { return cmp.Compare(a.GetName(), b.GetName()) }
	defaultHead := &head{}
	for i, c := range slices.SortedFunc(slices.Values(pkg.GetChannels()), byName) {
		h := headOf(c.GetName())
		if i == 0 || c.GetName() == pkg.GetDefaultChannelName() {
			defaultHead = h
		}
		m.Status.Channels = append(m.Status.Channels, channel{
			Name:           c.GetName(),
			CurrentCSV:     c.GetCsvName(),
			CurrentCSVDesc: h.description,
			Deprecation:    deprecation{c.GetDeprecation().GetMessage()},
			Entries:        entriesOf(c.GetName(), bundles),
		})
	}
	m.Status.Provider, m.Labels, m.icon = defaultHead.description.Provider, labelsOf(source, defaultHead), defaultHead.icon
	return m
}

// head is what manifests show of the CSV at the head of a channel. It is kept as long as the catalog's content.
type head struct {
	description description
	labels      map[string]string
	icon        *v1alpha1.Icon
}

// UnmarshalJSON reads a CSV, and keeps what it can of one that is malformed.
func (h *head) UnmarshalJSON(data []byte) error {
	var csv headCSV
	err := json.Unmarshal(data, &csv)
	h.description, h.labels = csv.describe(), csv.Metadata.Labels
	if icons := csv.Spec.Icon; len(icons) > 0 {
		h.icon = &icons[0]
	}
	return err
}

func (h headCSV) describe() description {
	images := sets.New[string]()
	for _, related := range h.Spec.RelatedImages {
		images.Insert(related.Image)
	}
	for _, deployment := range h.Spec.Install.StrategySpec.DeploymentSpecs {
		pod := deployment.Spec.Template.Spec
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			images.Insert(container.Image)
		}
	}
	return description{h.Spec.sharedFields, h.Metadata.Annotations, h.Spec.NativeAPIs, sets.List(images.Delete(""))}
}

// entriesOf returns a channel's entries, newest first.
func entriesOf(channel string, bundles []*registryapi.Bundle) []entry {
	entries := []entry{}
	withdraws := func(p *registryapi.Property) bool { return p.GetType() == deprecatedProperty }
	for _, bundle := range bundles {
		if bundle.GetChannelName() == channel && !slices.ContainsFunc(bundle.GetProperties(), withdraws) {
			entries = append(entries, entry{bundle.GetCsvName(), bundle.GetVersion(), deprecation{bundle.GetDeprecation().GetMessage()}})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		// A version that does not parse counts as 0.0.0.
		versionA, _ := semver.Parse(a.Version)
		versionB, _ := semver.Parse(b.Version)
		return cmp.Or(versionB.Compare(versionA), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(entries)
}

// labelsOf puts the catalog's name last, so that no CSV can pass itself off as another catalog's.
func labelsOf(source *v1alpha1.CatalogSource, h *head) map[string]string {
	labels := kube.Merge(source.Labels, h.labels, map[string]string{
		"catalog":           source.Name,
		"catalog-namespace": source.Namespace,
		"provider":          h.description.Provider.Name,
		"provider-url":      h.description.Provider.URL,
	})
	keys := slices.Collect(maps.Keys(labels))
	for prefix, assumed := range map[string]string{"operatorframework.io/os.": "linux", "operatorframework.io/arch.": "amd64"} {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, prefix) }) {
			labels[prefix+assumed] = "supported"
		}
	}
	return labels
}
