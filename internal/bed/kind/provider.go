package kind

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"
	"sigs.k8s.io/e2e-framework/support"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/exec"
)

//go:embed cluster.yaml
var defaultConfig []byte

// provider is an e2e-framework cluster provider over kind's Go library. Unlike the framework's own,
// it needs no kind binary, never adopts a cluster, and never touches the user's kubeconfig.
type provider struct {
	kind       *kindcluster.Provider
	name       string
	nodeImage  string // Empty for the image that goes with this release of kind.
	kubeconfig string
	config     *rest.Config
	// created is set once the name is known to be ours, even if the creation then fails.
	created bool
}

var _ support.E2EClusterProvider = (*provider)(nil)

func (p *provider) SetDefaults() support.E2EClusterProvider { return p }

func (p *provider) WithName(name string) support.E2EClusterProvider {
	p.name = name
	return p
}

// WithVersion and WithPath choose a kind binary, and none is used.
func (p *provider) WithVersion(string) support.E2EClusterProvider { return p }
func (p *provider) WithPath(string) support.E2EClusterProvider    { return p }

func (p *provider) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(p)
	}
	return p
}

func (p *provider) Create(ctx context.Context, _ ...string) (string, error) {
	return p.create(ctx, kindcluster.CreateWithRawConfig(defaultConfig))
}

func (p *provider) CreateWithConfig(ctx context.Context, configFile string) (string, error) {
	return p.create(ctx, kindcluster.CreateWithConfigFile(configFile))
}

func (p *provider) create(ctx context.Context, config kindcluster.CreateOption) (string, error) {
	taken, err := p.kind.List()
	if err != nil {
		return "", withOutput(err)
	}
	if slices.Contains(taken, p.name) {
		return "", fmt.Errorf("a kind cluster named %s already exists", p.name)
	}
	p.created = true

	// kind takes no context, but gives up as soon as its node is gone.
	defer context.AfterFunc(ctx, func() { _ = p.kind.Delete(p.name, p.kubeconfig) })()
	err = p.kind.Create(p.name, config,
		kindcluster.CreateWithNodeImage(p.nodeImage),
		kindcluster.CreateWithKubeconfigPath(p.kubeconfig),
		kindcluster.CreateWithRetain(true)) // A node that failed to start has logs worth collecting.
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", withOutput(err)
	}
	p.config, err = clientcmd.BuildConfigFromFlags("", p.kubeconfig)
	return p.kubeconfig, err
}

// WaitForControlPlane waits for DNS, which comes last and which catalog connections need.
func (p *provider) WaitForControlPlane(ctx context.Context, client klient.Client) error {
	available := conditions.New(client.Resources()).DeploymentAvailable("coredns", "kube-system")
	err := wait.For(available, wait.WithContext(ctx), wait.WithImmediate(),
		wait.WithInterval(time.Second), wait.WithTimeout(5*time.Minute))
	if err != nil {
		return fmt.Errorf("waiting for the Deployment kube-system/coredns to be available: %w", err)
	}
	return nil
}

func (p *provider) GetKubeconfig() string              { return p.kubeconfig }
func (p *provider) GetKubectlContext() string          { return "kind-" + p.name }
func (p *provider) KubernetesRestConfig() *rest.Config { return p.config }

func (p *provider) GenerateKubeconfig(...string) (string, error) {
	return p.kubeconfig, withOutput(p.kind.ExportKubeConfig(p.name, p.kubeconfig, false))
}

func (p *provider) ExportLogs(_ context.Context, dir string) error {
	return p.kind.CollectLogs(p.name, dir)
}

func (p *provider) Destroy(context.Context) error {
	if !p.created {
		return nil
	}
	return withOutput(p.kind.Delete(p.name, p.kubeconfig))
}

// withOutput adds what a failed command printed, which kind keeps out of the error's text.
func withOutput(err error) error {
	failed := exec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	const most = 2000
	return fmt.Errorf("%w\n%s", err, failed.Output[max(0, len(failed.Output)-most):])
}
