package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
)

func TestJustTheFaultScenariosNeedAHostTarget(t *testing.T) {
	installed := &testbed.Bed{Target: &target.Spec{Name: target.Installed}}
	none := &testbed.Bed{Target: &target.Spec{Name: target.None}}
	for _, s := range shipped(t) {
		assert.NoError(t, Unjudgeable(s, none), s.ID)
		assert.NoError(t, Unjudgeable(s, &testbed.Bed{Host: &testbed.Host{}}), s.ID)
		// The crash sweep's own scenario has no fault in its steps.
		assert.Equal(t, s.Has("@faults") && s.ID != "fault-end-state", Unjudgeable(s, installed) != nil, s.ID)
	}
}
