package content

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	templateapi "github.com/operator-framework/operator-registry/alpha/template/api"
	"github.com/operator-framework/operator-registry/alpha/template/basic"
	semvertemplate "github.com/operator-framework/operator-registry/alpha/template/semver"
	"github.com/operator-framework/operator-registry/alpha/template/substitutes"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

const (
	basicSchema  = "olm.template.basic"
	semverSchema = "olm.semver"
	// unreleasedChannel holds the newest bundle if no template lists it yet.
	unreleasedChannel = "unreleased"
)

var templateFactories = map[string]templateapi.Factory{
	basicSchema: &basic.Factory{}, semverSchema: &semvertemplate.Factory{}, "olm.template.substitutes": &substitutes.Factory{},
}

var errUnknownImage = errors.New("only pulling tells which bundle this is")

// Puller returns the bundle in an image, or nil. A nil Puller pulls nothing.
type Puller func(image string) *Bundle

// template is one of opm's catalog templates. It names bundles by their images, which are mostly built from the folders beside it.
type template struct {
	manifest.Document
	schema string
	// nearby are the bundles that it may be about, oldest first.
	nearby []*Bundle
	pull   Puller

	// These are filled while it is rendered: the bundles that had to be pulled, and the images that nothing is known of.
	pulled  []*Bundle
	unknown []string
}

// render returns the template's catalog, as it will be once the pipeline has added the bundles that are to be released.
func (t *template) render() (*catalog.Catalog, error) {
	text, err := t.text()
	if err != nil {
		return nil, err
	}
	documents, err := templateFactories[t.schema].CreateTemplate(t.renderBundle).Render(context.Background(), bytes.NewReader(text))
	if t.schema != basicSchema && t.unknown != nil {
		return nil, t.Errorf("%s: %w", t.unknown[0], errUnknownImage)
	}
	if err == nil && t.schema == basicSchema {
		err = t.addByName(documents)
		t.addReleases(documents)
	}
	var c *catalog.Catalog
	if err == nil {
		c, err = catalog.New(*documents)
	}
	if err != nil {
		return nil, t.Errorf("%w", err)
	}
	return c, nil
}

// text is the template for opm to read. A semver template has the newest bundle added, if that is to be released.
func (t *template) text() ([]byte, error) {
	if t.schema == basicSchema {
		// opm's errors have no line, and it would take the channel 4.10 for "4.1".
		var typed struct {
			Entries []struct {
				Schema, Name, Package, DefaultChannel, Image string
			}
		}
		return t.JSON, t.Decode(&typed)
	}
	if t.schema != semverSchema || len(t.nearby) == 0 {
		return t.JSON, nil
	}
	newest := t.nearby[len(t.nearby)-1]
	var data semvertemplate.SemverTemplateData
	if err := t.Decode(&data); err != nil || newest.releaseIn(t.File).Channels == nil {
		return t.JSON, err
	}
	for _, entry := range slices.Concat(data.Candidate.Bundles, data.Fast.Bundles, data.Stable.Bundles) {
		if t.builtFrom(entry.Image) == newest {
			return t.JSON, nil
		}
	}
	image := newest.Package + ":" + strings.ReplaceAll(newest.Version.String(), "+", "_")
	for _, channel := range newest.releaseIn(t.File).Channels {
		switch strings.ToLower(channel) {
		case "candidate":
			data.Candidate.Bundles = withImage(data.Candidate.Bundles, image)
		case "fast":
			data.Fast.Bundles = withImage(data.Fast.Bundles, image)
		case "stable":
			data.Stable.Bundles = withImage(data.Stable.Bundles, image)
		default:
			return nil, t.Errorf("%s asks for the channel %q, which is not Candidate, Fast or Stable", newest.Name, channel)
		}
	}
	return json.Marshal(data)
}

// imageEntry is an entry of a semver template, whose own type is not exported.
type imageEntry = struct {
	Image string `json:"image,omitempty"`
}

func withImage[Entry ~imageEntry](entries []Entry, image string) []Entry {
	return append(entries, Entry(imageEntry{Image: image}))
}

// tagOf returns an image's tag without a leading "v", or "".
func tagOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return strings.TrimPrefix(tag, "v")
}

