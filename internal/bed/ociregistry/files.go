package ociregistry

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"path"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

// Files returns the regular files that a container of the image would see.
func Files(image v1.Image) (fs.FS, error) {
	flattened := mutate.Extract(image)
	defer flattened.Close()
	files := fstest.MapFS{}
	for archive := tar.NewReader(flattened); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A layer that could not be read is reported only after the archive's end.
			_, err := io.Copy(io.Discard, flattened)
			return files, err
		} else if err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		files[path.Clean("/" + header.Name)[1:]] = &fstest.MapFile{Data: content}
	}
}
