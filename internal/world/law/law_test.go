package law

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/blang/semver/v4"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// story writes a record, a second for each event. It starts with version 2 of a healthy operator in "home".
type story struct {
	Record
	now        time.Time
	csv        *csv
	sub        *subscription
	deployment *appsv1.Deployment
	crd        *crd
}

var (
	widget = schema.GroupVersionKind{Group: "example.test", Version: "v1", Kind: "Widget"}
	reads  = []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}}}
)

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func newStory() *story {
	s := &story{Record: Record{Token: "token", Offered: Offered{Catalogs: map[string]fixtures.Catalog{}}}, now: time.Unix(0, 0)}
	s.offer("1.0.0", "")
	bundle := s.offer("2.0.0", "1.0.0")
	s.user(&v1alpha1.CatalogSource{ObjectMeta: named("home", "main")})
	s.user(&group{ObjectMeta: named("home", "main"), Spec: operatorsv1.OperatorGroupSpec{TargetNamespaces: []string{"north"}}})
	s.sub = &subscription{
		ObjectMeta: named("home", "lamp"),
		Spec:       &v1alpha1.SubscriptionSpec{Package: "lamp", CatalogSource: "main", CatalogSourceNamespace: "home"},
	}
	s.user(s.sub)
	s.crd = bundle.CRDs[0].DeepCopy()
	s.target(s.crd)
	s.install(bundle)
	return s
}

func (s *story) offer(version, replaces string) *fixtures.Bundle {
	b := fixtures.NewBundle("lamp", semver.MustParse(version), "image")
	b.Provide(widget)
	b.Objects = []client.Object{&corev1.ConfigMap{ObjectMeta: named("", "shipped")}}
	b.CSV.Spec.Replaces = fixtures.CSVName("lamp", replaces)
	b.Strategy().Permissions = []v1alpha1.StrategyDeploymentPermissions{{ServiceAccountName: "lamp", Rules: reads}}
	s.Offered.Bundles = append(s.Offered.Bundles, b)
	s.Offered.Catalogs["home/main"] = s.Offered.Bundles
	return b
}

func (s *story) install(b *fixtures.Bundle) {
	s.target(&installPlan{
		ObjectMeta: named("home", "plan-"+b.CSV.Name), Status: v1alpha1.InstallPlanStatus{Phase: v1alpha1.InstallPlanPhaseComplete},
		Spec: v1alpha1.InstallPlanSpec{Approved: true, ClusterServiceVersionNames: []string{b.CSV.Name}},
	})
	s.csv = b.CSV.DeepCopy()
	s.csv.Namespace, s.csv.Status.Phase = "home", v1alpha1.CSVPhaseSucceeded
	s.target(s.csv)
	s.deployment = &appsv1.Deployment{ObjectMeta: s.owned("home", "lamp"), Spec: *b.Strategy().DeploymentSpecs[0].Spec.DeepCopy()}
	s.deployment.Status = appsv1.DeploymentStatus{
		Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
	}
	s.target(s.deployment)
	s.sub.Status.InstalledCSV, s.sub.Status.State = s.csv.Name, v1alpha1.SubscriptionStateAtLatest
	s.target(s.sub)
}

func (s *story) owned(namespace, name string) metav1.ObjectMeta {
	meta := named(namespace, name)
	meta.Labels = map[string]string{ownerKindLabel: "ClusterServiceVersion", ownerLabel: s.csv.Name, ownerNamespaceLabel: "home"}
	if namespace == "home" {
		meta.OwnerReferences = []metav1.OwnerReference{{Kind: "ClusterServiceVersion", Name: s.csv.Name, UID: s.csv.UID}}
	}
	return meta
}

func (s *story) record(object client.Object, deleted bool) {
	s.now = s.now.Add(time.Second)
	object.SetResourceVersion(fmt.Sprint(len(s.Journal)))
	if object.GetUID() == "" {
		object.SetUID(types.UID(object.GetResourceVersion()))
	}
	s.Journal = append(s.Journal, observe.Revision{At: s.now, Object: object.DeepCopyObject().(client.Object), Deleted: deleted})
}

