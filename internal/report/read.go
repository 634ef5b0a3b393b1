package report

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// FileName is the name of a report in its folder.
const FileName = "report.json"

// Read reads a report.json, given by its path or by that of its folder.
func Read(path string) (*Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	documents, err := manifest.ReadPath(path)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s: not a report: it holds %d documents", path, len(documents))
	}
	var r Report
	if err := documents[0].Decode(&r); err != nil {
		return nil, err
	}
	if r.SchemaVersion != SchemaVersion {
		return nil, fmt.Errorf("%s: not a report of this olmconform: its schemaVersion is %d, not %d", path, r.SchemaVersion, SchemaVersion)
	}
	return &r, nil
}
