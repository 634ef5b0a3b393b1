package law

import (
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var statusIsTrue = Law{
	ID: "status-is-true", Profile: scenario.Core,
	Rule:    "At rest, a CSV's phase agrees with its Deployments, and what a status names exists",
	Clauses: []string{"succeeded-but-down", "healthy-but-not-succeeded", "installed-csv-missing", "component-missing"},
	atRest: func(f *facts) {
		for _, c := range f.operators("") {
			f.judgePhase(c)
		}
		for _, sub := range existing[*subscription](f, "") {
			_, exists := lookUp[*csv](f, sub.Namespace, sub.Status.InstalledCSV)
			if admits := slices.Contains(trueConditions(sub), "InstalledCSVMissing"); sub.Status.InstalledCSV != "" && !exists && !admits {
				f.breach("installed-csv-missing", "the %s says that %s is installed, which does not exist", observe.Name(sub), sub.Status.InstalledCSV)
			}
		}
		for _, operator := range existing[*operatorsv1.Operator](f, "") {
			f.judgeComponents(operator)
		}
	},
}

func trueConditions(sub *subscription) []string {
	var types []string
	for _, condition := range sub.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			types = append(types, string(condition.Type))
		}
	}
	return types
}

func available(d *appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionTrue
	})
}

func (f *facts) judgePhase(c *csv) {
	specs := c.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
	healthy := len(specs) > 0 && len(c.Spec.APIServiceDefinitions.Owned) == 0
	for _, spec := range specs {
		d, exists := lookUp[*appsv1.Deployment](f, c.Namespace, spec.Name)
		if succeeded(c) && (!exists || !available(d)) && c.DeletionTimestamp == nil {
			f.breach("succeeded-but-down", "%s/%s is Succeeded, but its Deployment %s is not available", c.Namespace, c.Name, spec.Name)
		}
		healthy = healthy && exists && available(d) && observe.RolledOut(d) &&
			slices.ContainsFunc(d.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == c.UID })
	}
	if healthy && !succeeded(c) && !f.isHeld(c) {
		f.breach("healthy-but-not-succeeded", "the Deployments of %s/%s are healthy and nothing holds it, but it is %s",
			c.Namespace, c.Name, observe.State(c))
	}
}

// isHeld takes the CSV's word for what holds it, unless the cluster shows that to be untrue.
func (f *facts) isHeld(c *csv) bool {
	switch c.Status.Reason {
	case "", v1alpha1.CSVReasonWaiting, v1alpha1.CSVReasonRequirementsMet, v1alpha1.CSVReasonInstallSuccessful,
		v1alpha1.CSVReasonComponentUnhealthy, v1alpha1.CSVReasonInstallCheckFailed:
		return c.DeletionTimestamp != nil
	case v1alpha1.CSVReasonNoOperatorGroup, v1alpha1.CSVReasonTooManyOperatorGroups:
		return len(existing[*group](f, c.Namespace)) != 1
	case v1alpha1.CSVReasonBeingReplaced:
		return len(f.operators(c.Namespace)) > 1
	}
	return true
}

// judgeComponents looks only for what the journal has known: a bundle from disk also has objects that it does not follow.
func (f *facts) judgeComponents(operator *operatorsv1.Operator) {
	if operator.Status.Components == nil {
		return
	}
	for _, ref := range operator.Status.Components.Refs {
		known, exists := false, false
		for _, l := range f.lives {
			o := l.latest()
			if ref.ObjectReference != nil && o.GetName() == ref.Name && o.GetNamespace() == ref.Namespace && observe.Kind(o) == ref.Kind {
				known, exists = true, exists || !l.gone()
			}
		}
		if known && !exists {
			f.breach("component-missing", "the Operator %s lists the %s %s, which is gone", operator.Name, ref.Kind, ref.Name)
		}
	}
}
