package steps

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSplitList(t *testing.T) {
	for text, want := range map[string][]string{
		"":                  nil,
		" a ,, b,":          {"a", "b"},
		"all(a, b), not(c)": {"all(a, b)", "not(c)"},
		"open(a, b":         {"open(a, b"},
	} {
		if got := splitList(text); !slices.Equal(got, want) {
			t.Errorf("splitList(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestGlobMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a/*", "a/b/c", true},
		{"a*c", "abcd", false}, {"a*c*", "abcd", true}, {"a.c", "abc", false},
	} {
		if got := globMatches(c.pattern, c.text); got != c.want {
			t.Errorf("globMatches(%q, %q) = %t", c.pattern, c.text, got)
		}
	}
}

func TestEntriesFit(t *testing.T) {
	actual := []string{"A=1", "AB=2", "TWICE=1", "TWICE=1", "bare"}
	for wanted, want := range map[string]bool{
		"A=1, bare": true, "A=*": true, "no B": true,
		"A=2": false, "A": false, "B=1": false, "TWICE=1": false, "no A": false, "none": false,
	} {
		if got := entriesFit(wanted, actual); got != want {
			t.Errorf("entriesFit(%q) = %t", wanted, got)
		}
	}
}

// A setting that could be written but not read back would make every assertion about it fail, or
// every "none" pass.
func TestEveryPodSettingReadsBackAsWritten(t *testing.T) {
	for _, setting := range podSettings {
		d, err := buildBundle(settings{"package": "p", "version": "1.0.0", setting.name: setting.example}, plainNames, "image")
		if err != nil {
			t.Fatal(err)
		}
		template := d.Strategy().DeploymentSpecs[0].Spec.Template
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		s := newScene(testWorld())
		if seen := s.compareSettings(pod, settings{setting.name: setting.example}); seen != "" {
			t.Errorf("%s: %s", setting.name, seen)
		}
		if s.compareSettings(pod, settings{setting.name: none}) == "" {
			t.Errorf("%s is set, yet counts as none", setting.name)
		}
	}
}

func TestEveryTraitExampleBuilds(t *testing.T) {
	for _, trait := range bundleTraits {
		traits := settings{"package": "p", "version": "1.0.0", "provides": "Widget"}
		traits[trait.name] = trait.example
		if _, err := buildBundle(traits, plainNames, "image"); err != nil {
			t.Errorf("%s: %v", trait.name, err)
		}
	}
}
