package sandbox

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/operator-framework/api/crds"
	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/olmconform/olmconform/internal/bed/process"
)

// probeInterval paces the questions to a component that is starting, and so cannot be watched yet.
const probeInterval = 50 * time.Millisecond

// await returns once a component passes its probe.
func await(ctx context.Context, component *process.Process, probe func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, probeInterval, true, func(ctx context.Context) (bool, error) {
		last = probe(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w (%w); %s", component.Name(), context.Cause(ctx), last, component.LastLines())
	}
	return nil
}

func (s *Sandbox) apiServerReady(ctx context.Context) error {
	client, err := corev1client.NewForConfig(s.config)
	if err != nil {
		return err
	}
	return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

// hasDefaultServiceAccount shows that the controller manager is at work.
func (s *Sandbox) hasDefaultServiceAccount(ctx context.Context) error {
	client, err := corev1client.NewForConfig(s.config)
	if err != nil {
		return err
	}
	_, err = client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	return err
}

// installCRDs creates OLM's CRDs and waits until they are served.
func (s *Sandbox) installCRDs(ctx context.Context) error {
	config := s.RESTConfig()
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range olmCRDs() {
		group.Go(func() error {
			if err := establish(ctx, client.CustomResourceDefinitions(), crd); err != nil {
				return fmt.Errorf("creating CRD %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

var olmCRDs = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		crds.ClusterServiceVersion(), crds.CatalogSource(), crds.InstallPlan(), crds.OLMConfig(),
		crds.Operator(), crds.OperatorCondition(), crds.OperatorGroup(), crds.Subscription(),
	}
})

type crdClient = apiextensionsclient.CustomResourceDefinitionInterface

func establish(ctx context.Context, client crdClient, crd *apiextensionsv1.CustomResourceDefinition) error {
	created, err := client.Create(ctx, crd.DeepCopy(), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	changes, err := client.Watch(ctx, metav1.SingleObject(created.ObjectMeta))
	if err != nil {
		return err
	}
	_, err = watchtools.UntilWithoutRetry(ctx, changes, func(event watch.Event) (bool, error) {
		current, ok := event.Object.(*apiextensionsv1.CustomResourceDefinition)
		return ok && apihelpers.IsCRDConditionTrue(current, apiextensionsv1.Established), nil
	})
	return err
}
