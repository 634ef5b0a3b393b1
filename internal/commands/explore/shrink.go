package explore

import (
	"fmt"
	"slices"
	"strings"
)

// oracle says for each walk whether it still shows the finding. It may try them side by side.
type oracle func([]walk) []bool

// edit makes a walk smaller. Edits can be applied in any order.
type edit func(walk) walk

// shrink drops whole subjects, then runs of moves, then single ones, and then simplifies tables. A run of a walk mostly
// waits, so the edits of a round are tried at once. Most of a table is beside the point, so its edits go in threes first.
func shrink(w walk, shows oracle) walk {
	for _, edits := range []func(walk) []edit{dropSubjects, dropRuns(3), dropRuns(1)} {
		w = applyHarmless(w, edits(w), shows)
	}
	var groups []edit
	for group := range slices.Chunk(simplifyTables(w), 3) {
		groups = append(groups, together(group))
	}
	w = applyHarmless(w, groups, shows)
	return applyHarmless(w, append(simplifyTables(w), dropRuns(1)(w)...), shows)
}

func together(edits []edit) edit {
	return func(w walk) walk {
		for _, e := range edits {
			w = e(w)
		}
		return w
	}
}

// applyHarmless applies as many of the edits as keep the finding.
func applyHarmless(w walk, edits []edit, shows oracle) walk {
	var alone []walk
	for _, e := range edits {
		alone = append(alone, e(w))
	}
	var harmless []edit
	for i, shown := range shows(alone) {
		if shown {
			harmless = append(harmless, edits[i])
		}
	}
	if len(harmless) == 0 {
		return w
	}
	return applyTogether(harmless[0](w), harmless[1:], shows)
}

// applyTogether halves the edits until they keep the finding, since two that are harmless alone need not be so together.
func applyTogether(w walk, edits []edit, shows oracle) walk {
	switch edited := together(edits)(w); {
	case len(edits) == 0 || shows([]walk{edited})[0]:
		return edited
	case len(edits) == 1:
		return w
	}
	half := len(edits) / 2
	return applyTogether(applyTogether(w, edits[:half], shows), edits[half:], shows)
}

func dropMoves(moves walk) edit {
	return func(w walk) walk {
		return w.keep(func(m move) bool {
			return !slices.ContainsFunc(moves, func(dropped move) bool { return dropped.id == m.id })
		})
	}
}

// dropSubjects drops all that is done in one namespace, or to one package.
func dropSubjects(w walk) []edit {
	var edits []edit
	for _, subject := range []string{`"north"`, `"south"`, `"` + lamp, `"` + wick} {
		about := w.keep(func(m move) bool {
			adds := len(m.Table) == 2 && `"`+m.Table[1][0] == subject
			return adds || strings.Contains(strings.ToLower(m.Text), subject)
		})
		if len(about) > 0 && len(about) < len(w) {
			edits = append(edits, dropMoves(about))
		}
	}
	return edits
}

// dropRuns leaves the set-up to dropSubjects.
func dropRuns(length int) func(walk) []edit {
	return func(w walk) []edit {
		var edits []edit
		if actions := w.keep(func(m move) bool { return m.action != "" }); length == 1 || len(actions) > 2*length+1 {
			for run := range slices.Chunk(actions, length) {
				edits = append(edits, dropMoves(run))
			}
		}
		return edits
	}
}

func listsBundles(m move) bool { return len(m.Table) > 0 && m.Table[0][0] == "package" }

// simplifyTables drops a trait or a bundle from every catalog at once, or one setting of a new subscription.
func simplifyTables(w walk) []edit {
	var edits []edit
	seen := map[string]bool{"package": true, "version": true, "replaces": true, "catalog": true}
	once := func(key string, e edit) {
		if !seen[key] {
			seen[key], edits = true, append(edits, e)
		}
	}
	for _, m := range w {
		for i, row := range m.Table {
			switch {
			case listsBundles(m) && i == 0:
				for _, column := range row {
					once(column, dropColumn(column))
				}
			case listsBundles(m):
				once(row[0]+row[1], dropRows(func(other move, cells []string) bool {
					return listsBundles(other) && slices.Equal(cells[:2], row[:2])
				}))
			case len(m.Table) > 1 && !seen[row[0]]:
				once(fmt.Sprint(m.id, row[0]), dropRows(func(other move, cells []string) bool { return other.id == m.id && cells[0] == row[0] }))
			}
		}
	}
	return edits
}

func dropColumn(name string) edit {
	return editTables(func(m move) (table [][]string) {
		at := slices.Index(m.Table[0], name)
		if !listsBundles(m) || at < 0 {
			return m.Table
		}
		for _, row := range m.Table {
			table = append(table, slices.Delete(slices.Clone(row), at, at+1))
		}
		return table
	})
}

func dropRows(unwanted func(move, []string) bool) edit {
	return editTables(func(m move) [][]string {
		return slices.DeleteFunc(slices.Clone(m.Table), func(row []string) bool { return unwanted(m, row) })
	})
}

// editTables also drops the moves that are left without a bundle.
func editTables(change func(move) [][]string) edit {
	return func(w walk) walk {
		w = slices.Clone(w)
		for i, m := range w {
			if m.Table != nil {
				w[i].Table = change(m)
			}
		}
		return w.keep(func(m move) bool { return !listsBundles(m) || len(m.Table) > 1 })
	}
}
