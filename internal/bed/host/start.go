package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/sandbox/connectproxy"
	"github.com/olmconform/olmconform/internal/bed/target"
)

const tokenLifetime = 365 * 24 * time.Hour

// New returns a host that has not started. died is told of a process that ends unasked.
func New(box *sandbox.Sandbox, spec *target.Spec, died func(error)) *Host {
	return &Host{Audit: box.Audit, box: box, spec: spec, died: died, stopped: true, latest: map[string]*process.Process{}}
}

// Prepare makes all that Start needs. If the sandbox audits the target's requests, they get no proxies.
func (h *Host) Prepare(ctx context.Context) (err error) {
	h.config, h.proxyURL = h.box.GuestConfig(), h.box.ProxyURL
	if h.Audit == nil {
		if h.config, h.proxyURL, err = h.interpose(h.box); err != nil {
			return err
		}
	}
	return h.install(ctx)
}

// install applies the manifests of h.spec, in place of any earlier ones, and gives its programs their credentials and ports.
func (h *Host) install(ctx context.Context) error {
	box, config, proxyURL := h.box, rest.CopyConfig(h.config), h.proxyURL
	workDir, accountDir := filepath.Join(box.Processes.Dir, "target"), filepath.Join(box.Processes.Dir, "serviceaccount")
	if err := errors.Join(os.MkdirAll(workDir, 0o700), os.MkdirAll(accountDir, 0o700)); err != nil {
		return err
	}
	h.variables = map[string]string{
		target.BinaryVariable:     box.Processes.Binary,
		target.KubeconfigVariable: filepath.Join(box.Processes.Dir, "target.kubeconfig"),
		target.ProxyVariable:      proxyURL,
		target.WorkDirVariable:    workDir,
		target.AccountDirVariable: accountDir,
		target.APIPortVariable:    config.Host[strings.LastIndex(config.Host, ":")+1:],
	}
	if err := h.reservePorts(box, h.spec.Host.Ports); err != nil {
		return err
	}
	host, err := h.spec.ExpandHost(h.variables)
	if err != nil {
		return cluster.InputError{Err: err}
	}
	h.programs = host.Processes
	if h.dir, err = h.spec.Resolve("."); err != nil {
		return err
	}

	if err := h.applyManifests(ctx, host.Manifests); err != nil {
		return err
	}
	account, named := host.Account()
	if named {
		if config.BearerToken, err = tokenFor(ctx, box.RESTConfig(), account.Namespace, account.Name); err != nil {
			return cluster.InputError{Err: h.spec.Errorf(target.At{"host", "serviceAccount"}, "%w", err)}
		}
	}
	namespace := cmp.Or(account.Namespace, h.spec.GlobalCatalogNamespace)
	return errors.Join(
		sandbox.WriteKubeconfig(h.variables[target.KubeconfigVariable], config),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountTokenKey), []byte(config.BearerToken), 0o600),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountRootCAKey), config.CAData, 0o600),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountNamespaceKey), []byte(namespace), 0o600),
	)
}

// interpose starts the two proxies that a target sees in place of the API server and the network.
func (h *Host) interpose(box *sandbox.Sandbox) (config *rest.Config, proxyURL string, err error) {
	config = box.GuestConfig()
	upstream, err := url.Parse(config.Host)
	if err != nil {
		return nil, "", err
	}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, "", err
	}
	h.Faults = fault.NewProxy(upstream, trust)

	api, err := h.serve(h.Faults, &tls.Config{Certificates: []tls.Certificate{box.ServingCertificate()}})
	if err != nil {
		return nil, "", err
	}
	network, err := h.serve(connectproxy.Handler(func(ctx context.Context, address string) (net.Conn, error) {
		pod, err := box.Node.Dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return h.Faults.Tap(address, pod), nil
	}), nil)
	config.Host = "https://" + api
	return config, "http://" + network, err
}

// serve answers on a free loopback port until Stop, and returns the address.
func (h *Host) serve(handler http.Handler, secure *tls.Config) (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, TLSConfig: secure, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	h.servers = append(h.servers, server)
	go func() {
		if secure != nil {
			_ = server.ServeTLS(listener, "", "")
		} else {
			_ = server.Serve(listener)
		}
	}()
	return listener.Addr().String(), nil
}

func (h *Host) reservePorts(box *sandbox.Sandbox, ports []target.Port) error {
	for _, port := range ports {
		number, err := process.ReservePort()
		if err != nil {
			return err
		}
		h.variables[port.Name] = strconv.Itoa(number)
		if port.Service == "" {
			continue
		}
		service, servicePort, err := port.Forward()
		if err != nil {
			return err
		}
		box.Node.Forward(service, servicePort, number)
	}
	return nil
}

func tokenFor(ctx context.Context, config *rest.Config, namespace, account string) (string, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(tokenLifetime.Seconds()))
	issued, err := core.ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("getting a token: %w", err)
	}
	return issued.Status.Token, nil
}
