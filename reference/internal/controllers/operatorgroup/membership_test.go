package operatorgroup

import (
	"math/rand"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

type groups = []*operatorsv1.OperatorGroup

const lamp = "Lamp.v1.example.com"

// group returns one that targets all namespaces. Of two, that in the earlier namespace outranks.
func group(namespace, claims string, static bool) *operatorsv1.OperatorGroup {
	return &operatorsv1.OperatorGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Annotations: map[string]string{operatorsv1.OperatorGroupProvidedAPIsAnnotationKey: claims}},
		Spec:       operatorsv1.OperatorGroupSpec{StaticProvidedAPIs: static},
		Status:     operatorsv1.OperatorGroupStatus{Namespaces: []string{""}},
	}
}

func provider(kinds ...string) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: "b"}}
	csv.Spec.InstallModes = []v1alpha1.InstallMode{{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true}}
	for _, kind := range kinds {
		csv.Spec.CustomResourceDefinitions.Owned = append(csv.Spec.CustomResourceDefinitions.Owned, v1alpha1.CRDDescription{Name: "x.example.com", Version: "v1", Kind: kind})
	}
	return csv
}

func TestJudgeAndClaims(t *testing.T) {
	const (
		conflict = v1alpha1.CSVReasonInterOperatorGroupOwnerConflict
		static   = v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs
	)
	targeting := func(claims string, targets ...string) groups {
		g := group("b", claims, false)
		g.Status.Namespaces = targets
		return groups{g}
	}
	for _, c := range []struct {
		name           string
		groups, rivals groups
		reason         v1alpha1.ConditionReason
		claims         string
	}{
		{"alone", groups{group("b", "Gone.v1.example.com", false)}, nil, "", lamp},
		{"two groups", groups{group("b", lamp, false), group("b", "", false)}, nil, v1alpha1.CSVReasonTooManyOperatorGroups, lamp},
		{"no target", targeting(""), nil, v1alpha1.CSVReasonNoTargetNamespaces, ""},
		{"unsupported, and still running", targeting(lamp, "x"), nil, v1alpha1.CSVReasonUnsupportedOperatorGroup, lamp},
		{"a rival with other APIs", groups{group("b", "", false)}, groups{group("a", "Wick.v1.example.com", false)}, "", lamp},
		{"a junior rival came first", groups{group("b", "", false)}, groups{group("c", "Wick.v1.example.com, "+lamp, false)}, conflict, ""},
		{"a tie with a junior", groups{group("b", lamp, false)}, groups{group("c", lamp, false)}, "", lamp},
		{"a tie with a senior", groups{group("b", lamp, false)}, groups{group("a", lamp, false)}, conflict, ""},
		{"a tie with a static junior", groups{group("b", lamp, false)}, groups{group("c", lamp, true)}, conflict, ""},
		{"static, with the API", groups{group("b", lamp, true)}, groups{group("a", lamp, false)}, "", lamp},
		{"static, without it", groups{group("b", "", true)}, nil, static, ""},
		{"both static", groups{group("b", lamp, true)}, groups{group("c", lamp, true)}, static, lamp},
	} {
		t.Run(c.name, func(t *testing.T) {
			csv := provider("Lamp")
			var reason v1alpha1.ConditionReason
			if refusal := Judge(csv, c.groups, c.rivals); refusal != nil {
				reason = refusal.Reason
			}
			claims := format(nextClaims(c.groups[0], []*v1alpha1.ClusterServiceVersion{csv}, c.groups, c.rivals))
			if reason != c.reason || claims != c.claims {
				t.Errorf("got reason %q and claims %q, want %q and %q", reason, claims, c.reason, c.claims)
			}
		})
	}
}

// Whatever a race has left in the annotations, the groups come to rest with no API claimed twice.
func TestClaimsSettle(t *testing.T) {
	kinds := []string{"A", "B", "C"}
	settles := func(wants, raced [4]uint8) bool {
		var all groups
		var csvs []*v1alpha1.ClusterServiceVersion
		for i, bits := range wants {
			csv := provider(slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return bits>>slices.Index(kinds, kind)&1 == 0 })...)
			all, csvs = append(all, group(strconv.Itoa(i), strings.Repeat(format(providedBy(csv)), int(raced[i]%2)), false)), append(csvs, csv)
		}
		round := func() (changed bool) {
			for i, g := range all {
				next := nextClaims(g, csvs[i:i+1], groups{g}, slices.Delete(slices.Clone(all), i, i+1))
				changed = changed || !next.Equal(claimsOf(g))
				g.Annotations[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey] = format(next)
			}
			return changed
		}
		for range len(all) {
			round()
		}
		taken := sets.New[string]()
		for _, g := range all {
			if taken.HasAny(claimsOf(g).UnsortedList()...) {
				return false
			}
			taken = taken.Union(claimsOf(g))
		}
		return !round()
	}
	if err := quick.Check(settles, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestTargetsOf(t *testing.T) {
	namespaces := []*corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "red", Labels: map[string]string{"team": "red"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "plain"}},
	}
	for spec, want := range map[string][]string{
		`{}`:                                   {""},
		`selector: {}`:                         {""},
		`targetNamespaces: [b, a]`:             {"a", "b"},
		`targetNamespaces: [""]`:               nil,
		`selector: {matchLabels: {team: red}}`: {"red"},
		`selector: {matchLabels: {team: tan}}`: nil,
		`selector: {matchExpressions: [{key: team, operator: Near}]}`:   nil,
		`{targetNamespaces: [a], selector: {matchLabels: {team: red}}}`: {"a"},
	} {
		g := &operatorsv1.OperatorGroup{}
		if err := yaml.UnmarshalStrict([]byte(spec), &g.Spec); err != nil {
			t.Fatal(err)
		}
		if got := targetsOf(g, namespaces); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestNextStatus(t *testing.T) {
	g := &operatorsv1.OperatorGroup{Spec: operatorsv1.OperatorGroupSpec{ServiceAccountName: "scoped"}}
	first, later := metav1.Unix(1, 0), metav1.Unix(2, 0)
	if g.Status = nextStatus(g, nil, 2, nil, first); len(g.Status.Conditions) != 2 || !IsResolved(g) {
		t.Errorf("with a twin and no account: %+v", g.Status)
	}
	if again := nextStatus(g, []string{}, 2, nil, later); !again.LastUpdated.Equal(&first) {
		t.Errorf("nothing changed, yet: %+v", again)
	}
	if mended := nextStatus(g, nil, 1, &corev1.ServiceAccount{}, later); len(mended.Conditions) != 0 || mended.ServiceAccountRef == nil {
		t.Errorf("alone and with the account: %+v", mended)
	}
}

func TestRoleNameFitsAndTellsNamespacesApart(t *testing.T) {
	long := strings.Repeat("g", 253)
	a, b := roleName(client.ObjectKey{Namespace: "a", Name: long}, "admin"), roleName(client.ObjectKey{Namespace: "b", Name: long}, "admin")
	if len(a) != 253 || a == b {
		t.Errorf("got %s and %s", a, b)
	}
}