// builtFrom returns the nearby bundle whose version or folder is the image's tag, or nil.
func (t *template) builtFrom(image string) *Bundle {
	// A tag cannot hold a plus sign.
	spelling := strings.NewReplacer("+", "-", "_", "-")
	tag := spelling.Replace(tagOf(image))
	var found *Bundle
	for _, b := range t.nearby {
		fits := tag == spelling.Replace(b.Version.String()) || tag == spelling.Replace(strings.TrimPrefix(path.Base(b.dir), "v"))
		if tag != "" && fits && (found == nil || strings.Contains(image, b.Package)) {
			found = b
		}
	}
	return found
}

func (t *template) renderBundle(_ context.Context, image string) (*declcfg.DeclarativeConfig, error) {
	b := t.builtFrom(image)
	if b == nil && t.pull != nil {
		if b = t.pull(image); b != nil {
			t.pulled = append(t.pulled, b)
		}
	}
	if version, err := semver.Parse(tagOf(image)); b == nil && err == nil && t.schema == semverSchema && len(t.nearby) > 0 {
		b = onlyNamed(t.nearby[0].Package, t.nearby[0].Package+".v"+version.String(), version)
	}
	if b == nil {
		t.unknown = append(t.unknown, image)
		return &declcfg.DeclarativeConfig{}, nil
	}
	return &declcfg.DeclarativeConfig{Bundles: []declcfg.Bundle{b.doc(image)}}, nil
}

func onlyNamed(packageName, name string, version semver.Version) *Bundle {
	properties := []property.Property{property.MustBuildPackage(packageName, version.String())}
	return &Bundle{Package: packageName, Name: name, Version: version, Properties: properties}
}

var versionInName = regexp.MustCompile(`\d+\.\d+\.\d+\S*$`)

// addByName supplies the bundles that the channels name and that no image gave away, such as those pinned by digest.
func (t *template) addByName(documents *declcfg.DeclarativeConfig) error {
	spare := len(t.unknown)
	for _, channel := range documents.Channels {
		for _, entry := range channel.Entries {
			if slices.ContainsFunc(documents.Bundles, func(b declcfg.Bundle) bool { return b.Name == entry.Name }) {
				continue
			}
			if spare--; spare < 0 {
				return fmt.Errorf("channel %q has %s, but there is no olm.bundle left whose image could be that", channel.Name, entry.Name)
			}
			documents.Bundles = append(documents.Bundles, t.docFor(channel.Package, entry.Name, spare))
		}
	}
	return nil
}

// docFor returns the document of the bundle with a name. The number keeps those apart whose names have no version.
func (t *template) docFor(packageName, name string, number int) declcfg.Bundle {
	if i := slices.IndexFunc(t.nearby, func(b *Bundle) bool { return b.Package == packageName && b.Name == name }); i >= 0 {
		return t.nearby[i].doc(noImage)
	}
	image := noImage
	version, err := semver.Parse(versionInName.FindString(name))
	if err != nil {
		version = semver.Version{Build: []string{fmt.Sprint(number)}}
	} else if i := slices.IndexFunc(t.unknown, func(image string) bool { return tagOf(image) == version.String() }); i >= 0 {
		image = t.unknown[i]
	}
	return onlyNamed(packageName, name, version).doc(image)
}

// addReleases adds the bundles that ask to be released. One that is older than a channel's head was, and has been withdrawn.
func (t *template) addReleases(documents *declcfg.DeclarativeConfig) {
	for _, b := range t.nearby {
		if isListed(documents.Channels, b.Name) {
			continue
		}
		release := b.releaseIn(t.File)
		for _, name := range release.Channels {
			i := slices.IndexFunc(documents.Channels, func(c declcfg.Channel) bool { return c.Package == b.Package && c.Name == name })
			if i < 0 {
				i, documents.Channels = len(documents.Channels), append(documents.Channels, channelDoc(b.Package, name, nil))
			}
			channel := &documents.Channels[i]
			isLater := func(other *Bundle) bool {
				return other.Version.GT(b.Version) && indexOf(channel.Entries, other.Name) >= 0
			}
			if !slices.ContainsFunc(t.nearby, isLater) {
				channel.Entries = append(channel.Entries, release.entry(b))
			}
		}
		if isListed(documents.Channels, b.Name) {
			documents.Bundles = append(documents.Bundles, b.doc(noImage))
		}
	}
}

