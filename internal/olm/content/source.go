// Package content reads what operator authors publish, in any of OLM's layouts, and packs it again
// for a cluster to install.
package content

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmconform/olmconform/internal/olm/catalog"
)

// Source is the content of one path or image.
type Source struct {
	// Name is the path or the image, as the user gave it.
	Name string
	// Catalog is nil if the packages and channels are not valid. Fault then says why.
	Catalog *catalog.Catalog
	Fault   error
	// Bundles are in the order of their packages and versions.
	Bundles  []*Bundle
	Warnings []string
}

// Load reads a path, or else pulls an image. It fails on what cannot be read. What can be read but
// is wrong is recorded as a fault of the source or of a bundle.
func Load(ctx context.Context, name string) (*Source, error) {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return LoadPath(name)
	}
	source, err := loadImage(ctx, name)
	return named(name, source, err)
}

// LoadPath is Load for a folder, a file or an image archive.
func LoadPath(name string) (*Source, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	source, err := loadPath(name, info)
	return named(name, source, err)
}

func named(name string, source *Source, err error) (*Source, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	source.Name = name
	slices.SortStableFunc(source.Bundles, func(a, b *Bundle) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), byVersion(a, b))
	})
	return source, nil
}

func loadPath(name string, info fs.FileInfo) (*Source, error) {
	if !info.IsDir() && filepath.Ext(name) == ".tar" {
		return loadArchive(name)
	}
	dir, start := name, "."
	if !info.IsDir() {
		file, err := filepath.EvalSymlinks(name)
		if err != nil {
			return nil, err
		}
		dir, start = filepath.Dir(file), filepath.Base(file)
	}
	// Bundles are packed into images and pushed, so a link must not bring in a file from elsewhere.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return loadTree(root.FS(), start)
}

// Bundle returns the bundle with the given package and name, or nil.
func (s *Source) Bundle(packageName, name string) *Bundle {
	for _, b := range s.BundlesOf(packageName) {
		if b.Name == name {
			return b
		}
	}
	return nil
}

// BundlesOf returns the bundles of one package, oldest first.
func (s *Source) BundlesOf(packageName string) []*Bundle {
	start, _ := slices.BinarySearchFunc(s.Bundles, packageName, func(b *Bundle, name string) int { return cmp.Compare(b.Package, name) })
	end := start
	for end < len(s.Bundles) && s.Bundles[end].Package == packageName {
		end++
	}
	return slices.Clip(s.Bundles[start:end])
}

func byVersion(a, b *Bundle) int {
	return cmp.Or(a.Version.Compare(b.Version), cmp.Compare(a.Name, b.Name))
}
