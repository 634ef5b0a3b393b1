package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const sourceDir = "reference/internal"

// spared are the packages that the running controller does not use.
var spared = []string{"kubetest", "preflight"}

var (
	//go:embed overlay/switch.go.txt
	switchSource []byte
	//go:embed overlay/watch.go.txt
	watchSource []byte
)

// population is every mutant of the reference.
type population struct {
	mutants []*mutant
	sources map[string][]byte
	// digest changes with the reference, and with what the generator makes of it.
	digest string
}

func findMutants() (*population, error) {
	p, hash := &population{sources: map[string][]byte{}}, sha256.New()
	err := filepath.WalkDir(filepath.Dir(sourceDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		if p.sources[path], err = os.ReadFile(path); err != nil {
			return err
		}
		hash.Write(p.sources[path])
		if !strings.HasPrefix(path, sourceDir) || filepath.Ext(path) != ".go" || slices.Contains(spared, filepath.Base(filepath.Dir(path))) {
			return nil
		}
		found, err := generate(path, p.sources[path])
		p.mutants = append(p.mutants, found...)
		return err
	})
	for i, m := range p.mutants {
		m.number = i + 1
		hash.Write([]byte(m.id))
	}
	p.digest = fmt.Sprintf("%x", hash.Sum(nil)[:6])
	return p, err
}

// build makes one program with every mutant behind a switch, since linking one for each would cost
// more than its scenarios do. Mutants that the compiler refuses leave the population.
func (p *population) build(ctx context.Context, dir, program string) error {
	for {
		overlay, err := p.writeOverlay(filepath.Join(dir, "overlay"))
		if err != nil {
			return err
		}
		out, err := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w",
			"-o", program, "./cmd/olm-reference").CombinedOutput()
		if err == nil {
			return nil
		}
		before := len(p.mutants)
		if p.mutants = withoutRefused(p.mutants, string(out)); len(p.mutants) == before {
			return fmt.Errorf("building the reference: %w\n%s", err, out)
		}
	}
}

func withoutRefused(mutants []*mutant, compilerOutput string) []*mutant {
	return slices.DeleteFunc(mutants, func(m *mutant) bool { return strings.Contains(compilerOutput, fmt.Sprintf("%s:%d:", m.file, m.line)) })
}

func (p *population) writeOverlay(dir string) (path string, err error) {
	files := map[string][]byte{sourceDir + "/mutant/switch.go": switchSource, sourceDir + "/kube/mutant.go": watchSource}
	byFile := map[string][]*mutant{}
	for _, m := range p.mutants {
		byFile[m.file] = append(byFile[m.file], m)
	}
	for file, mutants := range byFile {
		if files[file], err = instrument(p.sources[file], mutants); err != nil {
			return "", err
		}
	}
	replace := map[string]string{}
	for file, content := range files {
		replace[file] = filepath.Join(dir, file)
		if err := writeFile(replace[file], content); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "overlay.json")
	return path, writeFile(path, index)
}

// writeFile leaves no half of a file, even if the program is killed.
func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
