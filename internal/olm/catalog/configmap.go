package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/model"
	"github.com/operator-framework/operator-registry/alpha/property"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"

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
func (m PackageManifest) Doc() declcfg.Package {
	if len(m.Channels) == 1 {
		m.DefaultChannel = m.Channels[0].Name
	}
	return declcfg.Package{Schema: declcfg.SchemaPackage, Name: m.PackageName, DefaultChannel: m.DefaultChannel}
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

// FromConfigMap loads a ConfigMap catalog. Its bundles are inline, with their manifests whole. As upstream's
// server does, it takes upgrade graphs and versions that a file-based catalog would be refused for.
func FromConfigMap(data map[string]string) (*Catalog, error) {
	content, err := indexConfigMap(data)
	if err != nil {
		return nil, err
	}
	packages, _, err := readList[PackageManifest](data, KeyPackages)
	if err != nil {
		return nil, err
	}
	all := model.Model{}
	for _, declared := range packages {
		if declared.PackageName == "" || all[declared.PackageName] != nil {
			return nil, fmt.Errorf("package name %q is empty or used twice", declared.PackageName)
		}
		if all[declared.PackageName], err = content.newPackage(declared); err != nil {
			return nil, fmt.Errorf("package %q: %w", declared.PackageName, err)
		}
	}
	c, err := index(all)
	if err != nil {
		return nil, err
	}
	// Unlike a file-based catalog, this kind serves required APIs as dependencies only.
	for _, p := range c.Packages {
		for _, b := range p.Bundles {
			b.API.Properties = slices.DeleteFunc(b.API.Properties, isRequiredAPI)
		}
	}
	return c, nil
}

func isRequiredAPI(p *registryapi.Property) bool { return p.Type == property.TypeGVKRequired }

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

func (m *configMap) newPackage(declared PackageManifest) (*model.Package, error) {
	p := &model.Package{Name: declared.PackageName, Channels: map[string]*model.Channel{}}
	for _, listed := range declared.Channels {
		if p.Channels[listed.Name] != nil {
			return nil, fmt.Errorf("channel name %q is used twice", listed.Name)
		}
		entries, err := listed.Entries(m.csvs)
		if err != nil {
			return nil, err
		}
		channel := &model.Channel{Package: p, Name: listed.Name, Bundles: map[string]*model.Bundle{}}
		for _, entry := range entries {
			if channel.Bundles[entry.Name], err = m.newBundle(channel, entry); err != nil {
				return nil, err
			}
		}
		p.Channels[channel.Name] = channel
	}
	defaultChannel := declared.Doc().DefaultChannel
	if p.DefaultChannel = p.Channels[defaultChannel]; p.DefaultChannel == nil {
		return nil, fmt.Errorf("the default channel %q is not one of its channels", defaultChannel)
	}
	return p, nil
}

func (m *configMap) newBundle(channel *model.Channel, entry ChannelEntry) (*model.Bundle, error) {
	csv, csvJSON := m.csvs[entry.Name], string(m.csvJSON[entry.Name])
	b := &model.Bundle{
		Package: channel.Package, Channel: channel, CsvJSON: csvJSON, Objects: []string{csvJSON},
		Name: entry.Name, Replaces: entry.Replaces, Skips: entry.Skips, SkipRange: entry.SkipRange,
	}
	var crds []CRD
	for _, api := range csv.OwnedCRDs() {
		i, found := m.crdOf[api]
		if !found {
			return nil, fmt.Errorf("%s owns the CRD %s (%s, %s), which %s lacks", b.Name, api.Name, api.Kind, api.Version, KeyCRDs)
		}
		if crdJSON := string(m.crdJSON[i]); !slices.Contains(b.Objects, crdJSON) {
			crds, b.Objects = append(crds, m.crds[i]), append(b.Objects, crdJSON)
		}
	}
	properties, err := csv.Properties(channel.Package.Name, crds)
	if err != nil {
		return nil, err
	}
	b.Properties = append(properties, csv.Requirements()...)
	if b.Version, err = semver.Parse(cmp.Or(csv.Spec.Version, "0.0.0")); err != nil {
		return nil, fmt.Errorf("%s: version %q: %w", b.Name, csv.Spec.Version, err)
	}
	return b, nil
}
