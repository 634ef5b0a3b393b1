package manifest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/olm/manifest"
)

func TestParseGivesTheSameDocumentsHoweverAFileWasSaved(t *testing.T) {
	const clean = "name: café\nlist: [1, true]\n---\nname: b\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":                 clean,
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":       "\ufeff" + clean,
		"UTF-16":                utf16,
		"comments and blanks":   "# one\n---\n\n---\n" + clean + "...\n---\n# nothing\n",
		"JSON stream":           "{\"name\": \"café\",\n\t\"list\": [1, true]}{\"name\": \"b\"}",
		"JSON after a mark":     "\ufeff" + `{"name": "caf\u00e9", "list": [1, true]} {"name": "b"}`,
		"JSON with separators":  `{"name": "café", "list": [1, true]}` + "\n---\n" + `{"name": "b"}`,
		"flow style":            "{name: café, list: [1, yes]}\n---\n{name: b}",
		"a key twice":           "name: old\n" + clean,
		"merges":                "<<: [{name: café}, {name: x, list: []}]\nlist: [1, on]\n---\nname: b\n",
		"no newline at the end": strings.TrimSpace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := manifest.Parse("f", []byte(text))
			require.NoError(t, err)
			require.Len(t, documents, 2)
			assert.JSONEq(t, `{"name": "café", "list": [1, true]}`, string(documents[0].JSON))
			assert.JSONEq(t, `{"name": "b"}`, string(documents[1].JSON))
		})
	}
}

func TestScalarsReadAsKubernetesReadsThem(t *testing.T) {
	for _, scalar := range []string{
		"1.2.3", "1.0", "0x1F", "0644", "1e3", "9007199254740993", "~", "", "no", `"no"`, "!!str yes", "Off",
		"2020-01-02", "2020-01-02T03:04:05Z", "2020-01-02 03:04:05", "12:30", "|\n  yes\n", "!!binary aGk=", "=",
	} {
		source := []byte("value: " + scalar)
		want, err := yaml.YAMLToJSON(source)
		require.NoError(t, err)
		documents, err := manifest.Parse("f", source)
		require.NoError(t, err)
		assert.Equal(t, string(want), strings.ReplaceAll(string(documents[0].JSON), "\n", ""), scalar)
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	bomb, mergeBomb := "a0: &a0 [x, x]\n", "a0: &a0 {k: v}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for name, test := range map[string]struct{ text, want string }{
		"tab":                  {"a: 1\n---\nb:\n\tc: 1\n", `^f:4: found a tab`},
		"unquoted version":     {"---\nname: a\n---\n# note\nitems:\n\n  - name: 4.10\n", `^f:7: .*items.name must be text .* quotes`},
		"unquoted boolean":     {"name: no\n", `^f:1: .*must be text`},
		"list for text":        {"\n\nname: [a]\n", `^f:3: .*name is of type array`},
		"JSON number":          {"{}\n{\n\"name\": 1}", `^f:3: .*must be text`},
		"JSON syntax":          {"{}\n{\n\"a\": 1\n\"b\": 2}", `^f:4: invalid character`},
		"cut JSON":             {"{}\n{\"a\":\n", `^f:\d: unexpected end`},
		"text after dedenting": {"  a: 1\nb: 2\n", `^f:\d: did not find expected`},
		"template":             {"a: 1\nname: {{ .Name }}\n", `^f:2: .*template`},
		"alias bomb":           {bomb, `^f:\d+: aliases expand`},
		"merge bomb":           {mergeBomb, `^f:\d+: aliases expand`},
		"alias cycle":          {"a: &a [*a]\n", `^f:1: nested deeper`},
		"deep YAML":            {strings.Repeat("[", 2*manifest.MaxDepth), `^f.*max depth`},
		"deep JSON":            {strings.Repeat(`{"a":`, 2*manifest.MaxDepth), `^f:1: .*max depth`},
		"Latin-1":              {"a: 1\nname: caf\xe9 au lait\n", `^f:2: .*UTF-8`},
		"Latin-1 in JSON":      {"{\n\"name\": \"caf\xe9\"}", `^f:2: .*UTF-8`},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := manifest.Parse("f", []byte(test.text))
			for _, document := range documents {
				var into struct {
					Name  string `json:"name"`
					Items []struct {
						Name string `json:"name"`
					} `json:"items"`
				}
				if err == nil {
					err = document.Decode(&into)
				}
			}
			require.Error(t, err)
			assert.Regexp(t, test.want, err.Error())
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadStopsAtTheLimit(t *testing.T) {
	_, err := manifest.Read("f", io.Reader(endless{}))
	assert.EqualError(t, err, "f: larger than the limit of 256 MiB")
}

func TestWhatIsWrittenAsYAMLIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, err := yaml.Marshal(rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.String())).Draw(t, "value"))
		var want, got map[string][]string
		if err != nil || yaml.Unmarshal(text, &want) != nil {
			t.Skip("Kubernetes' own YAML cannot hold it")
		}
		documents, err := manifest.Parse("f", text)
		require.NoError(t, err)
		require.NoError(t, documents[0].Decode(&got))
		require.Equal(t, want, got)
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x [1, {b: no}]\nc: *x\n---\n- 1", "{\"a\": 1}\n{}", "<<: {a: 1}\nb: |\n  c\n", "\xff\xfea\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := manifest.Parse("name", data)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "name:"), err)
		}
		for _, document := range documents {
			require.True(t, json.Valid(document.JSON), "%s", document.JSON)
			require.Positive(t, document.Line)
			require.NotEmpty(t, bytes.TrimSpace(document.JSON))
		}
	})
}
