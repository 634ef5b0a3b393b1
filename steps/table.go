package steps

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/phrase"
)

// none is the value that takes a setting away, or says that there must be none.
const none = "none"

// settings is a table of two columns, or one row of a table with a header: values by name.
type settings map[string]string

func (s *settings) UnmarshalTable(table [][]string) error {
	*s = settings{}
	for _, row := range table {
		if len(row) != 2 {
			return errors.New("the table needs two columns: a name and a value")
		}
		if _, twice := (*s)[row[0]]; twice {
			return fmt.Errorf("the table has %q twice", row[0])
		}
		(*s)[row[0]] = row[1]
	}
	return nil
}

// String is how a failure quotes the table. Values hold commas, so semicolons part the rows.
func (s settings) String() string {
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		rows = append(rows, name+": "+s[name])
	}
	return "{" + strings.Join(rows, "; ") + "}"
}

// read fills the settings from a table of two columns, and then checks them.
func (s *settings) read(table [][]string, check func(settings) error) error {
	if err := s.UnmarshalTable(table); err != nil {
		return err
	}
	return check(*s)
}

// records reads a table with a header into the settings of each row.
func records(table [][]string) ([]settings, error) {
	header := table[0]
	if len(table) < 2 {
		return nil, errors.New("the table needs a header and at least one row")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(header)))) < len(header) {
		return nil, errors.New("the table has two columns of one name")
	}
	var all []settings
	for _, row := range table[1:] {
		record := settings{}
		for i, cell := range row {
			record[header[i]] = cell
		}
		all = append(all, record)
	}
	return all, nil
}

// only refuses any name that is not known.
func (s settings) only(known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if slices.Contains(known, name) {
			continue
		}
		if nearest := phrase.Nearest(name, known); nearest != "" {
			return fmt.Errorf("the table cannot have %q; did you mean %q?", name, nearest)
		}
		return fmt.Errorf("the table cannot have %q; it may have: %s", name, strings.Join(known, ", "))
	}
	return nil
}

// entry is one name that a table may have, and what its value does to a T.
type entry[T any] struct {
	name, example, meaning string
	apply                  func(target T, value string) error
}

// dictionary is the names that one kind of table may have. They apply in its order, not the table's,
// so that one may build on another.
type dictionary[T any] []entry[T]

func (d dictionary[T]) names() []string {
	var all []string
	for _, e := range d {
		all = append(all, e.name)
	}
	return all
}

// apply uses those of the settings that the dictionary knows.
func (d dictionary[T]) apply(target T, s settings) error {
	for _, e := range d {
		if value := s[e.name]; value != "" {
			if err := e.apply(target, value); err != nil {
				return fmt.Errorf("%s %q: %w", e.name, value, err)
			}
		}
	}
	return nil
}

// always adapts a setter that cannot fail.
func always[T any](set func(T, string)) func(T, string) error {
	return func(target T, value string) error {
		set(target, value)
		return nil
	}
}

// eachItem adapts a setter of one item to a list. The list "none" has no items.
func eachItem[T any](set func(T, string) error) func(T, string) error {
	return func(target T, value string) error {
		for _, item := range items(value) {
			if err := set(target, item); err != nil {
				return err
			}
		}
		return nil
	}
}

func items(value string) []string {
	if value == none {
		return nil
	}
	return splitList(value)
}

func unlessNone(value string) string {
	if value == none {
		return ""
	}
	return value
}

func oneOf(value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("it must be one of: %s", strings.Join(choices, ", "))
}
