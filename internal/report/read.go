package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// What a report's folder holds.
const (
	// FileName is the report itself.
	FileName = "report.json"
	// EvidenceDir has a folder for each failure.
	EvidenceDir = "failures"
)

var evidenceFolder = regexp.MustCompile(`^` + EvidenceDir + `/[\w-]+$`)

// HasEvidence reports whether Evidence names a folder such as a run makes, and no other place.
func (s Scenario) HasEvidence() bool { return evidenceFolder.MatchString(s.Evidence) }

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
