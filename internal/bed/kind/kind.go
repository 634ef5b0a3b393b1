// Package kind gives the suite a kind cluster of its own: a real kubelet, running real pods.
package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/existing"
	"github.com/olmconform/olmconform/internal/bed/ociregistry"
)

// namePrefix, followed by a run's id, names that run's cluster.
const namePrefix = "olmconform-run-"

// Cluster is a kind cluster, and the registry that its node pulls fixture images from.
type Cluster struct {
	// A running kind cluster is reached like any other. This is nil until Start has succeeded.
	*existing.Cluster

	provider *provider
	name     string
	relay    *registryRelay
}

// New prepares a run's cluster without creating it. An empty nodeImage means kind's stock image.
func New(ctx context.Context, runID, nodeImage string) (*Cluster, error) {
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, err
	}
	// The directory has the cluster's name, so that Remove finds it after the run was killed.
	name := namePrefix + runID
	dir, err := os.MkdirTemp("", name+".")
	if err != nil {
		return nil, err
	}
	return &Cluster{name: name, provider: &provider{
		kind:       kindcluster.NewProvider(engine),
		nodeImage:  nodeImage,
		kubeconfig: filepath.Join(dir, "kubeconfig"),
	}}, nil
}

// Start creates the cluster. fixtureProgram is a Linux build of olm-fixture, and died is called if
// the node is lost later. Call Stop also when Start fails.
func (c *Cluster) Start(ctx context.Context, fixtureProgram string, died func(error)) error {
	if _, err := envfuncs.CreateCluster(c.provider, c.name)(ctx, envconf.New()); err != nil {
		return fmt.Errorf("creating the kind cluster %s: %w", c.name, err)
	}
	nodes, err := c.provider.kind.ListNodes(c.name)
	if err != nil {
		return withOutput(err)
	}
	if len(nodes) != 1 {
		return fmt.Errorf("the kind cluster %s has %d nodes instead of one", c.name, len(nodes))
	}
	registry := ociregistry.New(RegistryHost)
	if c.relay, err = startRelay(ctx, nodes[0], fixtureProgram, registry, died); err != nil {
		return fmt.Errorf("bringing the image registry into the node: %w", err)
	}
	c.Cluster, err = existing.Open(c.provider.kubeconfig, registry)
	return err
}

// Name is the cluster's name, as "kind get clusters" shows it.
func (c *Cluster) Name() string { return c.name }

// HasNode reports whether Start got as far as creating anything.
func (c *Cluster) HasNode() bool { return c.provider.created }

// Kind implements cluster.Cluster.
func (c *Cluster) Kind() cluster.Kind { return cluster.KinD }

// Kubeconfig implements cluster.Cluster. The user's own kubeconfig is never changed.
func (c *Cluster) Kubeconfig() string { return c.provider.kubeconfig }

// ExportLogs writes the logs of the node and of every pod on it to dir.
func (c *Cluster) ExportLogs(ctx context.Context, dir string) error {
	return c.provider.ExportLogs(ctx, dir)
}

// Leave stops the registry and leaves the cluster running.
func (c *Cluster) Leave() {
	if c.relay != nil {
		c.relay.stop()
	}
}

// Stop deletes the cluster.
func (c *Cluster) Stop(ctx context.Context) error {
	c.Leave()
	if err := c.provider.Destroy(ctx); err != nil {
		return fmt.Errorf("deleting the kind cluster %s: %w", c.name, err)
	}
	return os.RemoveAll(filepath.Dir(c.provider.kubeconfig))
}

// Remove deletes the cluster that a run left, or that any run left if runID is empty, and writes
// each name to deleted.
func Remove(ctx context.Context, runID string, deleted io.Writer) error {
	engine, err := findEngine(ctx)
	if err != nil {
		return err
	}
	kind := kindcluster.NewProvider(engine)
	names, err := kind.List()
	if err != nil {
		return withOutput(err)
	}
	for _, name := range names {
		if id, ours := strings.CutPrefix(name, namePrefix); !ours || runID != "" && id != runID {
			continue
		}
		// Given no kubeconfig, kind would edit the user's.
		scratch, err := os.MkdirTemp("", name+".")
		if err != nil {
			return err
		}
		err = withOutput(kind.Delete(name, filepath.Join(scratch, "kubeconfig")))
		if err := errors.Join(err, removeKubeconfigs(name)); err != nil {
			return fmt.Errorf("deleting the kind cluster %s: %w", name, err)
		}
		fmt.Fprintf(deleted, "deleted kind cluster %s\n", name)
	}
	return nil
}

func removeKubeconfigs(clusterName string) error {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), clusterName+".") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(os.TempDir(), entry.Name())))
		}
	}
	return err
}
