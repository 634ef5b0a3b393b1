// Package manifest turns the bytes of a YAML or JSON file into documents. Its errors name the file
// and the line.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 256 << 20

// Document is one YAML document or top-level JSON value.
type Document struct {
	File string
	// Line is where the document starts.
	Line int
	// JSON breaks lines where the source does, so that an offset in it gives a line of the source.
	JSON json.RawMessage
}

// HasExtension reports whether a file's name says that it holds YAML or JSON.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// Read reads all of r, up to MaxFileBytes.
func Read(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err == nil && len(data) > MaxFileBytes {
		err = fmt.Errorf("larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// ReadFile reads and parses one file of fsys.
func ReadFile(fsys fs.FS, name string) ([]Document, error) {
	return parseFile(name, fsys.Open)
}

// ReadPath reads and parses one file on disk.
func ReadPath(name string) ([]Document, error) {
	return parseFile(name, os.Open)
}

func parseFile[F fs.File](name string, open func(string) (F, error)) ([]Document, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := Read(name, file)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Text returns data as UTF-8, following and dropping a byte-order mark.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse splits a YAML or JSON stream into its documents, leaving out empty ones.
func Parse(name string, data []byte) ([]Document, error) {
	text, err := Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !utf8.Valid(text) {
		line := 1 + slices.IndexFunc(bytes.Split(text, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8", name, line)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return parseYAML(name, text)
	}
	documents, err := parseJSON(name, text)
	if err != nil {
		// YAML may start with a brace too.
		if documents, yamlErr := parseYAML(name, text); yamlErr == nil {
			return documents, nil
		}
	}
	return documents, err
}

func parseJSON(name string, text []byte) ([]Document, error) {
	var documents []Document
	decoder := json.NewDecoder(bytes.NewReader(text))
	for line, counted := 1, 0; ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			// A Decoder's offsets are unreliable in a stream, so the bad value is scanned again alone.
			rest := text[decoder.InputOffset():]
			bad := Document{File: name, Line: 1 + newlines(text[:decoder.InputOffset()]), JSON: rest}
			return nil, bad.Decode(&raw)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+newlines(text[counted:start]), start
		documents = append(documents, Document{File: name, Line: line, JSON: raw})
	}
}

// Decode fills into as encoding/json does.
func (d Document) Decode(into any) error {
	err := json.Unmarshal(d.JSON, into)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return d.at(syntax.Offset).Errorf("%w", err)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return d.Errorf("%w", err)
	}
	field := strings.TrimSpace("the value " + mismatch.Field)
	// Guessing would turn the channel 4.10 into "4.1".
	if mismatch.Type.Kind() == reflect.String && (mismatch.Value == "number" || mismatch.Value == "bool") {
		return d.at(mismatch.Offset).Errorf("%s must be text but reads as a %s: put it in quotes", field, mismatch.Value)
	}
	return d.at(mismatch.Offset).Errorf("%s is of type %s, not %s", field, mismatch.Value, mismatch.Type.Kind())
}

// Errorf returns an error that starts with the document's file and line.
func (d Document) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", d.File, d.Line, fmt.Errorf(format, args...))
}

func (d Document) at(offset int64) Document {
	d.Line += newlines(d.JSON[:min(int(offset), len(d.JSON))])
	return d
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }
