package installplan

import (
	"errors"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmconform/olmconform/reference/internal/kube/kubetest"
)

func TestConclude(t *testing.T) {
	const installing, failed = v1alpha1.InstallPlanPhaseInstalling, v1alpha1.InstallPlanPhaseFailed
	invalid, forbidden := errors.New("invalid"), apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	// pass is the failure, how many steps were done by then, and when.
	type pass struct {
		failure error
		done    int
		at      time.Duration
	}
	const late, almost = time.Hour, retryWindow - time.Second
	for name, test := range map[string]struct {
		passes []pass
		want   v1alpha1.InstallPlanPhase
	}{
		"an error that passes":          {[]pass{{invalid, 0, 0}, {nil, 2, late}}, v1alpha1.InstallPlanPhaseComplete},
		"an error within the window":    {[]pass{{invalid, 0, 0}, {invalid, 0, almost}}, installing},
		"an error beyond the window":    {[]pass{{invalid, 0, 0}, {invalid, 0, retryWindow}}, failed},
		"an error whose words change":   {[]pass{{invalid, 0, 0}, {errors.New("other"), 0, retryWindow}}, failed},
		"a kind that is never allowed":  {[]pass{{errUnsupported, 0, 0}}, failed},
		"missing rights":                {[]pass{{forbidden, 0, 0}, {forbidden, 0, late}}, installing},
		"a group that does not fit":     {[]pass{{errNotMember, 0, 0}, {errNotMember, 0, late}}, installing},
		"an error after missing rights": {[]pass{{forbidden, 0, 0}, {invalid, 0, late}, {invalid, 0, late + almost}}, installing},
		"a window for each step":        {[]pass{{invalid, 0, 0}, {invalid, 1, almost}, {invalid, 1, 2 * almost}}, installing},
	} {
		plan := kubetest.Parse[v1alpha1.InstallPlan](t, "status: {phase: Installing, plan: [{resource: {name: a}}, {resource: {name: b}}]}")
		start := time.Now()
		for _, pass := range test.passes {
			for _, step := range plan.Status.Plan[:pass.done] {
				step.Status = v1alpha1.StepStatusCreated
			}
			conclude(plan, pass.failure, start.Add(pass.at))
		}
		require.Equal(t, test.want, plan.Status.Phase, name)
	}
}
