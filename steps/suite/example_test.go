package suite_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/steps/suite"
)

// TestOwnFeature is the whole of what another project needs: its features, and any steps of its own.
func TestOwnFeature(t *testing.T) {
	suite.Run(t, suite.Options{
		Paths: []string{"testdata/own.feature"},
		Steps: []suite.Step{{Pattern: `^"([^"]+)" has (\d+) available replicas?$`, Handler: hasAvailableReplicas}},
	})
}

func hasAvailableReplicas(ctx context.Context, pkg string, wanted int32) error {
	scenario := suite.From(ctx)
	namespace, err := scenario.Namespace(ctx, "home")
	if err != nil {
		return err
	}
	return scenario.Eventually(ctx, func(ctx context.Context) error {
		var deployment appsv1.Deployment
		if err := scenario.Client().Get(ctx, client.ObjectKey{Namespace: namespace, Name: scenario.Name(pkg)}, &deployment); err != nil {
			return err
		}
		if got := deployment.Status.AvailableReplicas; got != wanted {
			return fmt.Errorf("%d replicas are available", got)
		}
		return nil
	})
}
