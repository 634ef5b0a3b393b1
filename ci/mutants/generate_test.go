package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const before, after = "package p\nfunc f() {\n", "\n}\n"

func TestGenerate(t *testing.T) {
	for name, c := range map[string]struct {
		code, want string
		ids        []string
	}{
		"a condition": {"if a || b {}", "if mutant.On(1) != (a || b) {}", []string{"negate a || b"}},
		"cases without a tag": {
			"switch { case a: default: }; switch x { case b: }", "switch { case mutant.On(1) != (a): default: }; switch x { case b: }",
			[]string{"negate a"},
		},
		"the same code twice": {"if a {}; if a {}", "if mutant.On(1) != (a) {}; if mutant.On(2) != (a) {}", []string{"negate a", "negate a (2)"}},
		"a loop": {
			"for range all { g() }", "var later1 bool; for range all { if later1 && mutant.On(1) { break }; later1 = true; g() }",
			[]string{"first-only all"},
		},
		"a loop keeps its label": {
			"next: for range all {}", "var later1 bool; next: for range all { if later1 && mutant.On(1) { break }; later1 = true;}",
			[]string{"first-only all"},
		},
		"a write": {
			"c.For(x).Create(ctx, x)", "mutant.Write(1, func() error { return c.For(x).Create(ctx, x) })", []string{"unwrite Create(ctx, x)"},
		},
		"a write that begins and one that ends a condition": {
			"if c.Delete(ctx) == c.Update(ctx) {}",
			"if mutant.On(1) != (mutant.Write(2, func() error { return c.Delete(ctx) }) == " +
				"mutant.Write(3, func() error { return c.Update(ctx) })) {}",
			[]string{"negate c.Delete(ctx) == c.Update(ctx)", "unwrite Delete(ctx)", "unwrite Update(ctx)"},
		},
		"watches in a chain": {
			"m.Controller(n).For(a).\nOwns(b).Complete(r)",
			"m.Controller(n).Unless(mutant.On(2), func(c2 *kube.Controller) *kube.Controller { return c2.For(a) }).\n" +
				"Unless(mutant.On(1), func(c1 *kube.Controller) *kube.Controller { return c1.Owns(b) }).Complete(r)",
			[]string{"unwatch Owns(b)", "unwatch For(a)"},
		},
		"a check for an error":     {code: "if err != nil {}"},
		"a set's Delete":           {code: "set.Delete(x)"},
		"a client's For":           {code: "r.client.For(owner)"},
		"a loop that has no items": {code: "for g() {}"},
	} {
		t.Run(name, func(t *testing.T) {
			source := []byte(before + c.code + after)
			mutants, err := generate(sourceDir+"/p/p.go", source)
			require.NoError(t, err)
			var ids []string
			for i, m := range mutants {
				m.number, ids = i+1, append(ids, strings.TrimPrefix(m.id, "p/p.go f: "))
			}
			require.Equal(t, c.ids, ids)
			if ids == nil {
				return
			}
			got, err := instrument(source, mutants)
			require.NoError(t, err)
			assert.Equal(t, `package p; import "`+switchPackage+"\"\nfunc f() {\n"+c.want+after, string(got))
			_, err = parser.ParseFile(token.NewFileSet(), "", got, 0)
			assert.NoError(t, err)
		})
	}
}

func TestWhatTheCompilerRefusesIsLeftOut(t *testing.T) {
	kept := []*mutant{{file: "a/b.go", line: 1}, {file: "a/c.go", line: 12}}
	all := append([]*mutant{{file: "a/b.go", line: 12}}, kept...)
	assert.Equal(t, kept, withoutRefused(all, "# a\noverlay/a/b.go:12:7: too many return values\n"))
}

// A renamed method, package or function would otherwise take its mutants or its excuse away unnoticed.
func TestTheTablesFitTheReference(t *testing.T) {
	t.Chdir("../..")
	all, err := findMutants()
	require.NoError(t, err)
	var ids string
	count := map[kind]int{}
	for _, m := range all.mutants {
		ids += "\n" + m.id
		count[m.kind]++
	}
	for _, k := range kinds {
		assert.Greater(t, count[k], 30, k)
	}
	for _, entry := range areas {
		for prefix := range strings.FieldsSeq(entry.prefixes) {
			assert.True(t, strings.Contains(ids, "\n"+prefix), "no mutant is in %s", prefix)
		}
		for area := range strings.FieldsSeq(entry.areas) {
			assert.DirExists(t, featuresDir+"/"+area)
		}
	}
	excuses, err := loadExcuses(survivorsSource)
	require.NoError(t, err)
	for id := range excuses {
		assert.True(t, strings.Contains(ids+"\n", "\n"+id+"\n"), "%s names a mutant that has gone: %s", survivorsFile, id)
	}
}
