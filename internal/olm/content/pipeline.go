package content

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// This file reads what the pipelines of the community catalogs are told beside the bundles.

// ciConfig is an operator's ci.yaml.
type ciConfig struct {
	UpdateGraph updateGraph `json:"updateGraph"`
	FBC         struct {
		Enabled *bool `json:"enabled"`
		Mapping []struct {
			Template string `json:"template_name"`
		} `json:"catalog_mapping"`
	} `json:"fbc"`
}

// uses reports whether catalogs are built from the template in a file.
func (c ciConfig) uses(file string) bool {
	if enabled := c.FBC.Enabled; enabled != nil && !*enabled || enabled == nil && c.UpdateGraph != unstated {
		return false
	}
	for _, mapping := range c.FBC.Mapping {
		if mapping.Template == path.Base(file) {
			return true
		}
	}
	return len(c.FBC.Mapping) == 0
}

// updateGraph says where a package's edges come from.
type updateGraph int

const (
	// unstated is the zero value of a ci.yaml. As the origin of a package's edges, it means that a catalog lists them.
	unstated updateGraph = iota
	replacesMode
	semverMode
	// skipPatchMode is semverMode, in which a patch release also skips the earlier ones.
	skipPatchMode
	// inferredOrder is the order of versions, taken because no bundle names an edge.
	inferredOrder
	// semverTemplate is a catalog's list that opm draws from the order of versions.
	semverTemplate
)

func (g *updateGraph) UnmarshalText(text []byte) error {
	switch string(text) {
	case "":
	case "replaces-mode", "replaces":
		*g = replacesMode
	case "semver-mode", "semver":
		*g = semverMode
	case "semver-skippatch-mode", "semver-skippatch":
		*g = skipPatchMode
	default:
		return fmt.Errorf("updateGraph is %q, but must be replaces-mode, semver-mode or semver-skippatch", text)
	}
	return nil
}

// isOrdered reports whether the author has asked that the order of versions decide.
func (g updateGraph) isOrdered() bool {
	return g == semverMode || g == skipPatchMode || g == semverTemplate
}

// releaseConfig is a bundle's release-config.yaml, by which the pipeline adds it to catalog templates.
type releaseConfig struct {
	Templates []release `json:"catalog_templates"`
}

type release struct {
	Template  string   `json:"template_name"`
	Channels  []string `json:"channels"`
	Replaces  string   `json:"replaces"`
	Skips     []string `json:"skips"`
	SkipRange string   `json:"skipRange"`
}

func (r release) entry(b *Bundle) catalog.ChannelEntry {
	return catalog.ChannelEntry{Name: b.Name, Replaces: r.Replaces, Skips: r.Skips, SkipRange: r.SkipRange}
}

// releaseIn returns how the bundle is to be added to the template in a file. Without channels, it is not to be.
func (b *Bundle) releaseIn(file string) release {
	if i := slices.IndexFunc(b.releases, func(r release) bool { return r.Template == path.Base(file) }); i >= 0 {
		return b.releases[i]
	}
	return release{}
}

// readSettings decodes the file stem.yaml or stem.yml in dir, if there is one.
func readSettings(tree fs.FS, dir, stem string, into any) error {
	for _, extension := range []string{".yaml", ".yml"} {
		name := path.Join(dir, stem+extension)
		data, err := readFile(tree, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		documents, err := manifest.Parse(name, data)
		for _, document := range documents {
			err = errors.Join(err, document.Decode(into))
		}
		return err
	}
	return nil
}
