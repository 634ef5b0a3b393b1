package csv

import (
	"testing"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func upgradeable(status metav1.ConditionStatus) []metav1.Condition {
	if status == "" {
		return nil
	}
	return []metav1.Condition{{Type: operatorsv2.Upgradeable, Status: status}}
}

func TestObjection(t *testing.T) {
	for _, c := range []struct {
		own, override metav1.ConditionStatus
		objects       bool
	}{
		{"", "", false},
		{"True", "", false},
		{"Unknown", "", false},
		{"False", "", true},
		{"False", "True", false},
		{"True", "False", true},
		{"", "Unknown", true},
	} {
		spec := operatorsv2.OperatorConditionSpec{Conditions: upgradeable(c.own), Overrides: upgradeable(c.override)}
		if got := upgradeObjection(&operatorsv2.OperatorCondition{Spec: spec}); (got != "") != c.objects {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
