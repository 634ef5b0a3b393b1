// Package sandbox is a cluster that needs no Docker, no root and no downloads. Its etcd, API server
// and controller manager are the real ones, run as child processes; only the node is simulated.
package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/ociregistry"
	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/sandbox/connectproxy"
	"github.com/olmconform/olmconform/internal/bed/sandbox/node"
)

// startTimeout is generous, for a machine that is busy with other work.
const startTimeout = 3 * time.Minute

// Options adjusts a sandbox.
type Options struct {
	// KubeBinaries is a folder with a kube-apiserver and a kube-controller-manager to run instead
	// of those that are compiled in.
	KubeBinaries string
	// LogDir keeps the processes' logs after the sandbox is gone.
	LogDir string
	// Audited gives the sandbox an Audit.
	Audited bool
	// Died is called when a process of the control plane ends unasked.
	Died func(error)
}

// Sandbox implements cluster.Cluster.
type Sandbox struct {
	// Processes holds the control plane. A target's processes join it, and end with it.
	Processes *process.Group
	// Node is the cluster's one node.
	Node *node.Node
	// ProxyURL is the HTTP CONNECT proxy through which processes outside the cluster reach Services.
	ProxyURL string
	// Audit is nil unless it was asked for.
	Audit *Audit

	credentials *credentials
	config      *rest.Config
	registry    *ociregistry.Registry
	// life ends when the sandbox is stopped, or with the death of a component as its cause.
	life context.Context
	end  context.CancelCauseFunc
	died func(error)
}

var errStopped = errors.New("the sandbox was stopped")

// Start returns a running sandbox that has OLM's CRDs. ctx limits the start only.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	group, err := process.NewGroup(options.LogDir)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Processes: group, died: options.Died}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("not ready after %s", startTimeout))
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	if err := s.start(ctx, options); err != nil {
		if death := context.Cause(s.life); death != nil {
			err = death
		}
		return nil, errors.Join(fmt.Errorf("starting the sandbox: %w", err), s.Stop(ctx))
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, options Options) error {
	components, err := findComponents(ctx, s.Processes, options.KubeBinaries)
	if err != nil {
		return err
	}
	go olmCRDs() // Parsing them overlaps the start of the API server.
	if err := s.startAPIServer(ctx, components, options.Audited); err != nil {
		return err
	}
	// The garbage collector looks for new kinds only every 30 seconds, so these must come first.
	if err := s.installCRDs(ctx); err != nil {
		return err
	}
	controllerManager, err := s.launch(components.controllerManagerCommand())
	if err != nil {
		return err
	}
	if err := s.startNode(ctx); err != nil {
		return err
	}
	return await(ctx, controllerManager, s.hasDefaultServiceAccount)
}

func (s *Sandbox) startAPIServer(ctx context.Context, components *components, audited bool) error {
	if _, err := s.launch(components.etcdCommand()); err != nil {
		return err
	}
	port, err := process.ReservePort()
	if err != nil {
		return err
	}
	if s.credentials, err = writeCredentials(s.Processes.Dir); err != nil {
		return err
	}
	s.config = &rest.Config{
		// Compression only costs time on loopback.
		DisableCompression: true,

		Host:            "https://127.0.0.1:" + strconv.Itoa(port),
		BearerToken:     s.credentials.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.credentials.authority},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	if err := WriteKubeconfig(s.Kubeconfig(), s.config); err != nil {
		return err
	}
	command, err := components.apiServerCommand(port)
	if err != nil {
		return err
	}
	if audited {
		if s.Audit, err = newAudit(s.Processes.Dir); err != nil {
			return err
		}
		command.Args = append(command.Args, auditFlags...)
	}
	apiServer, err := s.launch(command)
	if err != nil {
		return err
	}
	return await(ctx, apiServer, s.apiServerReady)
}

// startNode starts all that runs in this process: the registry, the node and the proxy to its pods.
func (s *Sandbox) startNode(ctx context.Context) error {
	registry, err := s.listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.registry = ociregistry.New(registry.Addr().String())
	serve(registry, s.registry)
	// With this, the folder serves as DOCKER_CONFIG for whoever pushes images by hand.
	if err := os.WriteFile(filepath.Join(s.Processes.Dir, "config.json"), s.registry.PullSecret(), 0o600); err != nil {
		return err
	}

	if s.Node, err = node.New(s.RESTConfig(), s.registry); err != nil {
		return err
	}
	if err := s.Node.Start(ctx, s.life); err != nil {
		return fmt.Errorf("starting the node: %w", err)
	}

	forProcesses, err := s.listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	forAPIServer, err := s.listen("unix", filepath.Join(s.Processes.Dir, egressSocket))
	if err != nil {
		return fmt.Errorf("%w (a socket's path is limited to about 100 bytes: is TMPDIR too long?)", err)
	}
	proxy := connectproxy.Handler(s.Node.Dial)
	serve(forProcesses, proxy)
	serve(forAPIServer, proxy)
	s.ProxyURL = "http://" + forProcesses.Addr().String()
	return nil
}

// launch starts a component that must live as long as the sandbox.
func (s *Sandbox) launch(command process.Command) (*process.Process, error) {
	component, err := s.Processes.Start(command)
	if err != nil {
		return nil, err
	}
	go func() {
		<-component.Done()
		if s.life.Err() != nil {
			return
		}
		death := component.ExitError()
		s.end(death)
		if s.died != nil {
			s.died(death)
		}
	}()
	return component, nil
}

// listen returns a listener that closes with the sandbox.
func (s *Sandbox) listen(network, address string) (net.Listener, error) {
	listener, err := net.Listen(network, address)
	if err == nil {
		context.AfterFunc(s.life, func() { listener.Close() })
	}
	return listener, err
}

func serve(listener net.Listener, handler http.Handler) {
	go func() { _ = http.Serve(listener, handler) }() // It fails only once the listener is closed.
}

// Kind implements cluster.Cluster.
func (s *Sandbox) Kind() cluster.Kind { return cluster.Sandbox }

// RESTConfig implements cluster.Cluster.
func (s *Sandbox) RESTConfig() *rest.Config { return rest.CopyConfig(s.config) }

// GuestConfig is RESTConfig for another administrator, whose requests an Audit counts.
func (s *Sandbox) GuestConfig() *rest.Config {
	config := s.RESTConfig()
	config.BearerToken = s.credentials.guestToken
	return config
}

// Kubeconfig implements cluster.Cluster.
func (s *Sandbox) Kubeconfig() string { return filepath.Join(s.Processes.Dir, adminKubeconfig) }

// Registry implements cluster.Cluster.
func (s *Sandbox) Registry() cluster.Registry { return s.registry }

// DialService implements cluster.Cluster.
func (s *Sandbox) DialService(ctx context.Context, namespace, name string, port int32) (net.Conn, error) {
	return s.Node.Dial(ctx, fmt.Sprintf("%s.%s.svc:%d", name, namespace, port))
}

// ServingCertificate is the API server's certificate, for a proxy that stands in front of it.
func (s *Sandbox) ServingCertificate() tls.Certificate { return s.credentials.serving }

// Stop implements cluster.Cluster.
func (s *Sandbox) Stop(context.Context) error {
	s.end(errStopped)
	return s.Processes.Close()
}
