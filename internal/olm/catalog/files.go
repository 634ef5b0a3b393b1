package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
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
func ReadFS(fsys fs.FS) (declcfg.DeclarativeConfig, error) {
	var documents declcfg.DeclarativeConfig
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
		err = AddFile(&documents, fsys, name)
		if err != nil && !manifest.HasExtension(name) {
			return fmt.Errorf("%w (if the file is no part of the catalog, list it in %s)", err, ignoreFile)
		}
		return err
	})
	return documents, err
}

// WriteFS returns the files of a catalog with the given documents, valid or not.
func WriteFS(documents declcfg.DeclarativeConfig) (fs.FS, error) {
	var stream bytes.Buffer
	err := declcfg.WriteJSON(documents, &stream)
	return fstest.MapFS{"catalog.json": {Data: stream.Bytes(), Mode: 0o644}}, err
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

// AddFile adds the documents of one file. Its errors give the line, which those of declcfg do not.
func AddFile(to *declcfg.DeclarativeConfig, fsys fs.FS, name string) error {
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
		if meta.Schema == "" {
			return document.Errorf("the document has no schema")
		}
		loaded, err := declcfg.LoadSlice([]*declcfg.Meta{{Schema: meta.Schema, Blob: document.JSON}})
		if err != nil {
			return cmp.Or(document.Decode(newDocument(meta.Schema)), document.Errorf("%w", err))
		}
		to.Merge(loaded)
	}
	return nil
}

func newDocument(schema string) any {
	return map[string]any{
		declcfg.SchemaPackage: new(declcfg.Package), declcfg.SchemaChannel: new(declcfg.Channel),
		declcfg.SchemaBundle: new(declcfg.Bundle), declcfg.SchemaDeprecation: new(declcfg.Deprecation),
	}[schema]
}
