package world

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world/observe"
)

func TestPromptnessIsCapped(t *testing.T) {
	for _, c := range []struct {
		within time.Duration
		scale  float64
		want   time.Duration
	}{{10 * time.Second, 3, 30 * time.Second}, {10 * time.Second, 100, time.Minute}, {90 * time.Second, 5, 90 * time.Second}} {
		if got := Promptness(c.within, c.scale); got != c.want {
			t.Errorf("Promptness(%s, %v) = %s, want %s", c.within, c.scale, got, c.want)
		}
	}
}

// event gives a pod a status.reason some seconds after the cause.
type event struct {
	after  time.Duration
	reason string
}

func good(view observe.View) error {
	for _, pod := range observe.All[*corev1.Pod](view) {
		if pod.Status.Reason == "good" {
			return nil
		}
	}
	return &Mismatch{Wanted: "good", Seen: "bad"}
}

func TestAwait(t *testing.T) {
	within, stays := Terms{Within: 10 * time.Second}, Terms{Stays: true}
	for name, c := range map[string]struct {
		terms Terms
		// begin is when the step starts to wait.
		begin, elapsed time.Duration
		events         []event
		err            string
		outage         error
	}{
		"prompt":                     {terms: within, events: []event{{3, "good"}}, elapsed: 3},
		"late":                       {terms: within, events: []event{{11, "good"}}, err: "not so within 10s"},
		"prompt, but looked at late": {terms: within, begin: 20, events: []event{{3, "good"}}, elapsed: 3},
		"late, and looked at later":  {terms: within, begin: 20, events: []event{{15, "good"}}, err: "not so within 10s"},
		"never":                      {err: "still not so after 30s"},
		"after the target's timer":   {terms: Terms{Timer: time.Minute}, events: []event{{80, "good"}}, elapsed: 80},
		"stays":                      {terms: stays, events: []event{{1, "good"}, {9, "bad"}}, elapsed: 1},
		"lapses for an instant":      {terms: stays, events: []event{{1, "good"}, {2, "bad"}, {2, "good"}}, err: "did not stay so"},
		"stays, on a dead cluster":   {terms: stays, events: []event{{1, "good"}}, outage: errors.New("EOF"), err: "does not answer"},
		"cannot be acted out":        {events: []event{{1, cluster.CannotActOut}}, err: "cannot be judged in the sandbox"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pulse := startPulse(t.Context(), func(context.Context) error { return c.outage })
				w := &World{Run: &Run{TimeScale: 1, Pulse: pulse}, Journal: observe.NewJournal(), Terms: c.terms, cause: time.Now()}
				played := make(chan struct{})
				go func() {
					defer close(played)
					for _, e := range c.events {
						<-time.After(time.Until(w.cause.Add(e.after * time.Second)))
						w.Journal.Record(&corev1.Pod{Status: corev1.PodStatus{Reason: e.reason}}, false)
					}
				}()
				<-time.After(c.begin * time.Second)
				err := w.Await(t.Context(), good)
				<-played
				switch {
				case c.err == "" && (err != nil || w.Took.Elapsed != c.elapsed*time.Second):
					t.Errorf("took %s, with the error %v", w.Took.Elapsed, err)
				case c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err)):
					t.Errorf("the error is %v, want %q", err, c.err)
				}
			})
		})
	}
}

func TestPollHoldsAProbeToItsTerms(t *testing.T) {
	for name, c := range map[string]struct {
		terms       Terms
		from, until time.Duration
		passes      bool
	}{
		"prompt": {Terms{Within: 10 * time.Second}, 3, 99, true},
		"late":   {Terms{Within: 10 * time.Second}, 12, 99, false},
		"stays":  {Terms{Stays: true}, 3, 99, true},
		"lapses": {Terms{Stays: true}, 3, 4, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &World{Run: &Run{TimeScale: 1}, Terms: c.terms, cause: time.Now()}
				err := w.Poll(t.Context(), func(context.Context) error {
					if age := time.Since(w.cause); age < c.from*time.Second || age > c.until*time.Second {
						return errors.New("not now")
					}
					return nil
				})
				if (err == nil) != c.passes {
					t.Errorf("the error is %v", err)
				}
			})
		})
	}
}

func TestOnlyARunsOwnObjectsAreSwept(t *testing.T) {
	const run = "ocabcdef"
	type labels = map[string]string
	for name, c := range map[string]struct {
		meta metav1.ObjectMeta
		want bool
	}{
		"labelled":               {metav1.ObjectMeta{Labels: labels{cluster.RunLabel: run}}, true},
		"named after a scenario": {metav1.ObjectMeta{Name: "lantern-ocabcdef0001.home-ocabcdef0001"}, true},
		"owned from a scenario":  {metav1.ObjectMeta{Labels: labels{"olm.owner.namespace": "home-ocabcdef0001"}}, true},
		"another run's":          {metav1.ObjectMeta{Name: "home-oczzzzzz0001", Labels: labels{cluster.RunLabel: "oczzzzzz"}}, false},
		"a CRD that it adopted":  {metav1.ObjectMeta{Labels: labels{"operators.coreos.com/etcd.home-ocabcdef0001": ""}}, false},
		"a neighbour's copy":     {metav1.ObjectMeta{Namespace: "home-ocabcdef0001", Labels: labels{"olm.copiedFrom": "theirs"}}, false},
		"the target itself":      {metav1.ObjectMeta{Labels: labels{cluster.RunLabel: run, cluster.InstalledLabel: "true"}}, false},
	} {
		if got := madeFor(&metav1.PartialObjectMetadata{ObjectMeta: c.meta}, run); got != c.want {
			t.Errorf("%s: madeFor = %t", name, got)
		}
	}
}