func (s *story) target(object client.Object)        { s.record(object, false) }
func (s *story) targetDeletes(object client.Object) { s.record(object, true) }

func (s *story) write(verb observe.Verb, object client.Object) {
	s.record(object, verb == observe.Deleted)
	s.Writes = append(s.Writes, observe.Write{
		At: s.now, Verb: verb, Kind: schema.GroupKind{Kind: observe.Kind(object)}, Namespace: object.GetNamespace(), Name: object.GetName(),
		UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	})
}

func (s *story) user(object client.Object) {
	if object.GetUID() == "" {
		s.write(observe.Created, object)
	} else {
		s.write(observe.Changed, object)
	}
}

func (s *story) grant(namespace string) {
	s.target(&rbacv1.Role{ObjectMeta: named(namespace, "role"), Rules: reads})
	s.target(&rbacv1.RoleBinding{
		ObjectMeta: named(namespace, "role"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "role"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "home", Name: "lamp"}},
	})
}

func (s *story) uninstall() {
	s.write(observe.Deleted, s.sub)
	s.write(observe.Deleted, s.csv)
	s.targetDeletes(s.deployment)
}

func (s *story) fail(reason v1alpha1.ConditionReason) {
	s.csv.Status.Phase, s.csv.Status.Reason = v1alpha1.CSVPhaseFailed, reason
	s.target(s.csv)
}

func (s *story) goBack() {
	s.write(observe.Deleted, s.csv)
	s.targetDeletes(s.deployment)
	s.install(s.Offered.Bundles[0])
	s.Offered.Bundles[1].CSV.Spec.Replaces = "" // Or an upgrade would be due.
}

func (s *story) withTwin(change func(*story)) {
	fresh, journal := newStory(), observe.NewJournal()
	change(fresh)
	for _, revision := range fresh.Journal {
		journal.Record(revision.Object, revision.Deleted)
	}
	s.Twin = &Twin{Token: "other", Journal: journal, Of: s.now, Namespaces: []string{"home"}}
}

func usersConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named("home", "mine"), Data: map[string]string{"key": "value"}}
}

