package content

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// publish builds the catalog that the bundles would be published in. A package takes its channels from its catalog
// templates, or else from its package file, or else from its bundles and its ci.yaml.
func (s *survey) publish(bundles []*Bundle, pull Puller) (*Source, error) {
	slices.SortStableFunc(bundles, byPackageAndVersion)
	source := newSource(slices.Clone(bundles))
	templates, err := s.templatesInUse(bundles, pull)
	if err != nil {
		return nil, err
	}
	unrendered, fault := source.addTemplates(templates)
	if len(source.Bundles) == 0 && fault == nil {
		return nil, fmt.Errorf("there are templates but no bundles, and --pull is needed to get any: %w", errors.Join(unrendered...))
	}
	for _, err := range unrendered {
		source.warn("%v; without --pull, the template is passed over", err)
	}
	byPackage := map[string][]*Bundle{}
	for _, b := range bundles {
		byPackage[b.Package] = append(byPackage[b.Package], b)
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		own := byPackage[name]
		config, err := s.ciConfigOver(own[len(own)-1].dir)
		if err != nil {
			return nil, err
		}
		if unrendered != nil {
			config.UpdateGraph = semverMode
		} else if ptr.Deref(config.FBC.Enabled, false) && fault == nil && source.Catalog.Packages[name] == nil {
			source.warn("ci.yaml says that %s has catalog templates, but there is none, so its edges are taken from its bundles", name)
		}
		if fault == nil {
			source.Fault = errors.Join(source.Fault, s.addChannels(source, own, config.UpdateGraph))
		}
	}
	if source.Fault = errors.Join(fault, source.Fault); source.Fault != nil {
		source.Catalog = nil
	}
	return source, nil
}

func (s *survey) addChannels(source *Source, bundles []*Bundle, graph updateGraph) error {
	// A bundle whose CSV cannot be read has no known place in a channel.
	placed := slices.DeleteFunc(slices.Clone(bundles), func(b *Bundle) bool { return b.declared.Metadata.Name == "" })
	if len(placed) == 0 {
		placed = bundles[:1]
	}
	name := placed[0].Package
	if source.Catalog.Packages[name] != nil {
		return source.addUnreleased(placed)
	}
	for _, dir := range slices.Sorted(maps.Keys(s.packages)) {
		if i := slices.IndexFunc(s.packages[dir], func(m catalog.PackageManifest) bool { return m.PackageName == name }); i >= 0 {
			if declared := s.packages[dir][i]; declared.Channels != nil || s.folders == nil {
				return source.addDeclared(declared, placed)
			}
		}
	}
	return source.addAnnotated(placed, graph)
}

// ciConfigOver returns the ci.yaml that is nearest above a file or a folder.
func (s *survey) ciConfigOver(name string) (config ciConfig, err error) {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if dir == "." || s.exists(dir, "ci.yaml") || s.exists(dir, "ci.yml") {
			err = readSettings(s.tree, dir, "ci", &config)
			return config, err
		}
	}
}

// templatesInUse leaves out those that a ci.yaml does not use, and tells the others of the bundles near them.
func (s *survey) templatesInUse(bundles []*Bundle, pull Puller) ([]*template, error) {
	var used []*template
	for _, t := range s.templates {
		config, err := s.ciConfigOver(t.File)
		if err != nil {
			return nil, err
		}
		if len(bundles) > 0 && !config.uses(t.File) {
			continue
		}
		// The nearest folder above the template that has bundles is the operator's.
		for dir := t.File; t.nearby == nil && dir != "."; {
			dir = path.Dir(dir)
			for _, b := range bundles {
				if dir == "." || strings.HasPrefix(b.dir+"/", dir+"/") {
					t.nearby = append(t.nearby, b)
				}
			}
		}
		t.pull, used = pull, append(used, t)
	}
	return used, nil
}
