package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
)

// FindBinary returns the path of olmconform, which holds the control plane. Tests and other
// projects' suites are programs of their own, and would take minutes to link it themselves.
func FindBinary() (string, error) {
	if named := os.Getenv("OLMCONFORM"); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("$OLMCONFORM: %w", err)
		}
		return filepath.Abs(path)
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(build.Path, "/cmd/olmconform") {
		return os.Executable()
	}
	path, err := exec.LookPath("olmconform")
	if err != nil {
		return "", errors.New("the sandbox needs the olmconform program: put it on PATH, or set $OLMCONFORM to its path")
	}
	return path, nil
}