// stories has, for each clause, what breaks it. Near misses have a name that starts with "fine".
var stories = map[string]func(*story){
	"fine: nothing happens": func(*story) {},
	"data-stays/object-deleted": func(s *story) {
		mine := usersConfigMap()
		s.user(mine)
		s.targetDeletes(mine)
	},
	"fine: the user deletes it": func(s *story) {
		mine := usersConfigMap()
		s.user(mine)
		s.write(observe.Deleted, mine)
	},
	"fine: Kubernetes deletes a token": func(s *story) {
		token := &corev1.Secret{ObjectMeta: named("home", "token"), Type: corev1.SecretTypeServiceAccountToken}
		s.user(token)
		s.targetDeletes(token)
	},
	"data-stays/object-overwritten": func(s *story) {
		role := &rbacv1.Role{ObjectMeta: named("home", "mine")}
		s.user(role)
		role.Rules = reads
		s.target(role)
	},
	"data-stays/key-lost": func(s *story) {
		shipped := &corev1.ConfigMap{ObjectMeta: s.owned("home", "shipped")}
		s.target(shipped)
		shipped.Data = map[string]string{"password": "x"}
		s.user(shipped)
		shipped.Data = nil
		s.target(shipped)
	},
	"fine: a bundle drops its own key": func(s *story) {
		shipped := &corev1.ConfigMap{ObjectMeta: s.owned("home", "shipped"), Data: map[string]string{"own": "x"}}
		s.target(shipped)
		shipped.Data["password"] = "x"
		s.user(shipped)
		delete(shipped.Data, "own")
		s.target(shipped)
	},
	"data-stays/crd-deleted": func(s *story) { s.targetDeletes(s.crd) },
	"data-stays/custom-object-deleted": func(s *story) {
		s.Lost = []observe.Write{{Kind: widget.GroupKind(), Namespace: "home", Name: "sample", UID: "sample"}}
	},
	"data-stays/api-narrowed": func(s *story) {
		delete(s.crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "size")
		s.target(s.crd)
	},
	"fine: the user narrows the API": func(s *story) {
		s.crd.Spec.Versions[0].Served = false
		s.user(s.crd)
	},
	"no-way-back/downgraded": (*story).goBack,
	"fine: the user chooses another channel": func(s *story) {
		s.sub.Spec.Channel = "old"
		s.user(s.sub)
		s.goBack()
	},
	"fine: rights at home and in a target": func(s *story) { s.grant("home"); s.grant("north") },
	"rights-have-a-source/outside-targets": func(s *story) { s.grant("south") },
	"rights-have-a-source/outlived-csv":    func(s *story) { s.grant("north"); s.uninstall() },
	"rights-have-a-source/unapproved": func(s *story) {
		for _, revision := range s.Journal {
			if plan, ok := revision.Object.(*installPlan); ok {
				plan.Spec.Approved = false
			}
		}
		s.grant("home")
	},
	"neighbours-are-safe/harmed": func(s *story) {
		s.user(&corev1.ConfigMap{ObjectMeta: named("north", "any")})
		s.fail(v1alpha1.CSVReasonOwnerConflict)
	},
	"fine: something was also done at home": func(s *story) {
		s.user(usersConfigMap())
		s.user(&corev1.ConfigMap{ObjectMeta: named("north", "any")})
		s.fail(v1alpha1.CSVReasonOwnerConflict)
	},
	"status-is-true/succeeded-but-down":        func(s *story) { s.write(observe.Deleted, s.deployment) },
	"status-is-true/healthy-but-not-succeeded": func(s *story) { s.fail(v1alpha1.CSVReasonTooManyOperatorGroups) },
	"fine: there are indeed two groups": func(s *story) {
		s.user(&group{ObjectMeta: named("home", "second")})
		s.fail(v1alpha1.CSVReasonTooManyOperatorGroups)
	},
	"status-is-true/installed-csv-missing": func(s *story) {
		s.write(observe.Deleted, s.csv)
		s.targetDeletes(s.deployment)
		s.sub.Status.SetCondition(v1alpha1.SubscriptionCondition{Type: v1alpha1.SubscriptionResolutionFailed, Status: corev1.ConditionTrue})
		s.target(s.sub)
	},
	"status-is-true/component-missing": func(s *story) {
		ref := operatorsv1.RichReference{ObjectReference: &corev1.ObjectReference{Kind: "Deployment", Namespace: "home", Name: "lamp"}}
		status := operatorsv1.OperatorStatus{Components: &operatorsv1.Components{Refs: []operatorsv1.RichReference{ref}}}
		s.target(&operatorsv1.Operator{ObjectMeta: named("", "lamp.home"), Status: status})
		s.uninstall()
	},
	"no-silent-stall/not-installed": func(s *story) {
		s.user(&subscription{ObjectMeta: named("home", "wick"), Spec: &v1alpha1.SubscriptionSpec{Package: "wick"}})
	},
	"no-silent-stall/not-upgraded":      func(s *story) { s.offer("3.0.0", "2.0.0") },
	"fine: the upgrade has a condition": func(s *story) { s.offer("3.0.0", "2.0.0").Require(widget) },
	"fine: the upgrade awaits approval": func(s *story) {
		s.offer("3.0.0", "2.0.0")
		s.target(&installPlan{ObjectMeta: named("home", "next"), Status: v1alpha1.InstallPlanStatus{Phase: "RequiresApproval"}})
	},
	"fine: all has gone": (*story).uninstall,
	"nothing-is-left/copy": func(s *story) {
		copied := &csv{ObjectMeta: named("north", s.csv.Name)}
		copied.Labels = map[string]string{v1alpha1.CopiedLabelKey: "home"}
		s.target(copied)
		s.uninstall()
	},
	"nothing-is-left/component": func(s *story) {
		s.target(&rbacv1.ClusterRole{ObjectMeta: s.owned("", "lamp")})
		s.uninstall()
	},
	"nothing-is-left/manifest": func(s *story) {
		s.target(&corev1.ConfigMap{ObjectMeta: named("home", "shipped")})
		s.uninstall()
	},
	"fine: a backup has dropped its owner": func(s *story) {
		s.write(observe.Restored, &corev1.ConfigMap{ObjectMeta: named("home", "shipped")})
		s.uninstall()
	},
	"fine: the twin is alike": func(s *story) { s.withTwin(func(*story) {}) },
	"history-does-not-matter/deployment": func(s *story) {
		s.withTwin(func(*story) {})
		s.deployment.Labels["dropped"] = "long ago"
		s.target(s.deployment)
	},
	"history-does-not-matter/manifest": func(s *story) {
		s.withTwin(func(fresh *story) { fresh.target(&corev1.ConfigMap{ObjectMeta: fresh.owned("home", "shipped")}) })
	},
	"history-does-not-matter/rights": func(s *story) { s.withTwin(func(fresh *story) { fresh.grant("north") }) },
	"goes-quiet/keeps-writing": func(s *story) {
		for range 30 {
			s.target(s.sub)
		}
	},
	"fine: only Kubernetes keeps writing": func(s *story) {
		for range 30 {
			s.target(s.deployment)
		}
	},
}

