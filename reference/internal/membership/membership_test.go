package membership

import (
	"slices"
	"strconv"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
)

type groups = []*operatorsv1.OperatorGroup

const lamp = "Lamp.v1.example.com"

// group returns one that targets all namespaces. Of two, that in the earlier namespace outranks.
func group(namespace, claims string, static bool) *operatorsv1.OperatorGroup {
	annotations := map[string]string{operatorsv1.OperatorGroupProvidedAPIsAnnotationKey: claims}
	return &operatorsv1.OperatorGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Annotations: annotations},
		Spec:       operatorsv1.OperatorGroupSpec{StaticProvidedAPIs: static},
		Status:     operatorsv1.OperatorGroupStatus{Namespaces: []string{""}},
	}
}

func provider(kinds ...string) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: "b"}}
	csv.Spec.InstallModes = []v1alpha1.InstallMode{{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true}}
	for _, kind := range kinds {
		crd := v1alpha1.CRDDescription{Name: "x.example.com", Version: "v1", Kind: kind}
		csv.Spec.CustomResourceDefinitions.Owned = append(csv.Spec.CustomResourceDefinitions.Owned, crd)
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
			claims := Format(NextClaims(c.groups[0], []*v1alpha1.ClusterServiceVersion{csv}, c.groups, c.rivals))
			if reason != c.reason || claims != c.claims {
				t.Errorf("got reason %q and claims %q, want %q and %q", reason, claims, c.reason, c.claims)
			}
		})
	}
}

// Whatever a race has left in the annotations, the groups come to rest with no API claimed twice.
func TestClaimsSettle(t *testing.T) {
	kinds := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"A", "B", "C"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var all groups
		var csvs []*v1alpha1.ClusterServiceVersion
		for i := range 4 {
			csv, claims := provider(kinds.Draw(t, "kinds")...), ""
			if rapid.Bool().Draw(t, "raced") {
				claims = Format(providedBy(csv))
			}
			all, csvs = append(all, group(strconv.Itoa(i), claims, false)), append(csvs, csv)
		}
		round := func() (changed bool) {
			for i, g := range all {
				next := NextClaims(g, csvs[i:i+1], groups{g}, slices.Delete(slices.Clone(all), i, i+1))
				changed = changed || !next.Equal(ClaimsOf(g))
				g.Annotations[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey] = Format(next)
			}
			return changed
		}
		for range len(all) {
			round()
		}
		taken := sets.New[string]()
		for _, g := range all {
			require.Empty(t, taken.Intersection(ClaimsOf(g)), "claimed twice")
			taken = taken.Union(ClaimsOf(g))
		}
		require.False(t, round(), "the claims still change")
	})
}
