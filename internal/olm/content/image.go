package content

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// Limits on an image. Its files are only ever held in memory.
const (
	MaxLayers = 128
	// MaxImageBytes limits all that an image unpacks to, and MaxKeptBytes its bundle or catalog.
	MaxImageBytes = 8 << 30
	MaxKeptBytes  = 2 << 30
)

// pull accepts only a full reference, so that a mistyped path is never looked for in a public registry.
func pull(ctx context.Context, reference string) (v1.Image, error) {
	parsed, err := name.ParseReference(reference, name.StrictValidation)
	if err != nil || strings.HasPrefix(reference, ".") {
		return nil, errors.New("there is no such file or folder, nor is it an image with a registry and a tag or digest")
	}
	// Bundles and catalogs have the same files on every platform.
	return remote.Image(parsed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "amd64"}))
}

func loadImage(ctx context.Context, reference string) (*Source, error) {
	image, err := pull(ctx, reference)
	if err != nil {
		return nil, err
	}
	return fromImage(image)
}

func loadArchive(file string) (*Source, error) {
	image, err := tarball.ImageFromPath(file, nil)
	if err != nil {
		return nil, fmt.Errorf("not an archive of one image, as \"docker save\" writes: %w", err)
	}
	return fromImage(image)
}

func fromImage(image v1.Image) (*Source, error) {
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if label := config.Config.Labels[catalog.ConfigsLabel]; label != "" {
		dir := path.Join(".", path.Clean("/"+label))
		files, err := unpack(image, dir)
		if err != nil {
			return nil, err
		}
		configs, err := fs.Sub(files, dir)
		if err != nil {
			return nil, err
		}
		return loadFileBased(configs, ".")
	}
	files, err := unpack(image, manifestsDir, metadataDir)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		const neither = "the image is no bundle, having no /%s, and no file-based catalog, having no label %s"
		return nil, fmt.Errorf(neither, manifestsDir, catalog.ConfigsLabel)
	}
	return loadTree(files, ".", nil)
}

// Pull gets the content of a bundle that a catalog only names. If that fails, Missing says why.
func (b *Bundle) Pull(ctx context.Context) {
	source, err := loadImage(ctx, b.Image)
	switch {
	case err != nil:
		b.Missing = fmt.Sprintf("its image %s cannot be had: %v", b.Image, err)
	case len(source.Bundles) != 1 || source.Bundles[0].Manifests == nil:
		b.Manifests = &Manifests{Faults: []string{fmt.Sprintf("its image %s is not a bundle", b.Image)}}
	default:
		b.Borrow(source.Bundles[0])
	}
}

// PullBundle returns the bundle in an image, or nil if there is none to be had.
func PullBundle(ctx context.Context, image string) *Bundle {
	source, err := loadImage(ctx, image)
	if err != nil || len(source.Bundles) != 1 || source.Bundles[0].Manifests == nil {
		return nil
	}
	source.Bundles[0].Image = image
	return source.Bundles[0]
}

// unpack returns the files that a container of the image would see in the given folders.
func unpack(image v1.Image, dirs ...string) (fstest.MapFS, error) {
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	if len(layers) > MaxLayers {
		return nil, fmt.Errorf("the image has %d layers, more than the limit of %d", len(layers), MaxLayers)
	}
	flattened := mutate.Extract(image)
	defer flattened.Close()
	files, err := readArchive(tar.NewReader(flattened), dirs)
	if err != nil {
		return nil, err
	}
	// A layer that is refused or cut short ends the archive neatly. The error comes after that.
	_, err = io.Copy(io.Discard, flattened)
	return files, err
}

func readArchive(archive *tar.Reader, dirs []string) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	var total, kept int64
	for count := 0; ; count++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		file := path.Clean(strings.TrimLeft(header.Name, "/"))
		wanted := slices.ContainsFunc(dirs, func(dir string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") })
		switch {
		case !fs.ValidPath(file):
			return nil, fmt.Errorf("the image has the path %q, which leads out of it or is not UTF-8", header.Name)
		case count >= MaxFiles || header.Size > MaxImageBytes-total:
			return nil, fmt.Errorf("the image unpacks to more than the limit of %d files or %d GiB", MaxFiles, MaxImageBytes>>30)
		case !wanted || header.Typeflag == tar.TypeDir:
		case header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("/%s in the image is a link or a device, not a file", file)
		case header.Size > manifest.MaxFileBytes || header.Size > MaxKeptBytes-kept:
			limits := fmt.Sprintf("%d MiB a file or %d GiB in all", manifest.MaxFileBytes>>20, MaxKeptBytes>>30)
			return nil, fmt.Errorf("/%s in the image is beyond the limit of %s", file, limits)
		default:
			data, err := io.ReadAll(archive)
			if err != nil {
				return nil, err
			}
			files[file] = &fstest.MapFile{Data: data}
			kept += header.Size
		}
		total += header.Size
	}
}
