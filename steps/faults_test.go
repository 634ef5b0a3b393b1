package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/olmconform/olmconform/internal/bed/target"
	"github.com/olmconform/olmconform/internal/bed/testbed"
)

func TestJustTheResilienceScenariosNeedAHostTarget(t *testing.T) {
	installed := &testbed.Bed{Target: &target.Spec{Name: target.Installed}}
	none := &testbed.Bed{Target: &target.Spec{Name: target.None}}
	for _, s := range shipped(t) {
		assert.NoError(t, Unjudgeable(s, none), s.ID)
		assert.NoError(t, Unjudgeable(s, &testbed.Bed{Host: &testbed.Host{}}), s.ID)
		// Every other profile that a target may claim can be judged on a real cluster.
		if !s.Has("@beyond") {
			assert.Equal(t, s.Has("@resilience"), Unjudgeable(s, installed) != nil, s.ID)
		}
	}
}
