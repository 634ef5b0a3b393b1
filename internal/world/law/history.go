package law

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

// Twin is a fresh install of the operators of some namespaces, with the same settings, under another token.
type Twin struct {
	Token   string
	Journal *observe.Journal
	// Of is the moment whose operators it has.
	Of time.Time
	// Namespaces are named as in the scenario that it is the twin of.
	Namespaces []string
}

var historyIsMoot = Law{
	ID: HistoryIsMoot, Profile: beyond,
	Rule:    "An operator that was upgraded or reconfigured ends like one installed fresh with the same settings",
	Clauses: []string{"deployment", "manifest", "rights"},
	atRest: func(f *facts) {
		if f.Twin == nil {
			return
		}
		journal, _ := f.Twin.Journal.View()
		twin := study(Record{Token: f.Twin.Token, Journal: journal})
		for _, namespace := range f.Twin.Namespaces {
			if slices.ContainsFunc(f.operatorLives(), func(l *life) bool {
				return l.first().GetNamespace() == namespace && l.born().After(f.Twin.Of)
			}) {
				continue // The target was not done after all.
			}
			here, fresh := f.footprint(namespace), twin.footprint(strings.ReplaceAll(namespace, f.Token, twin.Token))
			all := maps.Clone(here)
			maps.Copy(all, fresh)
			for _, part := range slices.SortedFunc(maps.Keys(all), func(a, b part) int { return strings.Compare(a.name, b.name) }) {
				if here[part] != fresh[part] && !f.meddledWith(part, namespace) {
					f.breach(part.clause, "%s in %s is %s, but after a fresh install %s", part.name, namespace,
						differing(here[part], fresh[part]), differing(fresh[part], here[part]))
				}
			}
		}
	},
}

// part is one thing that an install leaves.
type part struct{ clause, name string }

// footprint describes what the operators of a namespace have, without the token.
func (f *facts) footprint(namespace string) map[part]string {
	described := map[part]string{}
	for _, object := range existing[client.Object](f, namespace) {
		clause, content := essence(object)
		if content != nil && len(owners(object)) > 0 {
			encoded, _ := json.Marshal(content) // It came from JSON.
			described[part{clause, "the " + observe.Kind(object) + " " + f.plain(object.GetName())}] = f.plain(string(encoded))
		}
	}
	for _, held := range f.rightsHeld() {
		if held.home == namespace {
			described[part{clause: "rights", name: "the right that " + f.plain(held.String())}] = "there"
		}
	}
	return described
}

// essence returns what must not depend on an object's history, or nil for one that is not compared.
func essence(object client.Object) (clause string, content any) {
	labels := withoutMarks(object.GetLabels())
	switch o := object.(type) {
	case *appsv1.Deployment:
		pod := o.Spec.Template
		return "deployment", []any{labels, o.Spec.Selector, withoutMarks(pod.Labels), withoutMarks(pod.Annotations), pod.Spec}
	case *corev1.Service:
		return "manifest", []any{labels, o.Spec.Selector, o.Spec.Ports}
	case *corev1.ConfigMap:
		return "manifest", []any{labels, o.Data}
	case *corev1.Secret:
		if o.Type == corev1.SecretTypeOpaque {
			return "manifest", []any{labels, slices.Sorted(maps.Keys(o.Data))} // Its values must stay out of reports.
		}
	}
	return "", nil
}

// withoutMarks drops the keys in which an implementation or Kubernetes keeps its own records.
func withoutMarks(entries map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range entries {
		if !strings.Contains(key, "/") && !strings.HasPrefix(key, "olm") {
			kept[key] = value
		}
	}
	return kept
}

// meddledWith reports whether the scenario has written the object that a part is in, or for a right any role or binding.
func (f *facts) meddledWith(p part, namespace string) bool {
	return slices.ContainsFunc(f.Writes, func(write observe.Write) bool {
		if p.clause == "rights" {
			return strings.Contains(write.Kind.Kind, "Role") || write.Kind.Kind == "ServiceAccount"
		}
		return write.Namespace == namespace && p.name == "the "+write.Kind.Kind+" "+f.plain(write.Name)
	})
}

// differing shows the place at which a text first departs from another.
func differing(text, other string) string {
	const context = 60
	if text == "" {
		return "absent"
	}
	at := 0
	for at < len(text) && at < len(other) && text[at] == other[at] {
		at++
	}
	if other == "" {
		return "there"
	}
	return "…" + strings.ToValidUTF8(text[max(0, at-context):min(len(text), at+context)], "") + "…"
}
