package catalog

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// The keys of a ConfigMap catalog. Each holds a YAML list.
const (
	KeyCRDs     = "customResourceDefinitions"
	KeyCSVs     = "clusterServiceVersions"
	KeyPackages = "packages"
)

// PackageManifest declares a package by the heads of its channels.
type PackageManifest struct {
	PackageName    string           `json:"packageName"`
	DefaultChannel string           `json:"defaultChannel,omitempty"`
	Channels       []PackageChannel `json:"channels"`
}

// PackageChannel is a channel of a PackageManifest.
type PackageChannel struct {
	Name       string `json:"name"`
	CurrentCSV string `json:"currentCSV"`
}

// Doc returns the package's document. As for opm, a lone channel is the default one, whatever defaultChannel says.
func (m PackageManifest) Doc() PackageDoc {
	if len(m.Channels) == 1 {
		m.DefaultChannel = m.Channels[0].Name
	}
	return PackageDoc{Schema: SchemaPackage, Name: m.PackageName, DefaultChannel: m.DefaultChannel}
}

// Entries follows the replacements back from the channel's head, then adds the CSVs that are only
// skipped, without their own edges.
func (c PackageChannel) Entries(csvs map[string]CSV) ([]ChannelEntry, error) {
	var entries []ChannelEntry
	listed := map[string]bool{}
	for name := c.CurrentCSV; name != "" || entries == nil; name = csvs[name].Spec.Replaces {
		csv, found := csvs[name]
		if !found {
			return nil, fmt.Errorf("channel %q leads to the ClusterServiceVersion %q, which is missing", c.Name, name)
		}
		if listed[name] {
			return nil, fmt.Errorf("channel %q: its replacements form a cycle through %q", c.Name, name)
		}
		entries, listed[name] = append(entries, csv.Entry()), true
	}
	for _, entry := range entries {
		for _, name := range entry.Skips {
			if _, found := csvs[name]; found && !listed[name] {
				entries, listed[name] = append(entries, ChannelEntry{Name: name}), true
			}
		}
	}
	return entries, nil
}

// configMap is the content of a ConfigMap catalog, indexed.
type configMap struct {
	csvs    map[string]CSV
	csvJSON map[string]json.RawMessage
	crdOf   map[API]int
	crds    []CRD
	crdJSON []json.RawMessage
}

// FromConfigMap loads a ConfigMap catalog. Its bundles are inline, with their manifests whole.
func FromConfigMap(data map[string]string) (*Catalog, error) {
	content, err := indexConfigMap(data)
	if err != nil {
		return nil, err
	}
	packages, _, err := readList[PackageManifest](data, KeyPackages)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Packages: map[string]*Package{}}
	for _, declared := range packages {
		if err := c.addPackage(declared.Doc()); err != nil {
			return nil, err
		}
		if err := c.inPackage(declared.PackageName, func(p *Package) error { return content.fill(p, declared) }); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func indexConfigMap(data map[string]string) (*configMap, error) {
	m := &configMap{csvs: map[string]CSV{}, csvJSON: map[string]json.RawMessage{}, crdOf: map[API]int{}}
	csvs, csvJSON, err := readList[CSV](data, KeyCSVs)
	if err != nil {
		return nil, err
	}
	for i, csv := range csvs {
		name := csv.Metadata.Name
		if name == "" || m.csvJSON[name] != nil {
			return nil, fmt.Errorf("%s: the name %q is empty or used twice", KeyCSVs, name)
		}
		m.csvs[name], m.csvJSON[name] = csv, csvJSON[i]
	}
	if m.crds, m.crdJSON, err = readList[CRD](data, KeyCRDs); err != nil {
		return nil, err
	}
	for i, crd := range m.crds {
		for _, api := range crd.APIs() {
			if _, twice := m.crdOf[api]; twice {
				return nil, fmt.Errorf("%s: %s %s is defined twice", KeyCRDs, api.Name, api.Version)
			}
			m.crdOf[api] = i
		}
	}
	return m, nil
}

// readList returns the items of a key's list, both decoded and as they are.
func readList[T any](data map[string]string, key string) (items []T, raw []json.RawMessage, err error) {
	text, found := data[key]
	if !found {
		return nil, nil, fmt.Errorf("the ConfigMap has no key %q", key)
	}
	documents, err := manifest.Parse(key, []byte(text))
	if err != nil || len(documents) == 0 {
		return nil, nil, err
	}
	if len(documents) > 1 {
		return nil, nil, documents[1].Errorf("the key must hold one list, but another document starts here")
	}
	if err := documents[0].Decode(&items); err != nil {
		return nil, nil, err
	}
	err = documents[0].Decode(&raw)
	return items, raw, err
}

func (m *configMap) fill(p *Package, declared PackageManifest) error {
	for _, channel := range declared.Channels {
		if p.Channels[channel.Name] != nil {
			return fmt.Errorf("channel name %q is used twice", channel.Name)
		}
		entries, err := channel.Entries(m.csvs)
		if err != nil {
			return err
		}
		doc := ChannelDoc{Schema: SchemaChannel, Package: p.Name, Name: channel.Name, Entries: entries}
		p.Channels[channel.Name] = &Channel{ChannelDoc: doc, Head: channel.CurrentCSV}
		for _, entry := range entries {
			if p.Bundles[entry.Name] != nil {
				continue
			}
			if err := m.addBundle(p, entry.Name); err != nil {
				return err
			}
		}
	}
	return p.validate()
}

func (m *configMap) addBundle(p *Package, name string) error {
	csv := m.csvs[name]
	objects := []Property{NewProperty(PropertyBundleObject, Object{m.csvJSON[name]})}
	var crds []CRD
	added := map[int]bool{}
	for _, api := range csv.OwnedCRDs() {
		i, found := m.crdOf[api]
		if !found {
			return fmt.Errorf("%s owns the CRD %s (%s, %s), which %s lacks", name, api.Name, api.Kind, api.Version, KeyCRDs)
		}
		if !added[i] {
			crds, added[i] = append(crds, m.crds[i]), true
			objects = append(objects, NewProperty(PropertyBundleObject, Object{m.crdJSON[i]}))
		}
	}
	properties, err := csv.Properties(p.Name, crds)
	if err != nil {
		return err
	}
	doc := BundleDoc{Schema: SchemaBundle, Package: p.Name, Name: name, Properties: slices.Concat(properties, objects)}
	if err := p.addBundle(doc); err != nil {
		return err
	}
	// Unlike a file-based catalog, this kind serves required APIs as dependencies only.
	for _, api := range csv.RequiredAPIs() {
		p.Bundles[name].require(api.GVK)
	}
	return nil
}