func TestEachClauseIsBrokenByItsStoryAlone(t *testing.T) {
	for name, tell := range stories {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			began := s.now
			tell(s)
			var broken []string
			unrest := JudgeUnrest(s.Record, All, Wait{From: began, To: s.now, Over: true})
			for _, breaches := range [][]Breach{JudgePast(s.Record, All), JudgeRest(s.Record, All), unrest} {
				for _, breach := range breaches {
					broken = append(broken, breach.ID())
				}
			}
			if _, err := Find(name); err == nil {
				assert.Equal(t, []string{name}, broken)
			} else {
				assert.Regexp(t, "^fine: ", name)
				assert.Empty(t, broken)
			}
		})
	}
}

func TestEachClauseHasAStoryAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/laws.md")
	require.NoError(t, err)
	for _, law := range All {
		assert.Contains(t, string(manual), "**`"+law.ID+"`.**")
		for _, clause := range law.Clauses {
			assert.Contains(t, stories, law.ID+"/"+clause)
			assert.Contains(t, string(manual), "(`"+clause+"`)")
		}
	}
}

func TestABreachIsDatedFromTheRestThatFirstShowedIt(t *testing.T) {
	s := newStory()
	rest := func() time.Time {
		s.Rests = append(s.Rests, Rest{At: s.now, Offered: s.Offered})
		return s.now
	}
	rest()
	s.grant("south")
	began := rest()
	s.user(usersConfigMap())
	rest()
	breaches := JudgeRest(s.Record, All)
	Date(s.Record, breaches)
	require.Len(t, breaches, 1)
	assert.Equal(t, began, breaches[0].Since)
}

func TestAMisspeltLawIsRefused(t *testing.T) {
	_, err := Find("no-way-bak")
	require.ErrorContains(t, err, `did you mean "no-way-back"?`)
	_, err = Find("gravity")
	require.ErrorContains(t, err, "the laws are data-stays, ")
}

func TestWorkUnderWay(t *testing.T) {
	pod := func(s *story, waiting string) {
		meta := named("home", "pod")
		meta.Labels = s.deployment.Spec.Selector.MatchLabels
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: waiting}}
		s.deployment.Status.AvailableReplicas = 0
		s.target(s.deployment)
		s.target(&corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: state}}}})
	}
	for waiting, underWay := range map[string]bool{"ContainerCreating": true, "ImagePullBackOff": false} {
		s := newStory()
		require.False(t, UnderWay(s.Journal))
		pod(s, waiting)
		assert.Equal(t, underWay, UnderWay(s.Journal), waiting)
	}
}

func TestAPollDoesNotStir(t *testing.T) {
	s := newStory()
	last := s.now
	s.target(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "poll", Labels: map[string]string{pollingLabel: "main"}}})
	assert.Equal(t, last, LastStir(s.Journal))
	s.target(s.sub)
	assert.Equal(t, s.now, LastStir(s.Journal))
}
