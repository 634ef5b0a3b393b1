package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

// Write writes report.json, junit.xml, summary.md and report.html into dir, which it creates. A
// file that fails does not keep the others from being written.
func (r *Report) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		writeFile(filepath.Join(dir, "report.json"), r.writeJSON),
		writeFile(filepath.Join(dir, "junit.xml"), r.writeJUnit),
		writeFile(filepath.Join(dir, "summary.md"), r.writeMarkdown),
		writeFile(filepath.Join(dir, "report.html"), r.writeHTML),
	)
}

func writeFile(path string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

func (r *Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Read reads a report.json, given by its path or by that of its folder.
func Read(path string) (*Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "report.json")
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
