package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	apiregistrationclient "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"
)

const (
	// hostPatience is how long a live target has to show that it is ready. After that the scenarios
	// start anyway, and say what it fails to do.
	hostPatience      = 30 * time.Second
	hostProbeInterval = 50 * time.Millisecond
)

// awaitHost waits for the signs of readiness that any implementation gives.
func (b *Bed) awaitHost(ctx context.Context, progress io.Writer) error {
	var unready error
	err := wait.PollUntilContextTimeout(ctx, hostProbeInterval, hostPatience, true, func(ctx context.Context) (bool, error) {
		select {
		case death := <-b.died:
			return false, death
		default:
			unready = b.probeHost(ctx)
			return unready == nil, nil
		}
	})
	if ctx.Err() == nil && wait.Interrupted(err) {
		fmt.Fprintf(progress, "Target %s does not look ready after %s: %v. Going on regardless\n", b.Target.Name, hostPatience, unready)
		return nil
	}
	return err
}

func (b *Bed) probeHost(ctx context.Context) error {
	if watched, err := b.Host.hasWatched(); !watched {
		return cmp.Or(err, errors.New("it has not opened a watch"))
	}
	client, err := apiregistrationclient.NewForConfig(b.Cluster.RESTConfig())
	if err != nil {
		return err
	}
	services, err := client.APIServices().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, service := range services.Items {
		if !helper.IsAPIServiceConditionTrue(&service, apiregistrationv1.Available) {
			return fmt.Errorf("APIService %s is not available", service.Name)
		}
	}
	return nil
}

func (h *Host) hasWatched() (bool, error) {
	if h.Faults != nil {
		return h.Faults.HasWatched(), nil
	}
	requests, err := h.Audit.Requests()
	for kind := range requests {
		if strings.HasPrefix(kind, "watch ") {
			return true, nil
		}
	}
	return false, err
}
