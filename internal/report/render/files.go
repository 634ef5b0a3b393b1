// Package render writes reports for people and for CI systems: text, JSON, JUnit, Markdown and HTML.
package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/olmconform/olmconform/internal/report"
)

var formats = map[string]func(io.Writer, *report.Report) error{
	report.FileName: writeJSON, "junit.xml": writeJUnit, "summary.md": writeMarkdown, "report.html": writeHTML,
}

// Write writes a file of each format into dir, which it creates. A file that fails does not keep the
// others from being written.
func Write(dir string, r *report.Report) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var errs []error
	for name, write := range formats {
		var content bytes.Buffer
		if err := write(&content, r); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
			continue
		}
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644))
	}
	return errors.Join(errs...)
}

// Remove takes an earlier run's reports, and the evidence that they name, out of dir.
func Remove(dir string) error {
	var errs []error
	if earlier, err := report.Read(filepath.Join(dir, report.FileName)); err == nil {
		for _, s := range earlier.Scenarios {
			if s.HasEvidence() {
				errs = append(errs, os.RemoveAll(filepath.Join(dir, s.Evidence)))
			}
		}
	}
	for name := range formats {
		if err := os.Remove(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func writeJSON(w io.Writer, r *report.Report) error { return printJSON(w, r) }

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
