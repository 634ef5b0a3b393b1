package law

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/internal/world/observe"
)

var neighboursAreSafe = Law{
	ID: "neighbours-are-safe", Profile: beyond,
	Rule:    "What is done in one namespace never leaves a healthy operator in another unhealthy",
	Clauses: []string{"harmed"},
	atRest: func(f *facts) {
		for _, c := range f.operators("") {
			// Groups that come to share a namespace cannot both keep an API. OLM's docs say that one operator fails.
			if succeeded(c) || c.Status.Reason == v1alpha1.CSVReasonInterOperatorGroupOwnerConflict {
				continue
			}
			if healthy, fell, ok := lastHealthySpell(f.lifeOf(c)); ok && f.onlyOthersActed(c, healthy, fell) {
				f.breach("harmed", "%s/%s was healthy until something was done in another namespace, and is now %s",
					c.Namespace, c.Name, observe.State(c))
			}
		}
	},
}

// lastHealthySpell returns when a CSV first succeeded, and when it last stopped.
func lastHealthySpell(l *life) (began, ended time.Time, ok bool) {
	for i, revision := range l.revisions[:len(l.revisions)-1] {
		if succeeded(revision.Object.(*csv)) {
			if !ok {
				began = revision.At
			}
			ended, ok = l.revisions[i+1].At, true
		}
	}
	return began, ended, ok
}

// onlyOthersActed reports whether the fall can be laid at another namespace's door. Whatever was done at home, or to the
// cluster or a catalog, must have run its course: before the CSV was made, or before a rest during which it was healthy.
func (f *facts) onlyOthersActed(c *csv, healthy, fell time.Time) bool {
	settled := f.lifeOf(c).born()
	for _, rest := range f.Rests {
		if rest.At.After(healthy) && rest.At.Before(fell) {
			settled = rest.At
		}
	}
	othersActed := false
	for _, write := range f.Writes {
		isNewNamespace := write.Kind.Kind == "Namespace" && write.Verb == observe.Created
		switch {
		case write.At.Before(settled), isNewNamespace:
		case write.Namespace == c.Namespace, write.Namespace == "", f.isSourceFor(write, c.Namespace):
			return false
		case write.At.Before(fell):
			othersActed = true
		}
	}
	// Another operator that came to its own namespace meanwhile, such as its successor, is no neighbour.
	return othersActed && !slices.ContainsFunc(f.operatorLives(), func(l *life) bool {
		return l.first().GetNamespace() == c.Namespace && l.born().After(settled)
	})
}

func (f *facts) isSourceFor(write observe.Write, namespace string) bool {
	return slices.ContainsFunc(existing[*subscription](f, namespace), func(sub *subscription) bool {
		return sub.Spec != nil && catalogKey(sub) == write.Namespace+"/"+write.Name
	})
}
