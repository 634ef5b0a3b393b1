package plansteps

import (
	"encoding/json"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmconform/olmconform/reference/internal/resolver"
)

const (
	// GeneratedByAnnotation names the plan that made a dependency's Subscription.
	GeneratedByAnnotation = "olm.generated-by"

	targetsAnnotation = "olmconform.io/targets"
)

// Targets says, by package, what a plan installs. It is written when the plan is
// created, so a Subscription's status can always be worked out again.
type Targets map[string]Target

// Target is a bundle and the catalog that it comes from.
type Target struct {
	CSV     string `json:"csv"`
	Catalog string `json:"catalog"`
}

// NewTargets returns the Targets of a plan for installs.
func NewTargets(installs []resolver.Install) Targets {
	targets := Targets{}
	for _, install := range installs {
		targets[install.Package] = Target{CSV: install.Name, Catalog: install.Source.String()}
	}
	return targets
}

// TargetsOf returns plan's Targets. A plan that was made by hand has none.
func TargetsOf(plan *v1alpha1.InstallPlan) Targets {
	if !IsOurs(plan) {
		return targetsInSteps(plan)
	}
	var targets Targets
	if json.Unmarshal([]byte(plan.Annotations[targetsAnnotation]), &targets) != nil {
		return nil
	}
	return targets
}

// Annotations returns what a plan must carry for TargetsOf to return t.
func (t Targets) Annotations() map[string]string {
	value, _ := json.Marshal(t) // Strings always encode.
	return map[string]string{targetsAnnotation: string(value)}
}

// Include reports whether t has all of other.
func (t Targets) Include(other Targets) bool {
	for pkg, target := range other {
		if t[pkg] != target {
			return false
		}
	}
	return true
}

// PackageOf returns the package of the named CSV, or "".
func (t Targets) PackageOf(csv string) string {
	for pkg, target := range t {
		if target.CSV == csv {
			return pkg
		}
	}
	return ""
}
