// Package sandboxtest gives tests a sandbox.
package sandboxtest

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/olmconform/olmconform/internal/bed/sandbox"
)

// Binary returns the built olmconform that $OLMCONFORM names, or skips the test. Tests never link
// the control plane themselves.
func Binary(t testing.TB) string {
	t.Helper()
	binary := os.Getenv("OLMCONFORM")
	if binary == "" {
		t.Skip("$OLMCONFORM does not name a built olmconform; make test sets it")
	}
	return binary
}

// Start returns a sandbox that lasts as long as the test.
func Start(t testing.TB) *sandbox.Sandbox {
	t.Helper()
	Binary(t)
	box, err := sandbox.Start(t.Context(), sandbox.Options{Died: func(err error) { t.Error(err) }})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, box.Stop(context.Background())) })
	return box
}
