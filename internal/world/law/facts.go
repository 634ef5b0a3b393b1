package law

import (
	"fmt"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world/observe"
)

type (
	csv          = v1alpha1.ClusterServiceVersion
	subscription = v1alpha1.Subscription
	installPlan  = v1alpha1.InstallPlan
	group        = operatorsv1.OperatorGroup
)

// facts is a record, sorted by object. The laws add their breaches to it.
type facts struct {
	Record
	// lives is in the order of first appearance.
	lives    []*life
	byUID    map[types.UID]*life
	breaches []Breach
}

// life is the history of one object.
type life struct {
	revisions []observe.Revision
	// made, changed, removed and restored say what the scenario itself did to it.
	made, changed, removed, restored bool
	// written has the resource versions that came from the scenario.
	written []string
}

func (l *life) first() client.Object  { return l.revisions[0].Object }
func (l *life) latest() client.Object { return l.revisions[len(l.revisions)-1].Object }
func (l *life) born() time.Time       { return l.revisions[0].At }
func (l *life) gone() bool            { return l.revisions[len(l.revisions)-1].Deleted }

// untouched reports whether the scenario has had no hand in what the object says.
func (l *life) untouched() bool { return !l.made && !l.changed }

func study(record Record) *facts {
	f := &facts{Record: record, byUID: map[types.UID]*life{}}
	for _, revision := range record.Journal {
		uid := revision.Object.GetUID()
		if f.byUID[uid] == nil {
			f.byUID[uid] = &life{}
			f.lives = append(f.lives, f.byUID[uid])
		}
		f.byUID[uid].revisions = append(f.byUID[uid].revisions, revision)
	}
	for _, write := range record.Writes {
		if write.Verb == observe.Deleted {
			for _, l := range f.lives {
				l.removed = l.removed || removes(write, observe.Kind(l.first()), l.first().GetNamespace(), l.first().GetName(), l.first().GetUID())
			}
		} else if l := f.byUID[write.UID]; l != nil {
			l.made, l.changed = l.made || write.Verb == observe.Created, l.changed || write.Verb == observe.Changed
			l.restored = l.restored || write.Verb == observe.Restored
			l.written = append(l.written, write.ResourceVersion)
		}
	}
	return f
}

// removes reports whether a write deletes an object, or its namespace.
func removes(write observe.Write, kind, namespace, name string, uid types.UID) bool {
	switch {
	case write.Verb != observe.Deleted:
		return false
	case write.Kind.Kind == "Namespace" && write.Name == namespace:
		return true
	case write.UID != "":
		return write.UID == uid
	}
	return write.Kind.Kind == kind && write.Namespace == namespace && write.Name == name
}

func (f *facts) breach(clause, format string, arguments ...any) {
	f.breaches = append(f.breaches, Breach{Clause: clause, Detail: f.plain(fmt.Sprintf(format, arguments...))})
}

func (f *facts) plain(text string) string { return strings.ReplaceAll(text, "-"+f.Token, "") }

func (f *facts) lifeOf(object client.Object) *life { return f.byUID[object.GetUID()] }

// existing returns the objects of a type that are there at the end, in one namespace or, for "", in any.
func existing[T client.Object](f *facts, namespace string) []T {
	var found []T
	for _, l := range f.lives {
		if object, ok := l.latest().(T); ok && !l.gone() && (namespace == "" || object.GetNamespace() == namespace) {
			found = append(found, object)
		}
	}
	return found
}

// lookUp returns the existing object of a type and a name.
func lookUp[T client.Object](f *facts, namespace, name string) (found T, exists bool) {
	for _, object := range existing[T](f, namespace) {
		if object.GetName() == name {
			return object, true
		}
	}
	return found, false
}

// everSeen returns every revision of the objects of a type in a namespace.
func everSeen[T client.Object](f *facts, namespace string) []T {
	var found []T
	for _, revision := range f.Journal {
		if object, ok := revision.Object.(T); ok && (namespace == "" || object.GetNamespace() == namespace) {
			found = append(found, object)
		}
	}
	return found
}

func isCopy(c *csv) bool { return c.Labels[v1alpha1.CopiedLabelKey] != "" }

// operators returns the existing CSVs that are no copies.
func (f *facts) operators(namespace string) []*csv {
	return slices.DeleteFunc(existing[*csv](f, namespace), isCopy)
}

// operatorLives returns the life of each CSV that is no copy.
func (f *facts) operatorLives() []*life {
	return slices.DeleteFunc(slices.Clone(f.lives), func(l *life) bool {
		c, ok := l.first().(*csv)
		return !ok || isCopy(c)
	})
}

func succeeded(c *csv) bool { return c.Status.Phase == v1alpha1.CSVPhaseSucceeded }

// bundleOf returns the bundle that a CSV came from, or nil if that is unknown, or if two of its name were offered.
func (f *facts) bundleOf(c *csv) *fixtures.Bundle {
	var found *fixtures.Bundle
	for _, b := range f.Offered.Bundles {
		if b.CSV.Name != c.Name || f.lifeOf(c).made {
			continue
		}
		if found != nil && !found.SameManifests(b) {
			return nil
		}
		found = b
	}
	return found
}

// The labels by which OLM marks what it made for a CSV.
const (
	ownerLabel          = "olm.owner"
	ownerKindLabel      = "olm.owner.kind"
	ownerNamespaceLabel = "olm.owner.namespace"
)

// owners returns the CSVs that an object is marked as belonging to, whether or not they exist.
func owners(object client.Object) []types.NamespacedName {
	var names []types.NamespacedName
	if labels := object.GetLabels(); labels[ownerKindLabel] == v1alpha1.ClusterServiceVersionKind {
		names = append(names, types.NamespacedName{Namespace: labels[ownerNamespaceLabel], Name: labels[ownerLabel]})
	}
	for _, reference := range object.GetOwnerReferences() {
		if reference.Kind == v1alpha1.ClusterServiceVersionKind {
			names = append(names, types.NamespacedName{Namespace: object.GetNamespace(), Name: reference.Name})
		}
	}
	return names
}

// orphaned reports whether an object belongs to CSVs of this scenario, of which none is left.
func (f *facts) orphaned(object client.Object) bool {
	known := false
	for _, owner := range owners(object) {
		if _, exists := lookUp[*csv](f, owner.Namespace, owner.Name); exists {
			return false
		}
		known = known || slices.ContainsFunc(everSeen[*csv](f, owner.Namespace), func(c *csv) bool { return c.Name == owner.Name })
	}
	return known
}
