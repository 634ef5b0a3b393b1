package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	ignore "github.com/sabhiram/go-gitignore"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// ConfigsLabel is the image label that names the folder of a file-based catalog.
const ConfigsLabel = "operators.operatorframework.io.index.configs.v1"

const ignoreFile = ".indexignore"

// LoadFS loads a file-based catalog.
func LoadFS(fsys fs.FS) (*Catalog, error) {
	documents, err := ReadFS(fsys)
	if err != nil {
		return nil, err
	}
	return New(documents)
}

// ReadFS reads every file of a file-based catalog, but for hidden ones and those that an
// .indexignore excludes.
func ReadFS(fsys fs.FS) (Documents, error) {
	var documents Documents
	rules := map[string]*ignore.GitIgnore{}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir():
			rules[name], err = readIgnoreFile(fsys, name)
			return err
		case hidden || ignored(rules, name):
			return nil
		}
		err = documents.AddFile(fsys, name)
		if err != nil && !manifest.HasExtension(name) {
			return fmt.Errorf("%w (if the file is no part of the catalog, list it in %s)", err, ignoreFile)
		}
		return err
	})
	return documents, err
}

func readIgnoreFile(fsys fs.FS, dir string) (*ignore.GitIgnore, error) {
	data, err := fs.ReadFile(fsys, path.Join(dir, ignoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text, err := manifest.Text(data)
	return ignore.CompileIgnoreLines(strings.Split(string(text), "\n")...), err
}

func ignored(rules map[string]*ignore.GitIgnore, name string) bool {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if rules[dir].MatchesPath(strings.TrimPrefix(name, dir+"/")) {
			return true
		}
	}
	return false
}

// AddFile adds the documents of one file. Those of unknown schemas are left out.
func (d *Documents) AddFile(fsys fs.FS, name string) error {
	documents, err := manifest.ReadFile(fsys, name)
	if err != nil {
		return err
	}
	for _, document := range documents {
		var meta struct {
			Schema string `json:"schema"`
		}
		if err := document.Decode(&meta); err != nil {
			return err
		}
		switch meta.Schema {
		case "":
			err = document.Errorf("the document has no schema")
		case SchemaPackage:
			err = decodeOnto(&d.Packages, document)
		case SchemaChannel:
			err = decodeOnto(&d.Channels, document)
		case SchemaBundle:
			err = decodeOnto(&d.Bundles, document)
		case SchemaDeprecations:
			err = decodeOnto(&d.Deprecations, document)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func decodeOnto[T any](list *[]T, document manifest.Document) error {
	var item T
	err := document.Decode(&item)
	*list = append(*list, item)
	return err
}
