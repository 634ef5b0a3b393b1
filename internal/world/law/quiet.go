package law

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/internal/world/observe"
)

var goesQuiet = Law{
	ID: GoesQuiet, Profile: beyond,
	Rule:    "Left alone, OLM stops writing, apart from its lease and its calls on catalogs",
	Clauses: []string{"keeps-writing"},
}

// Wait is a time in which the scenario did nothing, and the target did not come to rest.
type Wait struct {
	From, To time.Time
	// Over is set once the target has had all the time that it gets.
	Over bool
}

const (
	// frantic is more writes to one object than any install takes.
	frantic = 150
	// persistent is enough if some of them fall into each of the wait's periods.
	persistent, periods = 8, 4
)

// JudgeUnrest finds an object that the target does not stop writing.
func JudgeUnrest(record Record, laws []Law, wait Wait) []Breach {
	return judge(record, laws, func(law Law) func(*facts) {
		if law.ID != GoesQuiet {
			return nil
		}
		return func(f *facts) { f.judgeUnrest(wait) }
	})
}

func (f *facts) judgeUnrest(wait Wait) {
	writes := map[string][]time.Time{}
	for _, l := range f.lives {
		for i, revision := range l.revisions {
			if object := revision.Object; revision.At.After(wait.From) && stirs(revision) && isTargetsWrite(l, i) {
				name := observe.Kind(object) + " " + object.GetNamespace() + "/" + cmp.Or(object.GetGenerateName(), object.GetName())
				writes[name] = append(writes[name], revision.At)
			}
		}
	}
	length := wait.To.Sub(wait.From)
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		busy := map[time.Duration]bool{}
		for _, at := range writes[name] {
			busy[at.Sub(wait.From)*periods/(length+1)] = true
		}
		if count := len(writes[name]); count >= frantic || wait.Over && count >= persistent && len(busy) >= periods {
			f.breach("keeps-writing", "the %s was written %d times in %s, with nothing done", name, count, length.Round(time.Second))
		}
	}
}

// isTargetsWrite leaves out what Kubernetes, the scenario and a running operator write.
func isTargetsWrite(l *life, i int) bool {
	object := l.revisions[i].Object
	if slices.Contains(l.written, object.GetResourceVersion()) {
		return false
	}
	ofOLM := observe.IsOLMKind(object) || object.GetLabels()[ownerLabel] != "" ||
		slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.APIVersion == v1alpha1.SchemeGroupVersion.String()
		})
	switch object.(type) {
	case *corev1.Pod:
		return ofOLM && i == 0
	case *appsv1.Deployment:
		return ofOLM && (i == 0 || object.GetGeneration() != l.revisions[i-1].Object.GetGeneration())
	}
	return ofOLM
}
