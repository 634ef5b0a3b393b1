package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/olmconform/olmconform/internal/report/plain"
)

// table is a titled table that can be printed as text or as Markdown.
type table struct {
	title  string
	header []string
	rows   [][]string
	// links gives the address for a first cell that has one.
	links map[string]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) printText(w io.Writer) {
	if len(t.rows) == 0 {
		return
	}
	columns := newTable(w)
	for _, row := range append([][]string{t.header}, t.rows...) {
		fmt.Fprintln(columns, strings.Join(mapped(row, plain.Line), "\t"))
	}
	_ = columns.Flush()
	fmt.Fprintln(w)
}

func (t *table) printMarkdown(w io.Writer) {
	if len(t.rows) == 0 {
		return
	}
	if t.title != "" {
		fmt.Fprintf(w, "## %s\n\n", t.title)
	}
	fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(mapped(t.header, markdownText), " | "), strings.Repeat("---|", len(t.header)))
	for _, row := range t.rows {
		cells := mapped(row, markdownText)
		if url := t.links[row[0]]; url != "" {
			cells[0] = "[" + cells[0] + "](" + url + ")"
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Fprintln(w)
}

// markdownText escapes whatever could start inline markup or end a cell.
func markdownText(text string) string {
	var escaped strings.Builder
	for _, r := range plain.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func mapped[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
