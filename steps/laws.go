package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/law"
)

var lawSentences = topic{"Rest and the laws", []sentence{
	{"the target comes to rest", "the target comes to rest",
		"Waits until it has [nothing more to do](laws.md#rest) for this scenario. It never fails.", (*scene).rest},
	{"(every law|the law)[ {name}] holds", `the law "no-way-back" holds`,
		"Ends any fault, waits for a rest of two seconds, and judges [the laws](laws.md). A name may go on to a clause.", (*scene).lawHolds},
}}

func (s *scene) rest(ctx context.Context) error {
	_, err := s.Rest(ctx)
	return err
}

// lawName is a law's id, perhaps with a clause.
type lawName string

func (n *lawName) UnmarshalText(text []byte) error {
	*n = lawName(text)
	_, err := law.Find(string(text))
	return err
}

func (s *scene) lawHolds(ctx context.Context, _ string, name lawName) error {
	trial, wanted := world.Trial{Laws: law.All, Thorough: true}, "every law to hold"
	if name != "" {
		named, _ := law.Find(string(name)) // It was found when the step was read.
		trial.Laws, wanted = []law.Law{named}, fmt.Sprintf("the law %s to hold", name)
	}
	breaches, err := s.Judge(ctx, trial)
	if err != nil {
		return err
	}
	s.Breaches = append(s.Breaches, breaches...)
	for _, breach := range breaches {
		if !strings.Contains(string(name), "/") || breach.ID() == string(name) {
			return mismatch(wanted, "%s: %s", breach.ID(), breach.Detail)
		}
	}
	return nil
}

func lintLaws(s scenario.Scenario, step scenario.Step) error {
	if text := strings.TrimPrefix(step.Text, IfPossible); text == "the law holds" || strings.HasPrefix(text, `every law "`) {
		return fmt.Errorf("write either %q or %q", "every law holds", `the law "NAME" holds`)
	}
	if step.Line != s.Steps[0].Line {
		return nil
	}
	for _, tag := range s.Tags {
		if id, breaks := strings.CutPrefix(tag, law.BreaksPrefix); breaks {
			if named, err := law.Find(id); err != nil {
				return fmt.Errorf("the tag %s: %w", tag, err)
			} else if named.ID != id {
				return fmt.Errorf("the tag %s must name a whole law", tag)
			}
		}
	}
	return nil
}

// offered tells the laws what the scenario has published.
func (s *scene) offered() law.Offered {
	offered := law.Offered{Catalogs: map[string]fixtures.Catalog{}}
	for _, c := range s.catalogs {
		offered.Bundles = slices.Concat(offered.Bundles, c.content(), c.withdrawn)
		isServed := slices.Contains([]string{publicImage, imageByDigest, inConfigMap}, c.contentIn) && !c.unpublished
		// A target need not know what a polled catalog offers until its next poll.
		if isServed && c.source.Spec.UpdateStrategy == nil {
			offered.Catalogs[c.source.Namespace+"/"+c.source.Name] = c.content()
		}
	}
	return offered
}
