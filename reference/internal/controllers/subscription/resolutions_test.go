package subscription

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/resolver"
)

// desk has resolutions whose work is to sleep, on the test's own clock, for the duration that the first Subscription names.
type desk struct {
	*resolutions
	t             *testing.T
	worked, calls atomic.Int64
}

func newDesk(t *testing.T) *desk {
	d := &desk{resolutions: newResolutions(), t: t}
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(func() {
		cancel()
		time.Sleep(time.Second)
	})
	d.start(ctx, func(client.ObjectKey) { d.calls.Add(1) })
	d.solve = func(p resolver.Problem, proceed func() error) ([]resolver.Install, error) {
		for left, _ := time.ParseDuration(p.Subscriptions[0].Name); left > 0; left -= turn {
			if err := proceed(); err != nil {
				return nil, err
			}
			time.Sleep(turn)
			d.worked.Add(int64(turn))
		}
		_, err := p.CanRun(client.ObjectKey{}, nil)
		return make([]resolver.Install, 1), err
	}
	return d
}

func (d *desk) ask(namespace, work string) answer {
	return d.askWith(namespace, work, true, nil)
}

func (d *desk) askWith(namespace, work string, canRun bool, err error) answer {
	problem := resolver.Problem{Namespace: namespace, Subscriptions: []resolver.Subscription{{Name: work}}}
	fits := func(context.Context, client.ObjectKey, *registryapi.Bundle) (bool, error) { return canRun, err }
	return d.answer(d.t.Context(), problem, fits)
}

func TestHardNamespacesHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, began := newDesk(t), time.Now()
		for i := range 8 {
			require.True(t, d.ask(fmt.Sprint(i), "100h").isPending)
		}
		require.Equal(t, 8*headStart, time.Since(began), "each keeps a worker only that long")

		began = time.Now()
		require.True(t, d.ask("0", "100h").isPending)
		require.Len(t, d.ask("easy", "10ms").installs, 1)
		require.Equal(t, 10*time.Millisecond, time.Since(began))

		require.True(t, d.ask("middling", "200ms").isPending)
		before := d.worked.Load()
		time.Sleep(10 * time.Second)
		require.InDelta(t, 5*time.Second, d.worked.Load()-before, float64(100*time.Millisecond), "together they use half a processor")
		require.EqualValues(t, 1, d.calls.Load())
		require.Len(t, d.ask("middling", "200ms").installs, 1)
	})
}

func TestATimeOutIsReportedAndFollowedByALongerAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.ask("ns", "20s")
		time.Sleep(firstLimit)
		gaveUp := d.ask("ns", "20s")
		require.ErrorContains(t, gaveUp.err, "no answer in 30s")

		time.Sleep(gaveUp.validFor)
		require.True(t, d.ask("ns", "20s").isPending)
		time.Sleep(45 * time.Second)
		require.Len(t, d.ask("ns", "20s").installs, 1)
	})
}

func TestAChangeEndsTheEarlierAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.ask("ns", "100h")
		require.Len(t, d.ask("ns", "0s").installs, 1)
		time.Sleep(time.Second)
		require.Less(t, time.Duration(d.worked.Load()), 2*headStart)
		require.Empty(t, d.slow)
	})
}

func TestAnAnswerThatNoWatchWouldChangeExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		require.Zero(t, d.ask("ns", "0s").validFor)
		require.Equal(t, afterUnfitBundle, d.askWith("ns", "0s", false, nil).validFor)
		require.Equal(t, afterFailedRequest, d.askWith("ns", "0s", false, errors.New("away")).validFor)
	})
}