// rendering is one package of a rendered template.
type rendering struct {
	*catalog.Package
	*template
	newest semver.Version
}

// addTemplates adds the packages of the templates. It returns those templates that only pulling could render.
func (s *Source) addTemplates(templates []*template) (unrendered []error, fault error) {
	var all []rendering
	for _, t := range templates {
		c, err := t.render()
		if errors.Is(err, errUnknownImage) {
			unrendered = append(unrendered, err)
		} else if err != nil {
			return nil, err
		}
		if c == nil {
			continue
		}
		for _, p := range catalog.Sorted(c.Packages) {
			newest := slices.MaxFunc(catalog.Sorted(p.Bundles), func(a, b *catalog.Bundle) int { return a.Version.Compare(b.Version) })
			all = append(all, rendering{p, t, newest.Version})
		}
	}
	// An operator often has a template for each release of OpenShift. The one that has come furthest leads.
	slices.SortFunc(all, func(a, b rendering) int { return cmp.Or(b.newest.Compare(a.newest), cmp.Compare(b.File, a.File)) })
	for _, r := range all {
		s.addRendering(r)
	}
	return unrendered, nil
}

var notInChannelName = regexp.MustCompile(`[^a-z0-9.]+`)

// addRendering adds a package, or those of its channels that differ from the ones that it already has.
func (s *Source) addRendering(r rendering) {
	p := s.Catalog.Packages[r.Name]
	if p == nil {
		p = r.Package
		s.Catalog.Packages[p.Name] = p
		if r.schema == semverSchema {
			s.graphs[p.Name] = semverTemplate
		}
	}
	for _, channel := range catalog.Sorted(r.Channels) {
		same := func(other *catalog.Channel) bool { return reflect.DeepEqual(channel.Entries, other.Entries) }
		if p.Channels[channel.Name] != nil {
			if slices.ContainsFunc(catalog.Sorted(p.Channels), same) {
				continue
			}
			stem := strings.TrimSuffix(path.Base(r.File), path.Ext(r.File))
			channel.Name += "-" + notInChannelName.ReplaceAllString(strings.ToLower(stem), "-")
		}
		p.Channels[channel.Name] = channel
	}
	for _, listed := range catalog.Sorted(r.Bundles) {
		p.Bundles[listed.Name] = cmp.Or(p.Bundles[listed.Name], listed)
		isIt := func(b *Bundle) bool { return b.Package == p.Name && b.Name == listed.Name }
		if slices.ContainsFunc(s.Bundles, isIt) {
			continue
		}
		b := fromCatalogBundle(listed)
		if i := slices.IndexFunc(r.pulled, isIt); i >= 0 {
			b = r.pulled[i]
		} else if b.Image == noImage {
			b.Image, b.Missing = "", "its manifests are only in one of the images of "+r.File+", which was not pulled"
		}
		s.Bundles = append(s.Bundles, b)
	}
}

// addUnreleased deals with a package's bundles, oldest first, that its templates do not list. The newest may be
// waiting for that, so it is judged with the edges that it declares.
func (s *Source) addUnreleased(bundles []*Bundle) error {
	newest := bundles[len(bundles)-1]
	p := s.Catalog.Packages[newest.Package]
	if p.Bundles[newest.Name] == nil {
		channel := channelDoc(p.Name, unreleasedChannel, []catalog.ChannelEntry{newest.entry()})
		alone := newSource(nil)
		if err := alone.addPackage(packageDoc(p.Name, unreleasedChannel), []declcfg.Channel{channel}, []*Bundle{newest}); err != nil {
			return err
		}
		added := alone.Catalog.Packages[p.Name]
		p.Channels[unreleasedChannel], p.Bundles[newest.Name] = added.Channels[unreleasedChannel], added.Bundles[newest.Name]
		newest.unreleased = true
		s.warn("no catalog template lists %s, so nobody gets it yet", newest.Name)
	}
	s.warnUnlisted(slices.DeleteFunc(slices.Clone(bundles), func(b *Bundle) bool { return p.Bundles[b.Name] != nil }))
	return nil
}
