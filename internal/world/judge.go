package world

import (
	"context"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/law"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// Trial says how the laws are judged.
type Trial struct {
	Laws []law.Law
	// Thorough wants a rest that lasts for the settling time, which also shows a target that writes only now and then.
	Thorough bool
}

// Judged reports whether a law has been judged to the end, and whether nothing has stirred since.
func (w *World) Judged(id string) (ever, lately bool) {
	at, ever := w.judgedAt[id]
	return ever, ever && !law.LastStir(w.View()).After(at)
}

// JudgePast returns the breaches that no later change could mend. It does not wait.
func (w *World) JudgePast(laws []law.Law) []law.Breach {
	return law.JudgePast(w.record(), laws)
}

// Judge ends the scenario's faults, waits for rest, and returns the breaches. What is amiss at rest counts only if
// the target leaves it so for a whole lull. If no rest comes, only the past is judged, and whether the target goes quiet.
func (w *World) Judge(ctx context.Context, trial Trial) ([]law.Breach, error) {
	if err := w.endFaults(); err != nil {
		return nil, cluster.HarnessError{Err: err}
	}
	var twin *law.Twin
	if slices.ContainsFunc(trial.Laws, func(one law.Law) bool { return one.ID == law.HistoryIsMoot }) {
		var err error
		if twin, err = w.InstallTwin(ctx); err != nil {
			return nil, err
		}
	}
	began, still := time.Now(), time.Duration(0)
	if trial.Thorough {
		still = scaled(Settle, w.TimeScale)
	}
	deadline := began.Add(scaled(Patience, w.TimeScale))
	for {
		// Looking up now and then cuts short the wait for a target that fights with itself.
		rested, err := w.restBy(ctx, time.Now().Add(scaled(Settle, w.TimeScale)), still)
		if err != nil {
			return nil, err
		}
		record := w.record()
		if rested {
			record.Lost, record.Twin = w.lostObjects(ctx, record), twin
			amiss, stirred := law.JudgeRest(record, trial.Laws), law.LastStir(record.Journal)
			if len(amiss) == 0 || !w.stirs(ctx, stirred, later(stirred, began).Add(scaled(Lull, w.TimeScale))) {
				for _, one := range trial.Laws {
					if one.ID != law.HistoryIsMoot || twin != nil {
						w.judgedAt[one.ID] = time.Now()
					}
				}
				return w.confirmed(ctx, append(law.JudgePast(record, trial.Laws), amiss...))
			}
			record = w.record()
		}
		overdue := time.Now().After(deadline)
		if restless := law.JudgeUnrest(record, trial.Laws, law.Wait{From: began, To: time.Now(), Over: overdue}); overdue || restless != nil {
			return w.confirmed(ctx, append(law.JudgePast(record, trial.Laws), restless...))
		}
		if !pauseFor(ctx, echoPause) {
			return nil, context.Cause(ctx)
		}
	}
}

// confirmed dates the breaches, unless an outage of the cluster may be to blame for them.
func (w *World) confirmed(ctx context.Context, breaches []law.Breach) ([]law.Breach, error) {
	if len(breaches) == 0 {
		return nil, nil
	}
	if err := w.Pulse.SteadySince(ctx, w.Started); err != nil {
		return nil, err
	}
	law.Date(w.record(), breaches)
	return breaches, nil
}

func (w *World) record() law.Record {
	record := law.Record{Token: w.Token, Journal: w.View(), Writes: w.Journal.Writes(), Rests: w.rests}
	if w.Offered != nil {
		record.Offered = w.Offered()
	}
	return record
}

// lostObjects asks for the custom objects that the scenario stored, since no watch reports those.
func (w *World) lostObjects(ctx context.Context, record law.Record) []observe.Write {
	var lost []observe.Write
	for _, crd := range observe.All[*apiextensionsv1.CustomResourceDefinition](record.Journal) {
		served := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served })
		for _, write := range record.Writes {
			if served < 0 || write.Verb != observe.Created || write.Kind != (schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}) {
				continue
			}
			resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[served].Name, Resource: crd.Spec.Names.Plural}
			if w.isGone(ctx, resource, write) {
				lost = append(lost, write)
			}
		}
	}
	return lost
}

// isGone wants the API server's word on that very object. A version that is not served yet also answers 404.
func (w *World) isGone(ctx context.Context, resource schema.GroupVersionResource, write observe.Write) bool {
	err := attempt(ctx, func(ctx context.Context) error {
		c, err := metadata.NewForConfig(w.Bed.Cluster.RESTConfig())
		if err == nil {
			_, err = c.Resource(resource).Namespace(write.Namespace).Get(ctx, write.Name, metav1.GetOptions{})
		}
		return err
	})
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}
