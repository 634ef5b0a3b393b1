package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
)

func newMergeCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Judge the parts of a sharded run as one",
		Long: `merge reads the reports that "run --shard I/N" wrote, and gives the verdicts and the exit status of
the whole run. It refuses parts that differ in their target, versions or selection. A missing part
makes the run incomplete, with exit status 4.`,
		Example: "  olmconform merge part-1 part-2 part-3 --report-dir report",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(command *cobra.Command, paths []string) error { return merge(command, paths, dir) },
	}
	command.Flags().StringVar(&dir, "report-dir", "", "`folder` for the whole run's reports, and the evidence of its failures")
	registerAllowSkips(command)
	return command
}

func merge(command *cobra.Command, paths []string, dir string) error {
	if slices.ContainsFunc(paths, func(path string) bool { return sameFolder(folderOf(path), dir) }) {
		return errors.New("--report-dir must not be the folder of a part")
	}
	if err := errors.Join(clearReportDir(dir), prepareFolder("--report-dir", dir)); err != nil {
		return err
	}
	var parts []report.Part
	for _, path := range paths {
		r, err := report.Read(path)
		if errors.Is(err, fs.ErrNotExist) && len(paths) > 1 {
			fmt.Fprintln(command.ErrOrStderr(), "There is no report in", path) // A part that could not start leaves none.
			continue
		} else if err != nil {
			return err
		}
		parts = append(parts, report.Part{Name: path, Report: r})
	}
	if len(parts) == 0 {
		return errors.New("none of the folders holds a report")
	}
	whole, missing, err := report.Merge(parts)
	if err != nil {
		return err
	}
	if err := errors.Join(gatherEvidence(whole, parts, dir), publish(command, whole, dir)); err != nil {
		return unavailable(err)
	}
	switch {
	case whole.Error != "":
		return unavailable(errors.New(plain.Line(whole.Error)))
	case len(missing) > 0 && !whole.Failed():
		return exitError{status: exitInconclusive, err: fmt.Errorf("the run is incomplete: it lacks the parts %v", missing)}
	}
	return verdict(command, whole)
}

// gatherEvidence copies the evidence of each failure to dir, if there is one.
func gatherEvidence(whole *report.Report, parts []report.Part, dir string) error {
	homes := map[string]string{}
	for _, part := range parts {
		for _, s := range part.Scenarios {
			homes[s.ID] = folderOf(part.Name)
		}
	}
	var errs []error
	for i, s := range whole.Scenarios {
		source := filepath.Join(homes[s.ID], s.Evidence)
		evidence := &whole.Scenarios[i].Evidence
		switch _, err := os.Stat(source); {
		case err != nil || !s.HasEvidence():
			*evidence = ""
		case dir == "":
			*evidence = source
		default:
			*evidence = fmt.Sprintf("%s-%d", s.Evidence, i+1) // Each part has numbered its own from 1.
			copied := filepath.Join(dir, *evidence)
			errs = append(errs, os.RemoveAll(copied), os.CopyFS(copied, os.DirFS(source)))
		}
	}
	return errors.Join(errs...)
}

// folderOf takes a report's file or its folder.
func folderOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return path
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
