package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/features"

	"github.com/olmconform/olmconform/internal/bed/process"
)

// The hidden subcommands of olmconform that are the control plane.
const (
	EtcdCommand              = "__etcd"
	APIServerCommand         = "__kube-apiserver"
	ControllerManagerCommand = "__kube-controller-manager"
)

// Every component works in the run's folder, so paths are relative and sockets' names stay short.
const (
	etcdURL         = "unix://etcd:2379"
	egressSocket    = "proxy.sock"
	adminKubeconfig = "admin.kubeconfig"
)

// components knows the command lines of one build of Kubernetes.
type components struct {
	group             *process.Group
	apiServer         []string
	controllerManager []string
	// release is nil for the build that is compiled in.
	release *version.Version
}

// CheckKubeBinaries reports whether a folder has what Options.KubeBinaries needs.
func CheckKubeBinaries(dir string) error {
	_, _, err := kubeBinaries(dir)
	return err
}

func kubeBinaries(dir string) (apiServer, controllerManager string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	if apiServer, err = exec.LookPath(filepath.Join(dir, "kube-apiserver")); err != nil {
		return "", "", err
	}
	controllerManager, err = exec.LookPath(filepath.Join(dir, "kube-controller-manager"))
	return apiServer, controllerManager, err
}

func findComponents(ctx context.Context, group *process.Group, dir string) (*components, error) {
	if dir == "" {
		return &components{
			group:             group,
			apiServer:         []string{group.Binary, APIServerCommand},
			controllerManager: []string{group.Binary, ControllerManagerCommand},
		}, nil
	}
	apiServer, controllerManager, err := kubeBinaries(dir)
	if err != nil {
		return nil, err
	}
	output, err := group.Output(ctx, process.Command{Name: "kube-apiserver", Args: []string{apiServer, "--version"}})
	if err != nil {
		return nil, err
	}
	release, err := version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(output), "Kubernetes")))
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", apiServer, err)
	}
	c := &components{group: group, apiServer: []string{apiServer}, controllerManager: []string{controllerManager}, release: release}
	if c.before(18) {
		return nil, fmt.Errorf("%s is Kubernetes %s; the sandbox needs 1.18 or later", apiServer, release)
	}
	if c.before(27) {
		features.ReplaceFeatureGates(withoutWatchList{features.FeatureGates()})
	}
	return c, nil
}

// withoutWatchList makes this process's informers list before they watch. An old API server ignores
// their request for a watch that starts with a list, and they would wait for its end for ever.
type withoutWatchList struct{ features.Gates }

func (g withoutWatchList) Enabled(feature features.Feature) bool {
	return feature != features.WatchListClient && g.Gates.Enabled(feature)
}

// before reports whether the build is older than Kubernetes 1.minor.
func (c *components) before(minor uint) bool {
	return c.release != nil && c.release.LessThan(version.MajorMinor(1, minor))
}

// command keeps the user's environment, with its proxies and kubeconfig, away from a component.
func (c *components) command(name string, args []string) process.Command {
	// Trading memory for fewer collections leaves more of a small machine to the target.
	return process.Command{Name: name, Args: args, Env: []string{"GOGC=400"}}
}

func (c *components) etcdCommand() process.Command {
	return c.command("etcd", []string{c.group.Binary, EtcdCommand, etcdURL})
}

const egressConfig = `apiVersion: apiserver.k8s.io/%s
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection:
    proxyProtocol: HTTPConnect
    transport:
      uds: {udsName: %s}
`

func (c *components) apiServerCommand(port int) (process.Command, error) {
	args := append(c.apiServer,
		"--etcd-servers="+etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(port),
		"--endpoint-reconciler-type=none", // Any other refuses a loopback address.
		"--tls-cert-file=apiserver.crt",
		"--tls-private-key-file=apiserver.key",

		"--anonymous-auth=false",
		"--authorization-mode=RBAC",
		"--token-auth-file=tokens.csv",
		"--client-ca-file=apiserver-ca.crt",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=service-accounts.key",
		"--service-account-signing-key-file=service-accounts.key",

		"--requestheader-client-ca-file=front-proxy-ca.crt",
		"--requestheader-allowed-names="+frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=front-proxy.crt",
		"--proxy-client-key-file=front-proxy.key",

		// Webhooks and aggregated APIs are called through our proxy. With Services' addresses
		// inside 127.0.0.0/8, a client that ignores the proxy still stays on this machine.
		"--egress-selector-config-file=egress.yaml",
		"--service-cluster-ip-range=127.96.0.0/16",

		"--allow-privileged=true",
		"--enable-priority-and-fairness=false",
		"--max-requests-inflight=0",
		"--max-mutating-requests-inflight=0",
		"--profiling=false",
	)
	egressVersion := "v1beta1"
	if c.before(20) {
		egressVersion = "v1alpha1"
		args = append(args, "--insecure-port=0")
	}
	err := os.WriteFile(filepath.Join(c.group.Dir, "egress.yaml"), fmt.Appendf(nil, egressConfig, egressVersion, egressSocket), 0o600)
	return c.command("kube-apiserver", args), err
}

func (c *components) controllerManagerCommand() process.Command {
	controllers := []string{
		"clusterrole-aggregation", "deployment", "endpointslice", "garbagecollector", "job", "namespace",
		"replicaset", "serviceaccount", "serviceaccount-token", "ttl-after-finished",
	}
	if c.before(34) {
		controllers = append(controllers, "endpoint") // Their aggregator reads Endpoints.
	}
	args := append(c.controllerManager,
		"--kubeconfig="+adminKubeconfig,
		"--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file=service-accounts.key",
		"--root-ca-file=apiserver-ca.crt",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)
	if c.before(22) {
		args = append(args, "--port=0")
	}
	return c.command("kube-controller-manager", args)
}
