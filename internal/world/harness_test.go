package world

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

func TestWhoIsToBlame(t *testing.T) {
	forbidden := func(group, why string) error {
		return fmt.Errorf("creating: %w", apierrors.NewForbidden(schema.GroupResource{Group: group, Resource: "r"}, "x", errors.New(why)))
	}
	const rbac = `User "me" cannot create resource "r" in API group ""`
	for err, harness := range map[error]bool{
		forbidden("", rbac): true,
		&Failure{Last: cluster.HarnessError{Err: io.EOF}}: true,
		&url.Error{Err: io.EOF}:                           true,
		&url.Error{Err: context.DeadlineExceeded}:         false,
		forbidden("", "admission webhook denied it"):      false,
		forbidden("packages.operators.coreos.com", rbac):  false,
		&Mismatch{Seen: forbidden("", rbac).Error()}:      false,
	} {
		assert.Equal(t, harness, IsHarnessFault(err), "%v", err)
	}
}

func TestPulse(t *testing.T) {
	// The server freezes at 10 s. A scenario runs from begin to end.
	for name, c := range map[string]struct {
		thaw, begin, end time.Duration
		steady, lost     bool
	}{
		"a short pause":         {thaw: 13, end: 30, steady: true},
		"an outage":             {thaw: 20, end: 30},
		"one that is not over":  {thaw: 40, end: 11},
		"one before it started": {thaw: 20, begin: 25, end: 30, steady: true},
		"a lost cluster":        {thaw: 999, end: 80, lost: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				at := func(seconds time.Duration) time.Time { return start.Add(seconds * time.Second) }
				p := startPulse(t.Context(), func(ctx context.Context) error {
					if time.Now().After(at(10)) {
						select {
						case <-time.After(time.Until(at(c.thaw))):
						case <-ctx.Done():
						}
					}
					return ctx.Err()
				})
				<-time.After(c.end * time.Second)
				assert.Equal(t, c.steady, p.SteadySince(t.Context(), at(c.begin)) == nil)
				assert.Equal(t, c.lost, p.Alive().Err() != nil)
			})
		})
	}
}

func TestOnceKeepsOnlyAnAnswer(t *testing.T) {
	for _, answer := range []error{nil, Skip("taken")} {
		var r Run
		assert.ErrorIs(t, r.Once("key", func() error { return io.EOF }), io.EOF)
		assert.Equal(t, answer, r.Once("key", func() error { return answer }))
		assert.Equal(t, answer, r.Once("key", func() error { return io.EOF }))
	}
}
