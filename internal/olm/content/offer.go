package content

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// Offer is a selection of bundles and channels to put into a catalog on a cluster.
type Offer struct {
	Bundles []*Bundle
	// LeftOut are the bundles of the offered packages that cannot be installed.
	LeftOut []*Bundle

	packages []declcfg.Package
	channels []declcfg.Channel
}

// AddRelease offers a package that holds one bundle, with the edges that entry gives it.
func (o *Offer) AddRelease(b *Bundle, channel string, entry catalog.ChannelEntry) {
	o.Bundles = append(o.Bundles, b)
	o.packages = append(o.packages, packageDoc(b.Package, channel))
	o.channels = append(o.channels, channelDoc(b.Package, channel, []catalog.ChannelEntry{entry}))
}

// AddPackage offers every installable bundle of a package. A channel that loses a bundle would have
// a gap in its graph, so what is left of it is put in the order of versions.
func (o *Offer) AddPackage(source *Source, name string) {
	p, defaultChannel := source.Catalog.Packages[name], ""
	var bundles []*Bundle
	for _, b := range source.BundlesOf(name) {
		if p.Bundles[b.Name] == nil {
			continue
		} else if b.Installable() {
			bundles = append(bundles, b)
		} else {
			o.LeftOut = append(o.LeftOut, b)
		}
	}
	if bundles == nil {
		return
	}
	for _, channel := range catalog.Sorted(p.Channels) {
		var entries []catalog.ChannelEntry
		for _, b := range bundles {
			if i := indexOf(channel.Entries, b.Name); i >= 0 {
				entries = append(entries, channel.Entries[i])
			}
		}
		if entries == nil {
			continue
		}
		if len(entries) < len(channel.Entries) {
			entries = chained(entries)
		}
		if defaultChannel == "" || channel.Name == p.DefaultChannel {
			defaultChannel = channel.Name
		}
		o.channels = append(o.channels, channelDoc(name, channel.Name, entries))
	}
	o.Bundles = append(o.Bundles, bundles...)
	o.packages = append(o.packages, packageDoc(name, defaultChannel))
}

// Configs returns the offer as a file-based catalog. publish is given the files of each bundle that
// has any, and returns the image that holds them.
func (o *Offer) Configs(publish func(files fs.FS) (image string, err error)) (fs.FS, error) {
	documents := declcfg.DeclarativeConfig{Packages: o.packages, Channels: o.channels}
	for _, b := range o.Bundles {
		doc := b.doc("")
		if b.Files == nil {
			for _, object := range b.Objects {
				doc.Properties = append(slices.Clip(doc.Properties), property.MustBuildBundleObject(object.Document.JSON))
			}
		} else if image, err := publish(b.imageFiles()); err == nil {
			doc.Image = image
		} else {
			return nil, fmt.Errorf("publishing %s: %w", b.Name, err)
		}
		documents.Bundles = append(documents.Bundles, doc)
	}
	return catalog.WriteFS(documents)
}
