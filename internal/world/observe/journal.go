package observe

import (
	"slices"
	"sort"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Revision is one state of an object, and when the watch delivered it. The object is shared: copy
// it before changing it.
type Revision struct {
	At      time.Time
	Object  client.Object
	Deleted bool
}

// Journal is the growing history of one scenario's objects.
type Journal struct {
	mu        sync.Mutex
	revisions []Revision
	writes    []Write
	known     map[types.UID]bool
	changed   chan struct{}
}

// NewJournal returns an empty journal.
func NewJournal() *Journal {
	return &Journal{known: map[types.UID]bool{}, changed: make(chan struct{})}
}

// Record appends a revision.
func (j *Journal) Record(object client.Object, deleted bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revisions = append(j.revisions, Revision{At: time.Now(), Object: object, Deleted: deleted})
	j.known[object.GetUID()] = true
	close(j.changed)
	j.changed = make(chan struct{})
}

// Forget drops the revisions so far.
func (j *Journal) Forget() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revisions = nil
}

func (j *Journal) knows(object client.Object) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.known[object.GetUID()]
}

// View returns the history so far, and a channel that closes when there is more.
func (j *Journal) View() (View, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.revisions), j.changed
}

// View is a journal up to some moment, oldest revision first.
type View []Revision

// Until is the view as it stood at an earlier moment.
func (v View) Until(moment time.Time) View {
	return v[:sort.Search(len(v), func(i int) bool { return v[i].At.After(moment) })]
}

// Objects returns the objects that exist at the end of the view, oldest first.
func (v View) Objects() []client.Object {
	position := map[types.UID]int{}
	var latest []Revision
	for _, revision := range v {
		if i, seen := position[revision.Object.GetUID()]; seen {
			latest[i] = revision
		} else {
			position[revision.Object.GetUID()] = len(latest)
			latest = append(latest, revision)
		}
	}
	var objects []client.Object
	for _, revision := range latest {
		if !revision.Deleted {
			objects = append(objects, revision.Object)
		}
	}
	return objects
}

// All returns the objects of one type that exist at the end of the view.
func All[T client.Object](v View) []T {
	var found []T
	for _, object := range v.Objects() {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}
