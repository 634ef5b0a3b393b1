// Package selfcheck proves that scenarios can fail. It runs them against no implementation at all,
// and against a good one whose traffic a saboteur bends until a bug's symptom is back.
package selfcheck

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/olmconform/olmconform/internal/bed/fault"
)

//go:embed saboteurs/*.yaml
var saboteurFiles embed.FS

// Saboteur brings one symptom back, and says which scenarios must notice.
type Saboteur struct {
	// ID is the file's name: a bug's id, or a few words for a general fault.
	ID      string       `yaml:"-"`
	Symptom string       `yaml:"symptom"`
	Rules   []fault.Rule `yaml:"rules"`
	Victims []Victim     `yaml:"victims"`
	// Control is a scenario that must pass under the same rules, so they do not just break everything.
	Control string `yaml:"control"`
}

// Victim is a scenario that must fail, at the step whose text holds Step.
type Victim struct {
	Scenario string `yaml:"scenario"`
	Step     string `yaml:"step"`
}

// Saboteurs returns those that ship with the suite.
func Saboteurs() ([]Saboteur, error) {
	names, err := fs.Glob(saboteurFiles, "saboteurs/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []Saboteur
	for _, name := range names {
		data, err := saboteurFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		saboteur, err := parseSaboteur(strings.TrimSuffix(path.Base(name), ".yaml"), data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, saboteur)
	}
	return all, nil
}

func parseSaboteur(id string, data []byte) (Saboteur, error) {
	saboteur := Saboteur{ID: id}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&saboteur); err != nil {
		return saboteur, err
	}
	if saboteur.Symptom == "" || saboteur.Control == "" || len(saboteur.Rules) == 0 || len(saboteur.Victims) == 0 {
		return saboteur, errors.New("a saboteur needs a symptom, rules, victims and a control")
	}
	for _, victim := range saboteur.Victims {
		if victim.Scenario == "" || victim.Step == "" {
			return saboteur, errors.New("a victim needs a scenario and a step")
		}
	}
	for i, rule := range saboteur.Rules {
		if err := rule.Validate(); err != nil {
			return saboteur, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return saboteur, nil
}
