package csv

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// csvFrom reads "name[<replaced] [Phase[/Reason] ...]". All own the same CRD.
func csvFrom(text string) *clusterServiceVersion {
	words := strings.Fields(text)
	csv := &clusterServiceVersion{}
	csv.Name, csv.Spec.Replaces, _ = strings.Cut(words[0], "<")
	csv.Spec.InstallStrategy.StrategyName = v1alpha1.InstallStrategyNameDeployment
	csv.Spec.CustomResourceDefinitions.Owned = []v1alpha1.CRDDescription{{Name: "lamps.example.com", Version: "v1", Kind: "Lamp"}}
	for _, word := range words[1:] {
		phase, reason, _ := strings.Cut(word, "/")
		csv.SetPhase(v1alpha1.ClusterServiceVersionPhase(phase), v1alpha1.ConditionReason(reason), "", &metav1.Time{Time: start})
	}
	return csv
}

func spell(states ...state) string {
	var words []string
	for _, s := range states {
		words = append(words, fmt.Sprintf("%s/%s", s.phase, s.reason))
	}
	return strings.Join(words, " ")
}

func TestHold(t *testing.T) {
	const installs, waits = "", "waits"
	missing := func(f *facts) {
		f.requirements.Statuses = []v1alpha1.RequirementStatus{{Status: v1alpha1.RequirementStatusReasonNotPresent}}
	}
	outdated := func(f *facts) { f.requirements = requirement.Report{Outdated: true}; missing(f) }
	failForward := func(f *facts) { f.group.Spec.UpgradeStrategy = operatorsv1.UpgradeStrategyUnsafeFailForward }
	noGroup := func(f *facts) { f.group, f.refusal = nil, membership.Judge(f.csv, nil, nil) }

	for _, c := range []struct {
		name string
		// csvs are separated by commas, and the first is the one in question.
		csvs  string
		setUp func(*facts)
		want  string
	}{
		{"new", "v1", nil, installs},
		{"it replaces itself", "v1<v1", nil, installs},
		{"its predecessor was never here", "v2<v1", nil, installs},
		{"the cause of its failure is gone", "v1 Failed/NoOperatorGroup", nil, installs},
		{"unknown strategy", "v1", func(f *facts) { f.csv.Spec.InstallStrategy.StrategyName = "" }, "Failed/InvalidInstallStrategy"},
		{"two deployments of one name", "v1", func(f *facts) {
			f.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{{Name: "op"}, {Name: "op"}}
		}, "Failed/InvalidInstallStrategy"},
		{"no group", "v1 Succeeded", noGroup, "Failed/NoOperatorGroup"},
		{"the group has no status yet", "v1", func(f *facts) { f.group.Status.LastUpdated = nil }, waits},
		{"the group has yet to claim its API", "v1", func(f *facts) { f.group.Annotations = nil }, waits},
		{"a requirement is missing", "v1", missing, "Pending/RequirementsNotMet"},
		{"a requirement is lost", "v1 Succeeded", missing, "Failed/RequirementsNotMet"},
		{"a webhook has no deployment", "v1", func(f *facts) {
			f.csv.Spec.WebhookDefinitions = []v1alpha1.WebhookDescription{{}}
		}, "Failed/InvalidWebhookDescription"},

		{"a stranger runs its CRD", "a, b Installing", nil, "Failed/OwnerConflict"},
		{"a stranger wants its CRD", "b Succeeded, a", nil, installs},
		{"both got going, and it is junior", "b Installing, a Installing", nil, "Failed/OwnerConflict"},

		{"it has a successor", "v1 Succeeded, v2<v1", nil, "Replacing/BeingReplaced"},
		{"its predecessor has not yielded", "v2<v1, v1 Succeeded", nil, "Pending/RequirementsUnknown"},
		{"its predecessor has yielded", "v2<v1, v1 Replacing", nil, installs},
		{"it installs before it is replaced", "v2<v1 Installing, v1 Replacing, v3<v2", nil, installs},
		{"its successor is on its way", "v1 Replacing, v2<v1 Installing", nil, "Replacing/BeingReplaced"},
		{"its successor has succeeded", "v1 Replacing, v2<v1 Succeeded", nil, "Deleting/Replaced"},
		{"its successor's plan has yet to end", "v1 Replacing, v2<v1 Succeeded", func(f *facts) {
			f.handingOver = true
		}, "Replacing/BeingReplaced"},
		{"its own plan has yet to approve its webhooks", "v1", func(f *facts) { f.awaitsRecord = true }, "Pending/RequirementsUnknown"},
		{"its successor succeeded and is being replaced", "v1 Replacing, v2<v1 Succeeded Replacing, v3<v2", nil, "Deleting/Replaced"},
		{"the oldest goes first", "v2<v1 Replacing, v1 Replacing, v3<v2 Succeeded", nil, "Replacing/BeingReplaced"},
		{"a failed link is passed over", "v1 Replacing, v2<v1 Failed Replacing, v3<v2 Succeeded", nil, "Deleting/Replaced"},
		{"its successor was deleted", "v1 Succeeded Replacing", nil, installs},
		{"it stays replaced without a group", "v1 Replacing, v2<v1", noGroup, "Replacing/BeingReplaced"},
		{"failed, it is not replaced", "v1 Failed, v2<v1", nil, installs},
		{"unless the group fails forward", "v1 Failed, v2<v1", failForward, "Replacing/BeingReplaced"},
		{"the upgrade took its requirement", "v1 Succeeded Failed Pending, v2<v1", missing, "Replacing/BeingReplaced"},
		{"the upgrade took its CRD version", "v1 Pending, v2<v1", outdated, "Replacing/BeingReplaced"},
		{"its plan is still running", "v1 Pending, v2<v1", missing, "Pending/RequirementsNotMet"},
		{"a cycle", "a<b, b<a", nil, "Pending/RequirementsUnknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var all []*clusterServiceVersion
			for text := range strings.SplitSeq(c.csvs, ",") {
				all = append(all, csvFrom(text))
			}
			group := &operatorsv1.OperatorGroup{Status: operatorsv1.OperatorGroupStatus{LastUpdated: &metav1.Time{}}}
			group.Annotations = map[string]string{operatorsv1.OperatorGroupProvidedAPIsAnnotationKey: "Lamp.v1.example.com"}
			f := facts{csv: all[0], lineage: lineageOf(all[0], all), group: group}
			if c.setUp != nil {
				c.setUp(&f)
			}
			got := installs
			if f.awaitsGroup() {
				got = waits
			} else if held := hold(f); held != nil {
				got = spell(*held)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestProgress(t *testing.T) {
	const (
		waiting = "Installing/InstallWaiting"
		again   = "Pending/NeedsReinstall InstallReady/AllRequirementsMet " + waiting
	)
	is := func(state deployment.State) rollout { return rollout{health: deployment.Health{State: state}} }
	changed := rollout{health: deployment.Health{State: deployment.RollingOut}, changed: true}
	rotated := changed
	rotated.rotated = true

	for _, c := range []struct {
		from    string
		rollout rollout
		after   time.Duration
		want    string
	}{
		{"Pending", changed, 0, "InstallReady/AllRequirementsMet " + waiting},
		{waiting, is(deployment.RollingOut), installTimeout - time.Second, waiting},
		{waiting, is(deployment.Unavailable), installTimeout, "Failed/InstallCheckFailed"},
		{waiting, changed, installTimeout, "InstallReady/InstallWaiting " + waiting},
		{waiting, is(deployment.Stalled), 0, "Failed/InstallCheckFailed"},
		{waiting, is(deployment.Ready), installTimeout, "Succeeded/InstallSucceeded"},
		{"Succeeded", changed, time.Hour, "InstallReady/ComponentUnhealthy " + waiting},
		{"Succeeded", rotated, time.Hour, "Pending/NeedsCertRotation InstallReady/AllRequirementsMet " + waiting},
		{"Succeeded", is(deployment.Unavailable), time.Hour, "Failed/ComponentUnhealthy"},
		{"Failed/ComponentUnhealthy", is(deployment.Unavailable), 0, again},
		{"Failed/InstallCheckFailed", is(deployment.RollingOut), time.Hour, ""},
		{"Failed/InstallCheckFailed", changed, time.Hour, again},
		{"Failed/InstallCheckFailed", is(deployment.Ready), time.Hour, again + " Succeeded/InstallSucceeded"},
	} {
		if got := spell(progress(csvFrom("v1 "+c.from).Status, c.rollout, start.Add(c.after))...); got != c.want {
			t.Errorf("from %s with %+v after %s: got %q, want %q", c.from, c.rollout, c.after, got, c.want)
		}
	}
}

// Whatever came before, a CSV whose components stop changing stops being
// written, and it rests in Succeeded exactly when they are ready.
func TestProgressComesToRest(t *testing.T) {
	health := rapid.Custom(func(t *rapid.T) deployment.Health {
		return deployment.Health{State: deployment.State(rapid.IntRange(0, int(deployment.Stalled)).Draw(t, "state"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		csv, now := csvFrom("v1"), start
		step := func(r rollout) (wrote bool) {
			before := csv.Status.DeepCopy()
			now = now.Add(2 * time.Minute)
			record(csv, progress(csv.Status, r, now), now)
			return !equality.Semantic.DeepEqual(*before, csv.Status)
		}
		for _, past := range rapid.SliceOf(health).Draw(t, "history") {
			step(rollout{health: past, changed: rapid.Bool().Draw(t, "changed")})
		}
		steady := rollout{health: health.Draw(t, "last")}
		for range 6 {
			step(steady)
		}
		require.False(t, step(steady), "it is still written")
		require.Equal(t, steady.health.State == deployment.Ready, csv.Status.Phase == succeeded)
	})
}

func TestGrace(t *testing.T) {
	for _, c := range []struct {
		csv       string
		next      state
		age, want time.Duration
	}{
		{"v1", unchecked, time.Second, gracePeriod - time.Second},
		{"v1", unchecked, time.Minute, 0},
		{"v1", unchecked, -time.Hour, 0},
		{"v1", state{phase: failed}, time.Second, 0},
		{"v1 Pending", unchecked, time.Second, 0},
	} {
		csv := csvFrom(c.csv)
		csv.CreationTimestamp.Time = start
		if got := grace(csv, []state{c.next}, start.Add(c.age)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRecordStartsWithPending(t *testing.T) {
	csv := csvFrom("v1")
	record(csv, progress(csv.Status, rollout{}, start), start)
	var phases []v1alpha1.ClusterServiceVersionPhase
	for _, condition := range csv.Status.Conditions {
		phases = append(phases, condition.Phase)
	}
	if want := []v1alpha1.ClusterServiceVersionPhase{pending, installReady, installing, succeeded}; !slices.Equal(phases, want) {
		t.Errorf("got %v, want %v", phases, want)
	}
}
