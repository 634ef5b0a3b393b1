package kubeversion

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/version"
)

type cluster struct {
	version string
	asked   int
}

func (c *cluster) ServerVersionWithContext(context.Context) (*version.Info, error) {
	c.asked++
	return &version.Info{GitVersion: c.version}, nil
}

func TestAnUpgradeOfTheClusterIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{version: "v1.30.2-eks.1"}
		server := &Server{discovery: c}
		for minimum, want := range map[string]bool{"": true, "1.30": true, "1.30.2": true, "1.31.0": false, "2.0": false, "latest": false} {
			meets, err := server.Meets(t.Context(), minimum)
			require.NoError(t, err)
			require.Equal(t, want, meets, minimum)
		}
		require.Equal(t, 1, c.asked)

		c.version = "v1.31.0"
		time.Sleep(freshFor)
		meets, err := server.Meets(t.Context(), "1.31.0")
		require.NoError(t, err)
		require.True(t, meets)
	})
}
