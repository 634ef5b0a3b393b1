package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/vladimirvivien/gexe/exec"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
)

// ErrNoEngine means that no container engine answers.
var ErrNoEngine = errors.New("kind needs a running container engine, and none answers")

// engineVariable is how kind's own command line is told which engine to use.
const engineVariable = "KIND_EXPERIMENTAL_PROVIDER"

// findEngine returns the first engine whose daemon answers. kind's own detection is content with a
// client, and then fails with that client's error.
func findEngine(ctx context.Context) (kindcluster.ProviderOption, error) {
	engines := []struct {
		name   string
		option kindcluster.ProviderOption
	}{
		{"docker", kindcluster.ProviderWithDocker()},
		{"podman", kindcluster.ProviderWithPodman()},
		{"nerdctl", kindcluster.ProviderWithNerdctl("nerdctl")},
	}
	var refusals strings.Builder
	for _, engine := range engines {
		if chosen := os.Getenv(engineVariable); chosen != "" && chosen != engine.name {
			fmt.Fprintf(&refusals, "  %s: not tried, as %s is %q\n", engine.name, engineVariable, chosen)
			continue
		}
		err := askEngine(ctx, engine.name)
		if err == nil {
			return engine.option, nil
		}
		fmt.Fprintf(&refusals, "  %s: %v\n", engine.name, err)
	}
	return nil, fmt.Errorf("%w:\n%sStart one, or use --cluster sandbox, which needs none", ErrNoEngine, &refusals)
}

func askEngine(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	process := exec.NewProcWithContext(ctx, name+" ps --quiet").Run()
	if process.Err() == nil {
		return nil
	}
	if said, _, _ := strings.Cut(process.Result(), "\n"); said != "" {
		return errors.New(said)
	}
	return process.Err()
}
