package testbed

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

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/sandbox"
	"github.com/olmconform/olmconform/internal/bed/sandbox/connectproxy"
	"github.com/olmconform/olmconform/internal/bed/target"
)

const tokenLifetime = 365 * 24 * time.Hour

// startHost runs a target's host section in a sandbox.
func (b *Bed) startHost(ctx context.Context, box *sandbox.Sandbox, options Options) (err error) {
	h := &Host{Audit: box.Audit, group: box.Processes, died: b.die, stopped: true, latest: map[string]*process.Process{}}
	config, proxyURL := box.GuestConfig(), box.ProxyURL
	if !options.Direct {
		if config, proxyURL, err = b.interpose(box, h); err != nil {
			return err
		}
	}
	workDir, accountDir := filepath.Join(box.Processes.Dir, "target"), filepath.Join(box.Processes.Dir, "serviceaccount")
	if err := errors.Join(os.Mkdir(workDir, 0o700), os.Mkdir(accountDir, 0o700)); err != nil {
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
	if err := h.reservePorts(box, b.Target.Host.Ports); err != nil {
		return err
	}
	host, err := b.Target.ExpandHost(h.variables)
	if err != nil {
		return InputError{err}
	}
	h.programs = host.Processes
	if h.dir, err = b.Target.Resolve("."); err != nil {
		return err
	}

	if err := applyManifests(ctx, box.RESTConfig(), host.Manifests, b.Target.GlobalCatalogNamespace); err != nil {
		return err
	}
	account, named := host.Account()
	if named {
		if config.BearerToken, err = tokenFor(ctx, box.RESTConfig(), account.Namespace, account.Name); err != nil {
			return InputError{b.Target.Errorf(target.At{"host", "serviceAccount"}, "%w", err)}
		}
	}
	err = errors.Join(
		sandbox.WriteKubeconfig(h.variables[target.KubeconfigVariable], config),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountTokenKey), []byte(config.BearerToken), 0o600),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountRootCAKey), config.CAData, 0o600),
		os.WriteFile(filepath.Join(accountDir, corev1.ServiceAccountNamespaceKey), []byte(cmp.Or(account.Namespace, b.Target.GlobalCatalogNamespace)), 0o600),
	)
	if err != nil {
		return err
	}

	b.Host, b.targetLog = h, h.log
	b.onStop(func(context.Context, bool) error {
		h.end()
		return nil
	})
	if err := h.Start(); err != nil {
		return err
	}
	return b.awaitHost(ctx, options.Progress)
}

// interpose starts the two proxies that a target sees in place of the API server and the network.
func (b *Bed) interpose(box *sandbox.Sandbox, h *Host) (config *rest.Config, proxyURL string, err error) {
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

	api, err := b.serve(h.Faults, &tls.Config{Certificates: []tls.Certificate{box.ServingCertificate()}})
	if err != nil {
		return nil, "", err
	}
	network, err := b.serve(connectproxy.Handler(func(ctx context.Context, address string) (net.Conn, error) {
		pod, err := box.Node.Dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return h.Faults.Tap(address, pod), nil
	}), nil)
	config.Host = "https://" + api
	return config, "http://" + network, err
}

// serve answers on a free loopback port until the bed stops, and returns the address.
func (b *Bed) serve(handler http.Handler, secure *tls.Config) (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, TLSConfig: secure, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	b.onStop(func(context.Context, bool) error { return server.Close() })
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
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	issued, err := core.ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("getting a token: %w", err)
	}
	return issued.Status.Token, nil
}
