package operatorcondition

import (
	"testing"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMirrorDropsWhatTheSpecNoLongerSays(t *testing.T) {
	condition := &operatorsv2.OperatorCondition{ObjectMeta: metav1.ObjectMeta{Generation: 3}}
	condition.Status.Conditions = []metav1.Condition{{Type: operatorsv2.Upgradeable, Status: metav1.ConditionFalse}}
	condition.Spec.Conditions = []metav1.Condition{{Type: "Other"}}
	mirror(condition)
	if got := condition.Status.Conditions; len(got) != 1 || got[0] != (metav1.Condition{Type: "Other", ObservedGeneration: 3}) {
		t.Errorf("got %+v", got)
	}
}
