// Package operatorcondition gives each CSV an OperatorCondition, through which its operator can put off an upgrade.
package operatorcondition

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"

	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// describe fills in the part of the spec that comes from the CSV.
func describe(spec *operatorsv2.OperatorConditionSpec, csv *v1alpha1.ClusterServiceVersion) {
	spec.ServiceAccounts = slices.DeleteFunc(requirement.AccountNames(csv), func(name string) bool { return name == "" })
	if len(spec.ServiceAccounts) == 0 {
		spec.ServiceAccounts = []string{"default"}
	}
	spec.Deployments = lists.Map(csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, func(entry v1alpha1.StrategyDeploymentSpec) string {
		return entry.Name
	})
}

// mirror makes the status say what the spec does, and no more.
func mirror(condition *operatorsv2.OperatorCondition) {
	condition.Status.Conditions = slices.Clone(condition.Spec.Conditions)
	for i := range condition.Status.Conditions {
		condition.Status.Conditions[i].ObservedGeneration = condition.Generation
	}
}
