package suite

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
)

// Scenario is the running scenario, as a step of your own sees it.
type Scenario struct{ world *world.World }

type scenarioKey struct{}

// From returns the scenario whose step was given ctx, or nil for any other context.
func From(ctx context.Context) *Scenario {
	s, _ := ctx.Value(scenarioKey{}).(*Scenario)
	return s
}

// Client has the suite's own rights, and knows Kubernetes' and OLM's types.
func (s *Scenario) Client() client.Client { return s.world.Client }

// Name is the real name of what the scenario calls name: a package, or a Deployment named after one.
func (s *Scenario) Name(name string) string { return s.world.Unique(name) }

// Namespace is the real name of the namespace that the scenario calls name, which is made if this is
// its first mention. Steps that name no namespace act in "home".
func (s *Scenario) Namespace(ctx context.Context, name string) (string, error) {
	return s.world.Namespace(ctx, name)
}

// Eventually repeats check until it returns nil, for as long as a shipped step would wait.
func (s *Scenario) Eventually(ctx context.Context, check func(context.Context) error) error {
	return s.world.Poll(ctx, check)
}
