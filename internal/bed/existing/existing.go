// Package existing gives the suite a cluster that someone else made, through its kubeconfig.
package existing

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
)

// Cluster is the cluster of a kubeconfig's current context.
type Cluster struct {
	config     *rest.Config
	client     kubernetes.Interface
	dynamic    dynamic.Interface
	objects    client.Client
	kubeconfig string
	registry   cluster.Registry
}

var _ cluster.Cluster = (*Cluster)(nil)

// Open reads a kubeconfig, without contacting its cluster. The registry may be nil.
func Open(kubeconfig string, registry cluster.Registry) (*Cluster, error) {
	if kubeconfig == "" {
		return nil, errors.New("name the cluster with --kubeconfig FILE; the suite never picks one for you")
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the kubeconfig %s has no current context", kubeconfig)
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	config.QPS = -1                           // Scenarios in parallel would mistake client-side throttling for a slow OLM.
	config.WarningHandler = rest.NoWarnings{} // Listing every kind draws one for each deprecated API.

	c := &Cluster{config: config, kubeconfig: kubeconfig, registry: registry}
	if err := c.makeClients(); err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	return c, nil
}

func (c *Cluster) makeClients() (err error) {
	if c.client, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	if c.dynamic, err = dynamic.NewForConfig(c.config); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err = apiregistrationv1.AddToScheme(scheme); err != nil {
		return err
	}
	c.objects, err = client.New(c.config, client.Options{Scheme: scheme})
	return err
}

// Kind implements cluster.Cluster.
func (c *Cluster) Kind() cluster.Kind { return cluster.Existing }

// RESTConfig implements cluster.Cluster.
func (c *Cluster) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

// Kubeconfig implements cluster.Cluster.
func (c *Cluster) Kubeconfig() string { return c.kubeconfig }

// Registry implements cluster.Cluster.
func (c *Cluster) Registry() cluster.Registry { return c.registry }

// Stop does nothing: the cluster is not ours.
func (c *Cluster) Stop(context.Context) error { return nil }
