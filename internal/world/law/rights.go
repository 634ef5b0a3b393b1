package law

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

var rightsHaveASource = Law{
	ID: "rights-have-a-source", Profile: beyond,
	Rule:    "Each right that OLM gave belongs to a CSV that exists, came from an approved plan, and holds only where that CSV works",
	Clauses: []string{"outlived-csv", "unapproved", "outside-targets"},
	atRest: func(f *facts) {
		for _, b := range f.bindings() {
			if f.orphaned(b.Object) {
				f.breach("outlived-csv", "the %s has outlived its CSV", observe.Name(b.Object))
			}
		}
		for _, held := range f.rightsHeld() {
			f.judgeRight(held)
		}
	},
}

// binding is a RoleBinding or a ClusterRoleBinding, with its role's rules.
type binding struct {
	client.Object
	subjects []rbacv1.Subject
	rules    []rbacv1.PolicyRule
}

// bindings returns those in which, and in whose roles, the scenario had no hand.
func (f *facts) bindings() []binding {
	var all []binding
	add := func(object client.Object, subjects []rbacv1.Subject, ref rbacv1.RoleRef) {
		b, untouched := binding{Object: object, subjects: subjects}, f.lifeOf(object).untouched()
		if role, exists := lookUp[*rbacv1.Role](f, object.GetNamespace(), ref.Name); exists && ref.Kind == "Role" {
			b.rules, untouched = role.Rules, untouched && f.lifeOf(role).untouched()
		} else if role, exists := lookUp[*rbacv1.ClusterRole](f, "", ref.Name); exists && ref.Kind == "ClusterRole" {
			b.rules, untouched = role.Rules, untouched && f.lifeOf(role).untouched()
		}
		if untouched {
			all = append(all, b)
		}
	}
	for _, b := range existing[*rbacv1.RoleBinding](f, "") {
		add(b, b.Subjects, b.RoleRef)
	}
	for _, b := range existing[*rbacv1.ClusterRoleBinding](f, "") {
		add(b, b.Subjects, b.RoleRef)
	}
	return all
}

// right is a rule that some CSV once asked for, and that its account now holds.
type right struct {
	home, account string
	rule          rbacv1.PolicyRule
	// place is a namespace, or "" for the whole cluster.
	place string
}

func (r right) String() string {
	return fmt.Sprintf("%s/%s may %s %s in %s", r.home, r.account, strings.Join(r.rule.Verbs, " and "),
		strings.Join(r.rule.Resources, " and "), cmp.Or(r.place, "the whole cluster"))
}

// rightsHeld goes by what accounts may do, and not by how an implementation names or marks its roles.
func (f *facts) rightsHeld() []right {
	asked := map[string]bool{}
	var held []right
	bindings := f.bindings()
	for _, c := range slices.DeleteFunc(everSeen[*csv](f, ""), isCopy) {
		strategy := c.Spec.InstallStrategy.StrategySpec
		for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
			for _, rule := range permission.Rules {
				wish := right{home: c.Namespace, account: permission.ServiceAccountName, rule: rule}
				if key := wish.String() + rule.String(); !asked[key] {
					asked[key] = true
					held = append(held, placesOf(wish, bindings)...)
				}
			}
		}
	}
	return held
}

func placesOf(wish right, bindings []binding) []right {
	var held []right
	for _, b := range bindings {
		names := slices.ContainsFunc(b.subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && s.Name == wish.account && cmp.Or(s.Namespace, b.GetNamespace()) == wish.home
		})
		if wish.place = b.GetNamespace(); names && covers(b.rules, wish.rule) {
			held = append(held, wish)
		}
	}
	return held
}

func covers(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{rule})
	return covered
}

func asksFor(permissions []v1alpha1.StrategyDeploymentPermissions, r right) bool {
	return slices.ContainsFunc(permissions, func(p v1alpha1.StrategyDeploymentPermissions) bool {
		return p.ServiceAccountName == r.account && covers(p.Rules, r.rule)
	})
}

func (f *facts) judgeRight(r right) {
	clause, why := "outlived-csv", "no CSV there asks for that any more"
	for _, c := range f.operators(r.home) {
		// An edit of the CSV gives no right, and takes none away.
		planned := f.lifeOf(c).first().(*csv).Spec.InstallStrategy.StrategySpec
		edited := c.Spec.InstallStrategy.StrategySpec
		everywhere, here := asksFor(planned.ClusterPermissions, r), asksFor(planned.Permissions, r)
		switch approved := f.wasApproved(c); {
		case approved && (everywhere || here && f.worksIn(r.home, r.place)):
			return
		case approved && here:
			clause, why = "outside-targets", "its OperatorGroup does not target that"
		case asksFor(slices.Concat(edited.Permissions, edited.ClusterPermissions), r):
			clause, why = "unapproved", "no approved plan gave that"
		}
	}
	if !f.shipsOrLends(r) {
		f.breach(clause, "%s, although %s", r, why)
	}
}

func (f *facts) wasApproved(c *csv) bool {
	return slices.ContainsFunc(everSeen[*installPlan](f, c.Namespace), func(plan *installPlan) bool {
		return plan.Spec.Approved && slices.Contains(plan.Spec.ClusterServiceVersionNames, c.Name)
	})
}

// shipsOrLends finds the other sources of a right: a role among a running operator's manifests, and one that the
// scenario gave a CSV, which OLM's docs have it copy to the targets.
func (f *facts) shipsOrLends(r right) bool {
	var roles []client.Object
	for _, c := range f.operators(r.home) {
		if bundle := f.bundleOf(c); bundle != nil {
			roles = append(roles, bundle.Objects...)
		} else if !f.lifeOf(c).made {
			return true // Its manifests are unknown.
		}
	}
	for _, role := range existing[*rbacv1.Role](f, r.home) {
		if f.lifeOf(role).made && len(owners(role)) > 0 && f.worksIn(r.home, r.place) {
			roles = append(roles, role)
		}
	}
	return slices.ContainsFunc(roles, func(object client.Object) bool {
		role, isRole := object.(*rbacv1.Role)
		clusterRole, isClusterRole := object.(*rbacv1.ClusterRole)
		return isRole && covers(role.Rules, r.rule) || isClusterRole && covers(clusterRole.Rules, r.rule)
	})
}

// worksIn reports whether the operators of one namespace have business in a place.
func (f *facts) worksIn(home, place string) bool {
	return place == home || slices.ContainsFunc(existing[*group](f, home), func(g *group) bool {
		targets := g.Spec.TargetNamespaces
		if len(targets) == 0 {
			targets = g.Status.Namespaces
		}
		return slices.Contains(targets, place) || len(g.Spec.TargetNamespaces) == 0 && slices.Contains(targets, metav1.NamespaceAll)
	})
}
