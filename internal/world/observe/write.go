package observe

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Verb is what a write did.
type Verb int

// The verbs.
const (
	Created Verb = iota
	Changed
	Deleted
	// Restored brings an object back from a backup. It stays whose it was.
	Restored
)

// Write is something that the scenario itself did to an object, of a kind that is watched or not.
type Write struct {
	// At is when the request was sent.
	At              time.Time
	Verb            Verb
	Kind            schema.GroupKind
	Namespace, Name string
	// UID is empty for a deletion that went by the name alone.
	UID types.UID
	// ResourceVersion names the revision that it made, unless it is a deletion.
	ResourceVersion string
}

// NoteWrite adds to the scenario's own writes.
func (j *Journal) NoteWrite(write Write) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.writes = append(j.writes, write)
}

// Writes returns the scenario's own writes so far.
func (j *Journal) Writes() []Write {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.writes)
}
