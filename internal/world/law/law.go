// Package law holds what must be true of an OLM whatever was done to it. Each law is a pure function of a Record.
package law

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/spec/phrase"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// Record is all that is known of one run of a scenario.
type Record struct {
	// Token is in the scenario's unique names.
	Token   string
	Journal observe.View
	// Writes are the scenario's own. All else was done by the target, or by Kubernetes.
	Writes  []observe.Write
	Rests   []Rest
	Offered Offered
	// Lost has the creations of custom objects that are no longer there.
	Lost []observe.Write
	Twin *Twin
}

// Rest is a moment at which the target was seen to be at rest, with what was offered then.
type Rest struct {
	At      time.Time
	Offered Offered
}

// Offered is what a scenario has published. It leaves out bundles from disk.
type Offered struct {
	// Bundles has all that were ever in a catalog.
	Bundles fixtures.Catalog
	// Catalogs has the content of those that a target can be expected to be up to date with, by "namespace/name".
	Catalogs map[string]fixtures.Catalog
}

// Law is something that always holds.
type Law struct {
	ID, Profile string
	// Rule states it in a line.
	Rule string
	// Clauses name the ways in which it can be broken.
	Clauses []string
	// past reads the history, which nothing can mend. atRest reads the end state. Either may be nil.
	past, atRest func(*facts)
}

// The ids that other packages need.
const (
	GoesQuiet     = "goes-quiet"
	HistoryIsMoot = "history-does-not-matter"
	beyond        = "beyond"
	// BreaksPrefix starts the tag of a scenario that breaks a law on purpose.
	BreaksPrefix = "@breaks:"
)

// All lists the laws, the gravest first.
var All = []Law{
	dataStays, noWayBack, rightsHaveASource, neighboursAreSafe, statusIsTrue, noSilentStall, nothingIsLeft, goesQuiet, historyIsMoot,
}

// Breach is one way in which a record breaks a law.
type Breach struct {
	Law, Clause string
	// Detail says what happened, in the scenario's own names.
	Detail string
	// Since is the earliest rest from which on it was there at each. It is zero if only the end shows it.
	Since time.Time
}

// ID names the law and the clause.
func (b Breach) ID() string { return b.Law + "/" + b.Clause }

// Find returns the law that an id names, with or without a clause.
func Find(id string) (Law, error) {
	var ids []string
	for _, law := range All {
		ids = append(ids, law.ID)
		for _, clause := range law.Clauses {
			ids = append(ids, law.ID+"/"+clause)
		}
		if slices.Contains(ids, id) {
			return law, nil
		}
	}
	if meant := phrase.Misspelt(id, ids); meant != "" {
		return Law{}, fmt.Errorf("there is no law %q; did you mean %q?", id, meant)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(id, "/") })
	return Law{}, fmt.Errorf("there is no law %q; the laws are %s", id, strings.Join(ids, ", "))
}

// Binding returns the laws that a scenario does not break on purpose.
func Binding(s scenario.Scenario) []Law {
	return slices.DeleteFunc(slices.Clone(All), func(law Law) bool { return s.Has(BreaksPrefix + law.ID) })
}

// JudgePast returns the breaches that no later change could mend.
func JudgePast(record Record, laws []Law) []Breach {
	return judge(record, laws, func(law Law) func(*facts) { return law.past })
}

// JudgeRest returns what is amiss at the end of the record, which must be a moment of rest.
func JudgeRest(record Record, laws []Law) []Breach {
	return judge(record, laws, func(law Law) func(*facts) { return law.atRest })
}

// Date sets Since in each breach.
func Date(record Record, breaches []Breach) {
	open := map[string]*Breach{}
	for i := range breaches {
		open[breaches[i].ID()] = &breaches[i]
	}
	for n := len(record.Rests); n > 0 && len(open) > 0; n-- {
		rest := record.Rests[n-1]
		then := Record{Token: record.Token, Journal: record.Journal.Until(rest.At), Rests: record.Rests[:n], Offered: rest.Offered}
		then.Writes = slices.DeleteFunc(slices.Clone(record.Writes), func(write observe.Write) bool { return write.At.After(rest.At) })
		seen := slices.Concat(JudgePast(then, All), JudgeRest(then, All))
		for id, breach := range open {
			if slices.ContainsFunc(seen, func(other Breach) bool { return other.ID() == id }) {
				breach.Since = rest.At
			} else {
				delete(open, id)
			}
		}
	}
}

// judge keeps the first breach of each clause.
func judge(record Record, laws []Law, part func(Law) func(*facts)) []Breach {
	f := study(record)
	var all []Breach
	for _, law := range laws {
		if f.breaches = nil; part(law) != nil {
			part(law)(f)
		}
		for _, breach := range f.breaches {
			breach.Law = law.ID
			if !slices.ContainsFunc(all, func(other Breach) bool { return other.ID() == breach.ID() }) {
				all = append(all, breach)
			}
		}
	}
	return all
}

// Compare orders breaches as All does their laws, and then by clause.
func Compare(a, b Breach) int {
	rank := func(breach Breach) int {
		return slices.IndexFunc(All, func(law Law) bool { return law.ID == breach.Law })
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a.Clause, b.Clause))
}
