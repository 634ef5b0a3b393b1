package scenario

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MaxFileBytes is the largest feature file that is read.
const MaxFileBytes = 4 << 20

// LoadFS reads every feature file in a tree. Locations start with root.
func LoadFS(tree fs.FS, root string) ([]Scenario, error) {
	var scenarios []Scenario
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			// Editors and archivers leave hidden twins of a file, such as ._a.feature.
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir() || !strings.EqualFold(filepath.Ext(name), ".feature"):
			return nil
		}
		file, err := tree.Open(name)
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		defer file.Close()
		found, err := read(filepath.Join(root, name), file)
		scenarios = append(scenarios, found...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("%s holds no .feature file", root)
	}
	return scenarios, checkIDs(scenarios)
}

// LoadPaths reads feature files, and the feature files in folders.
func LoadPaths(paths []string) ([]Scenario, error) {
	var scenarios []Scenario
	for _, path := range paths {
		found, err := loadPath(path)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, found...)
	}
	return scenarios, checkIDs(scenarios)
}

func loadPath(path string) ([]Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return LoadFS(os.DirFS(path), path)
	}
	return read(path, file)
}

func read(name string, file io.Reader) ([]Scenario, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("%s: a feature file may have at most %d MiB", name, MaxFileBytes>>20)
	}
	return Parse(name, content)
}

func checkIDs(scenarios []Scenario) error {
	first := map[string]Scenario{}
	for _, s := range scenarios {
		if earlier, taken := first[s.ID]; taken {
			return fmt.Errorf("%s: the id %q is already used at %s", s.Location(), s.ID, earlier.Location())
		}
		first[s.ID] = s
	}
	return nil
}
