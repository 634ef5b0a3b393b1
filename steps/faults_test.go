package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/olmconform/olmconform/internal/testbed"
)

func TestJustTheFaultScenariosNeedAHostTarget(t *testing.T) {
	for _, s := range shipped(t) {
		assert.NoError(t, Unjudgeable(s, &testbed.Bed{Host: &testbed.Host{}}), s.ID)
		// The crash sweep's own scenario has no fault in its steps.
		assert.Equal(t, s.Has("@faults") && s.ID != "fault-end-state", Unjudgeable(s, &testbed.Bed{}) != nil, s.ID)
	}
}
