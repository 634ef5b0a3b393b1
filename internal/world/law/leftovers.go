package law

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

var nothingIsLeft = Law{
	ID: "nothing-is-left", Profile: beyond,
	Rule:    "Once an operator is removed, only its CRDs, users' data, its Operator and past plans remain",
	Clauses: []string{"copy", "component", "manifest"},
	atRest: func(f *facts) {
		for _, object := range existing[client.Object](f, "") {
			if !f.lifeOf(object).untouched() {
				continue
			}
			switch o := object.(type) {
			case *crd, *installPlan, *subscription:
			case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding: // The law on rights has these.
			case *csv:
				if _, exists := lookUp[*csv](f, o.Labels[v1alpha1.CopiedLabelKey], o.Name); isCopy(o) && !exists {
					f.breach("copy", "the copy of %s in %s has outlived the original", o.Name, o.Namespace)
				}
			default:
				if f.orphaned(object) {
					f.breach("component", "the %s has outlived its CSV", observe.Name(object))
				} else if f.onlyRemovedShip(object) {
					f.breach("manifest", "the %s has outlived the operator that shipped it", observe.Name(object))
				}
			}
		}
	},
}

// onlyRemovedShip reports whether an object is among the manifests of an operator that has gone, and of none that is left.
func (f *facts) onlyRemovedShip(object client.Object) bool {
	if f.lifeOf(object).restored && len(owners(object)) == 0 {
		return false // The backup has dropped all that told it from a user's.
	}
	shipped := false
	for _, l := range f.operatorLives() {
		c := l.latest().(*csv)
		if object.GetNamespace() != "" && object.GetNamespace() != c.Namespace {
			continue
		}
		bundle := f.bundleOf(c)
		ships := bundle != nil && slices.ContainsFunc(bundle.Objects, func(manifest client.Object) bool {
			return observe.Kind(manifest) == observe.Kind(object) && manifest.GetName() == object.GetName()
		})
		isOwner := slices.Contains(owners(object), client.ObjectKeyFromObject(c))
		if !l.gone() && (ships || isOwner || bundle == nil) {
			return false
		}
		shipped = shipped || ships && !f.lifeOf(object).born().Before(f.firstPlanned(l))
	}
	return shipped
}
