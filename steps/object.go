package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var objectSentences = topic{"The life of any object", []sentence{
	{"{object} is deleted", `the catalog's pod is deleted`, "", (*scene).deleteObject},
	{"{object} is put back", `the catalog is put back`, "Creates what the scenario deleted, as it was.", (*scene).putBack},
	{"{object} (exists|does not exist)", `"lantern" 1.0.0 does not exist`, "", (*scene).existence},
	{"{object} has never existed", `"lantern" 2.0.0 has never existed`, "", (*scene).neverExisted},
	{"{object} has come and gone", `the ConfigMap "settings" has come and gone`,
		"One has been deleted since the last When step.", (*scene).cameAndWent},
	{"{object} has been replaced", `the catalog's ServiceAccount has been replaced`,
		"It exists, and is not the one that the scenario deleted or that was there before the last When step.", (*scene).replaced},
	{"{object} has never been replaced", `the Deployment "lantern" has never been replaced`,
		"It exists, and these words have never named another object.", (*scene).neverReplaced},
	{"there is/are[ (at most)] {number} {word}[ labelled {name}][ in {name}]", `there are at most 5 InstallPlans`,
		"Counts the scenario's own objects of a kind.", (*scene).count},
	{"there is (a warning|an Event) about {object}[ with reason {word}]", `there is a warning about "lantern" 1.0.0`,
		"A warning is an Event of the type Warning.", (*scene).hasEvent},
}}

func (s *scene) deleteObject(ctx context.Context, ref objectRef) error {
	object, err := fetch[client.Object](ctx, s, ref)
	if err != nil {
		return err
	}
	s.removed[ref.text] = object
	return s.Delete(ctx, object)
}

func (s *scene) putBack(ctx context.Context, ref objectRef) error {
	object, removed := s.removed[ref.text]
	if !removed {
		return fmt.Errorf("no earlier step deleted %s", ref)
	}
	if err := s.Await(ctx, s.gone(ref)); err != nil {
		return err
	}
	object.SetUID("")
	object.SetResourceVersion("")
	return s.Create(ctx, object)
}

func (s *scene) existence(ref objectRef, state string) world.Check {
	if state == "exists" {
		return each(s, ref, "to exist", func(observe.View, client.Object) string { return "" })
	}
	return s.gone(ref)
}

func (s *scene) gone(ref objectRef) world.Check {
	return func(view observe.View) error {
		if left := s.remaining(view, ref); len(left) > 0 {
			return mismatch(ref.text+" not to exist", "%s: %s", observe.Name(left[0]), observe.State(left[0]))
		}
		return nil
	}
}

func (s *scene) neverExisted(ref objectRef) world.Check {
	return func(view observe.View) error {
		if past := s.history(view, ref); len(past) > 0 {
			return irreparable(ref.text+" never to have existed", "%s", observe.Name(past[0]))
		}
		return nil
	}
}

func (s *scene) cameAndWent(ref objectRef) world.Check {
	return func(view observe.View) error {
		for _, revision := range view[len(view.Until(s.Cause())):] {
			if revision.Deleted && s.names(ref, revision.Object) {
				return nil
			}
		}
		if err := s.gone(ref)(view); err != nil {
			return err
		}
		return mismatch(ref.text+" to have come and gone", "no such %s has been deleted", ref.kind)
	}
}

func (s *scene) replaced(ref objectRef) world.Check {
	predecessors := s.find(s.View().Until(s.Cause()), ref)
	if removed, ok := s.removed[ref.text]; ok {
		predecessors = []client.Object{removed}
		delete(s.removed, ref.text)
	}
	return each(s, ref, "to be a new object", func(_ observe.View, object client.Object) string {
		switch {
		case len(predecessors) == 0:
			return "nothing was there before it"
		case slices.ContainsFunc(predecessors, func(old client.Object) bool { return old.GetUID() == object.GetUID() }):
			return "the same object as before"
		}
		return ""
	})
}

func (s *scene) neverReplaced(ref objectRef) world.Check {
	return each(s, ref, "to be the first of its name", func(view observe.View, object client.Object) string {
		for _, revision := range s.history(view, ref) {
			if revision.GetUID() != object.GetUID() {
				return "there has also been " + observe.Name(revision) + " with the UID " + string(revision.GetUID())
			}
		}
		return ""
	})
}

// countedKind is a kind, in the singular or the plural.
type countedKind string

func (k *countedKind) UnmarshalText(text []byte) error {
	for _, kind := range observe.Kinds() {
		if slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, string(text)) {
			*k = countedKind(kind)
			return nil
		}
	}
	return knownKind(string(text))
}

func (s *scene) count(atMost string, number int, kind countedKind, label, namespace string) world.Check {
	ref := objectRef{kind: string(kind), name: "*"}
	wanted := strings.TrimSpace(fmt.Sprintf("%s %d of the kind %s", atMost, number, kind))
	if key, value, _ := strings.Cut(label, "="); label != "" {
		ref, wanted = labelled(string(kind), key, value), wanted+" labelled "+label
	}
	ref.namespace = namespace
	return func(view observe.View) error {
		var found []string
		for _, object := range s.remaining(view, ref) {
			found = append(found, object.GetName())
		}
		if len(found) == number || (atMost != "" && len(found) < number) {
			return nil
		}
		return mismatch(wanted, "%d: %v", len(found), found)
	}
}

func (s *scene) hasEvent(which string, ref objectRef, reason string) world.Probe {
	wanted := strings.TrimSpace(which + " about " + ref.text + " " + reason)
	return func(ctx context.Context) error {
		var seen []string
		for _, object := range s.find(s.View(), ref) {
			events := &corev1.EventList{}
			about := client.MatchingFields{"involvedObject.uid": string(object.GetUID())}
			if err := s.Client.List(ctx, events, client.InNamespace(object.GetNamespace()), about); err != nil {
				return err
			}
			for _, event := range events.Items {
				if (which == "an Event" || event.Type == corev1.EventTypeWarning) && (reason == "" || event.Reason == reason) {
					return nil
				}
				seen = append(seen, event.Type+" "+event.Reason)
			}
		}
		return mismatch(wanted, "the Events %q", seen)
	}
}

func ownedBy(object client.Object, owner types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner })
}
