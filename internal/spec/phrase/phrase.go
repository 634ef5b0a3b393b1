// Package phrase turns readable step templates into patterns, and a step's text into the typed
// arguments of its handler.
//
// In a template, {name} is a parameter, (a|b) is a choice that the handler receives as a string,
// a/b is a choice of single words that it does not, and [text] is optional. An absent parameter
// arrives as its zero value.
package phrase

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Parameters maps a parameter's name to a pattern with exactly one capturing group.
type Parameters map[string]string

// TableUnmarshaler is implemented by the type of a handler's last parameter if it takes a table.
type TableUnmarshaler interface {
	UnmarshalTable(rows [][]string) error
}

var templatePart = regexp.MustCompile(`\{[a-z ]+\}|\([^)]*\)|\w+(?:/\w+)+|.`)

// Pattern translates a template. An unknown parameter is a programming error, and panics.
func (p Parameters) Pattern(template string) string {
	return templatePart.ReplaceAllStringFunc(template, func(part string) string {
		switch {
		case part == "[":
			return "(?:"
		case part == "]":
			return ")?"
		case len(part) == 1:
			return regexp.QuoteMeta(part)
		case part[0] == '(':
			return part
		case part[0] == '{':
			pattern, known := p[part[1:len(part)-1]]
			if !known {
				panic("unknown parameter " + part + " in " + template)
			}
			return pattern
		}
		return "(?:" + strings.ReplaceAll(part, "/", "|") + ")"
	})
}

// Arguments converts captured texts and a table to values of the given types. It needs no cluster,
// so a mistake in a table is found before anything starts.
func Arguments(types []reflect.Type, texts []string, table [][]string) ([]reflect.Value, error) {
	values := make([]reflect.Value, len(types))
	tableTaken := false
	for i, t := range types {
		value := reflect.New(t)
		values[i] = value.Elem()
		var err error
		if target, ok := value.Interface().(TableUnmarshaler); ok {
			tableTaken = true
			if table != nil {
				err = target.UnmarshalTable(table)
			}
		} else if texts[i] != "" {
			err = setText(value.Interface(), texts[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if table != nil && !tableTaken {
		return nil, errors.New("this step takes no table")
	}
	return values, nil
}

func setText(target any, text string) (err error) {
	switch target := target.(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *int:
		*target, err = strconv.Atoi(text)
	default:
		value := reflect.ValueOf(target).Elem()
		if value.Kind() != reflect.String {
			return fmt.Errorf("a handler cannot take a %T", target)
		}
		value.SetString(text)
	}
	return err
}
