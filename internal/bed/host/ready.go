package host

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
	// patience is how long a live target has to show that it is ready. After that the scenarios
	// start anyway, and say what it fails to do.
	patience      = 30 * time.Second
	probeInterval = 50 * time.Millisecond
)

// AwaitReady waits for the signs of readiness that any implementation gives.
func (h *Host) AwaitReady(ctx context.Context, deaths <-chan error, progress io.Writer) error {
	var unready error
	err := wait.PollUntilContextTimeout(ctx, probeInterval, patience, true, func(ctx context.Context) (bool, error) {
		select {
		case death := <-deaths:
			return false, death
		default:
			unready = h.probe(ctx)
			return unready == nil, nil
		}
	})
	if ctx.Err() == nil && wait.Interrupted(err) {
		fmt.Fprintf(progress, "Target %s does not look ready after %s: %v. Going on regardless\n", h.spec.Name, patience, unready)
		return nil
	}
	return err
}

func (h *Host) probe(ctx context.Context) error {
	if watched, err := h.hasWatched(); !watched {
		return cmp.Or(err, errors.New("it has not opened a watch"))
	}
	client, err := apiregistrationclient.NewForConfig(h.box.RESTConfig())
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
