package phrase

import (
	"reflect"
	"regexp"
	"slices"
	"testing"
)

func TestPattern(t *testing.T) {
	pattern := regexp.MustCompile("^" + Parameters{"n": `(\d+)`}.Pattern("there is/are[ (at most)] {n} v1.0") + "$")
	for text, want := range map[string][]string{
		"there is 1 v1.0":           {"", "1"},
		"there are at most 12 v1.0": {"at most", "12"},
		"there is 1 v1x0":           nil,
		"there be 1 v1.0":           nil,
	} {
		got := pattern.FindStringSubmatch(text)
		if (got == nil) != (want == nil) || got != nil && !slices.Equal(got[1:], want) {
			t.Errorf("%q captured %q, want %q", text, got, want)
		}
	}
}

func TestArguments(t *testing.T) {
	types := []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[int]()}
	values, err := Arguments(types, []string{"a", "7", ""}, nil)
	if err != nil || values[0].String() != "a" || values[1].Int() != 7 || values[2].Int() != 0 {
		t.Errorf("got %v, %v", values, err)
	}
	if _, err := Arguments(types, []string{"a", "7", ""}, [][]string{{"x"}}); err == nil {
		t.Error("a table that no parameter takes was accepted")
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{`"lantern" 1.0.0 is installed`, `the catalog is ready`}
	for text, want := range map[string]string{
		`"etcd" 0.9.4 was installed`: candidates[0], `the catalogue is READY`: candidates[1], `xyzzy`: "",
	} {
		if got := Nearest(text, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMisspelt(t *testing.T) {
	known := []string{"Rule", "Failed", "Installed", "Installing", "ResolutionFailed"}
	for text, want := range map[string]string{
		"Failed": "", "failed": "Failed", "Faild": "Failed", "Fialed": "Failed", "Failled": "Failed", "Fault": "", "": "",
		"rule": "Rule", "Role": "", "Instaling": "Installing", "ResolutonFaild": "ResolutionFailed", "Resolution": "",
	} {
		if got := Misspelt(text, known); got != want {
			t.Errorf("Misspelt(%q) = %q, want %q", text, got, want)
		}
	}
}
