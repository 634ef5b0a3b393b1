package subscription

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/reference/internal/plansteps"
	"github.com/olmconform/olmconform/reference/internal/subscribed"
)

const manual, automatic = v1alpha1.ApprovalManual, v1alpha1.ApprovalAutomatic

// Each case starts from a manual Subscription that began at solo1 and has solo2, the head.
func TestDecide(t *testing.T) {
	type subscription = *v1alpha1.Subscription
	offer := func(w *world) { w.publish(3); w.settle() }
	fail := func(w *world) {
		offer(w)
		w.approve()
		w.plans[0].Status.Phase = v1alpha1.InstallPlanPhaseFailed
	}
	failForward := func(w *world) { w.groups[0].Spec.UpgradeStrategy = operatorsv1.UpgradeStrategyUnsafeFailForward }
	const (
		atRest     = "solo2>solo2 AtLatestKnown []"
		offered    = "solo2>solo3 UpgradePending [InstallPlanPending]"
		comingBack = ">solo2 UpgradePending [InstallPlanPending InstalledCSVMissing]"
	)
	for name, test := range map[string]struct {
		event func(*world, subscription)
		want  string
		// offers is what the plans that await approval list.
		offers string
	}{
		"nothing happens": {event: func(*world, subscription) {}, want: atRest},
		"status lost":     {event: func(_ *world, sub subscription) { sub.Status = v1alpha1.SubscriptionStatus{} }, want: atRest},
		"subscribed again": {
			event: func(w *world, _ subscription) { w.unsubscribe("solo"); w.subscribe("solo", "solo1", manual) }, want: atRest,
		},
		"finished plans deleted": {
			event: func(w *world, _ subscription) { w.plans = nil }, want: "solo2>solo2 AtLatestKnown [InstallPlanMissing]",
		},
		"CSV deleted":           {func(w *world, _ subscription) { w.csvs = nil }, comingBack, "solo2"},
		"CSV and plans deleted": {func(w *world, _ subscription) { w.csvs, w.plans = nil, nil }, comingBack, "solo2"},
		"CSV and status lost": {
			func(w *world, sub subscription) { w.csvs, sub.Status = nil, v1alpha1.SubscriptionStatus{} }, comingBack, "solo2",
		},
		"CSV deleted, and then the plan for its return": {
			func(w *world, _ subscription) { w.csvs = nil; w.settle(); w.plans = nil }, comingBack, "solo2",
		},
		"CSV deleted while an upgrade is on offer": {func(w *world, _ subscription) { offer(w); w.csvs = nil }, comingBack, "solo2"},
		"CSV deleted, and the catalog rolled back": {
			event: func(w *world, _ subscription) { w.csvs = nil; w.publish(1) },
			want:  ">solo2 UpgradePending [InstalledCSVMissing ResolutionFailed]",
		},
		"upgrade published": {func(w *world, _ subscription) { offer(w) }, offered, "solo3"},
		"offer deleted":     {func(w *world, _ subscription) { offer(w); w.plans = w.plans[1:] }, offered, "solo3"},
		"offer withdrawn":   {event: func(w *world, _ subscription) { offer(w); w.publish(2) }, want: atRest},
		"approval no longer needed": {
			event: func(w *world, sub subscription) { offer(w); sub.Spec.InstallPlanApproval = automatic },
			want:  "solo3>solo3 AtLatestKnown []",
		},
		"upgrade failed": {event: func(w *world, _ subscription) { fail(w) }, want: "solo2>solo3 UpgradePending [InstallPlanFailed]"},
		"failing forward": {
			event: func(w *world, _ subscription) { failForward(w); fail(w) }, want: "solo2>solo3 UpgradeFailed [InstallPlanFailed]",
		},
		"the plan's steps are refused": {
			func(w *world, _ subscription) { w.refusal = errors.New("request is too large"); w.publish(3) },
			"solo2>solo3 UpgradePending [BundleUnpackFailed InstallPlanPending]", "solo3",
		},
		"two OperatorGroups": {
			event: func(w *world, _ subscription) { w.groups = append(w.groups, w.groups[0]) },
			want:  "solo2>solo2 AtLatestKnown [ResolutionFailed]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			sub := w.subscribe("solo", "solo1", automatic)
			w.publish(2)
			w.settle()
			sub.Spec.InstallPlanApproval = manual

			test.event(w, sub)
			if w.refusal == nil {
				w.settle()
			} else {
				w.pass()
			}
			require.Equal(t, test.want, summary(w.subscriptions[0]))
			var offers []string
			for _, plan := range w.plans {
				if isOffer(plan) {
					offers = append(offers, plan.Spec.ClusterServiceVersionNames...)
				}
			}
			require.Equal(t, test.offers, strings.Join(offers, " "))
		})
	}
}

func TestUpgradesGoOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.subscribe("solo", "", automatic)
	w.settle()
	w.publish(3)
	for range 3 {
		w.pass()
		w.apply(false)
	}
	require.Len(t, w.plans, 2, "solo2 has yet to take over")

	named(w.csvs, "solo2").Status.Phase = v1alpha1.CSVPhaseFailed
	w.pass()
	require.Len(t, w.plans, 2)

	w.groups[0].Spec.UpgradeStrategy = operatorsv1.UpgradeStrategyUnsafeFailForward
	w.pass()
	require.Equal(t, []string{"solo3"}, w.plans[0].Spec.ClusterServiceVersionNames)
}

func TestAPlanFitsOrTheSubscriptionSaysWhy(t *testing.T) {
	shipping := func(objects, bytesEach int) *world {
		w := newWorld(t)
		for i := range objects {
			const layout = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "n%d"}, "data": {"k": %q}}`
			w.extra = append(w.extra, fmt.Sprintf(layout, i, strings.Repeat("x", bytesEach)))
		}
		w.publish(1)
		for _, pkg := range packages {
			w.subscribe(pkg, "", manual)
		}
		w.pass()
		return w
	}
	require.Empty(t, plansteps.ConfigMapsOf(shipping(1, 1000).plans[0]), "small bundles are in the plan, for its approver to read")

	large := shipping(1, 600_000).plans[0]
	require.Len(t, plansteps.ConfigMapsOf(large), 3)
	encoded, err := json.Marshal(large)
	require.NoError(t, err)
	require.Less(t, len(encoded), 10_000)

	w := shipping(1500, 100)
	require.Empty(t, w.plans)
	require.Contains(t, w.subscriptions[0].Status.GetCondition(unpackFailed).Message, "for 3 operators would have 4503 steps")
}

// Users do anything in any order, at any point of the controllers' work.
func TestEverySubscriptionConvergesAndNoneGoesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		// had is the CSV that each Subscription last reported. A user who subscribes anew may ask for any version.
		had := map[string]string{}
		pkg := rapid.SampledFrom(packages)
		watch := func(*rapid.T) {
			for _, sub := range subscribed.InForce(w.subscriptions) {
				if has := sub.Status.InstalledCSV; has != "" {
					require.GreaterOrEqual(t, has, had[sub.Name], summary(sub))
					had[sub.Name] = has
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"":          watch,
			"reconcile": func(*rapid.T) { w.pass() },
			"apply":     func(t *rapid.T) { w.pass(); w.apply(rapid.Bool().Draw(t, "take over")) },
			"settle":    func(*rapid.T) { w.settle() },
			"approve":   func(*rapid.T) { w.pass(); w.approve() },
			"publish":   func(*rapid.T) { w.publish(min(w.head+1, 4)) },
			"subscribe": func(t *rapid.T) {
				if name := pkg.Draw(t, "package"); named(w.subscriptions, name) == nil {
					start := rapid.SampledFrom([]string{"", name + "1"})
					approval := rapid.SampledFrom([]v1alpha1.Approval{manual, automatic})
					w.subscribe(name, start.Draw(t, "start"), approval.Draw(t, "approval"))
					delete(had, name+"-stable-main-ns")
				}
			},
			"unsubscribe": func(t *rapid.T) {
				name := pkg.Draw(t, "package")
				w.unsubscribe(name)
				delete(had, name)
			},
			"delete a package's CSVs": func(t *rapid.T) {
				name := pkg.Draw(t, "package")
				isOfPackage := func(csv *v1alpha1.ClusterServiceVersion) bool { return strings.HasPrefix(csv.Name, name) }
				w.csvs = slices.DeleteFunc(w.csvs, isOfPackage)
			},
			"delete the plans": func(*rapid.T) { w.plans = nil },
		})
		for w.settle(); w.approve(); w.settle() {
			watch(t)
		}
		require.LessOrEqual(t, len(w.plans), keptPlans)
		for _, sub := range w.subscriptions {
			head := fmt.Sprint(sub.Spec.Package, w.head)
			want := fmt.Sprintf("%s>%s AtLatestKnown []", head, head)
			require.Equal(t, want, strings.Replace(summary(sub), "InstallPlanMissing", "", 1))
		}
	})
}
