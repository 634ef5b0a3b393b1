package fault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Action is what a rule does to the traffic that it matches.
type Action string

// The actions. For the verb watch, Drop, Delay and Rewrite apply to single events.
const (
	// Drop hides an event, or answers a write with success without making it.
	Drop Action = "drop"
	// Delay holds a request back, or an event and all that come after it.
	Delay Action = "delay"
	// Rewrite edits the object that is written or read.
	Rewrite Action = "rewrite"
	// Fail answers with an error status.
	Fail Action = "fail"
	// LoseReply lets a request take effect, then breaks it off.
	LoseReply Action = "lose-reply"
)

// The verbs of Kubernetes' API, by what they do.
var (
	Reads  = []string{"get", "list", "watch"}
	Writes = []string{"create", "update", "patch", "delete", "deletecollection"}
)

// Rule describes traffic and what to do to it.
type Rule struct {
	Verbs []string `yaml:"verbs"`
	// Resources are plurals without a group, such as "pods" or "pods/status". Either part may be
	// "*". None means all.
	Resources []string `yaml:"resources"`

	Action Action        `yaml:"action"`
	Delay  time.Duration `yaml:"delay"`
	// Status is the HTTP status of Fail.
	Status int `yaml:"status"`
	// Set and Remove are the edits of Rewrite, by dotted path, where "*" is every item of a list.
	// Fields whose parent is absent are left alone.
	Set    map[string]any `yaml:"set"`
	Remove []string       `yaml:"remove"`
	// Once spares a request that has met the rule before, so that a retry gets through.
	Once bool `yaml:"once"`

	// Scope limits the rule to objects whose namespace or name holds this text, and to writes that
	// mention it.
	Scope string `yaml:"-"`
	// Nth, if set, spares all matches but that one, counted from 1.
	Nth int `yaml:"-"`
	// BeforeLoss runs between a request's effect and the loss of its reply.
	BeforeLoss func() `yaml:"-"`
}

// Validate reports what is wrong with a rule.
func (r Rule) Validate() error {
	if len(r.Verbs) == 0 {
		return errors.New("a rule needs verbs")
	}
	for _, verb := range r.Verbs {
		if !slices.Contains(Reads, verb) && !slices.Contains(Writes, verb) {
			return fmt.Errorf("unknown verb %q", verb)
		}
		if r.Action == Drop && (verb == "get" || verb == "list") {
			return fmt.Errorf("a %s cannot be dropped; fail it instead", verb)
		}
	}
	switch {
	case !slices.Contains([]Action{Drop, Delay, Rewrite, Fail, LoseReply}, r.Action):
		return fmt.Errorf("unknown action %q", r.Action)
	case (r.Action == Delay) != (r.Delay > 0):
		return errors.New("the action delay, and no other, needs a delay")
	case (r.Action == Fail) != (r.Status >= 400 && r.Status < 600):
		return errors.New("the action fail, and no other, needs a status from 400 to 599")
	case (r.Action == Rewrite) != (len(r.Set)+len(r.Remove) > 0):
		return errors.New("the action rewrite, and no other, needs set or remove")
	}
	return nil
}

// covers reports whether the rule is about a verb and a resource.
func (r Rule) covers(verb, resource, subresource string) bool {
	if !slices.Contains(r.Verbs, verb) {
		return false
	}
	return len(r.Resources) == 0 || slices.ContainsFunc(r.Resources, func(pattern string) bool {
		wanted, wantedSub, _ := strings.Cut(pattern, "/")
		return (wanted == "*" || wanted == resource) && (wantedSub == "*" || wantedSub == subresource)
	})
}

// subject is the one object that a request or an event is about.
type subject struct {
	// what tells one kind of request from another, such as "patch pods/status".
	what            string
	namespace, name string
	// object is nil where there is none, as in a delete.
	object map[string]any
	// written is the body of a write.
	written []byte
}

func (r Rule) concerns(s subject) bool {
	return strings.Contains(s.namespace, r.Scope) || strings.Contains(s.name, r.Scope) || bytes.Contains(s.written, []byte(r.Scope))
}

// Fault is a rule in force.
type Fault struct {
	rule   Rule
	lifted chan struct{}
	lift   func()

	mu      sync.Mutex
	matches int
	hits    int
	met     map[string]bool
}

// Hits counts the requests and events that the fault has struck.
func (f *Fault) Hits() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hits
}

// Lift ends the fault, and lets through whatever it is delaying.
func (f *Fault) Lift() { f.lift() }

// strikes decides on one subject, and counts it.
func (f *Fault) strikes(s subject) bool {
	if !f.rule.concerns(s) {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rule.Once {
		key := s.what + " " + s.namespace + "/" + s.name
		if f.met[key] {
			return false
		}
		f.met[key] = true
	}
	if f.matches++; f.rule.Nth != 0 && f.matches != f.rule.Nth {
		return false
	}
	f.hits++
	return true
}

// hold waits out the fault's delay, counted from when the traffic arrived.
func (f *Fault) hold(ctx context.Context, arrived time.Time) {
	timer := time.NewTimer(time.Until(arrived.Add(f.rule.Delay)))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-f.lifted:
	case <-ctx.Done():
	}
}
