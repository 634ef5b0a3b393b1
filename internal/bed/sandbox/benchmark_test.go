package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
)

// BenchmarkPods measures the time per pod from its creation until it runs, as pods pile up.
func BenchmarkPods(b *testing.B) {
	pods := kubernetes.NewForConfigOrDie(sandboxtest.Start(b).RESTConfig()).CoreV1().Pods(metav1.NamespaceDefault)
	running, err := pods.Watch(b.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodRunning)})
	require.NoError(b, err)
	defer running.Stop()
	b.ResetTimer()

	var creators errgroup.Group
	const width = 8
	for first := range width {
		creators.Go(func() error {
			for i := first; i < b.N; i += width {
				if _, err := pods.Create(b.Context(), newPod(fmt.Sprint("pod-", i), anyImage), metav1.CreateOptions{}); err != nil {
					running.Stop()
					return err
				}
			}
			return nil
		})
	}
	seen := 0
	for range running.ResultChan() {
		if seen++; seen == b.N {
			break
		}
	}
	b.StopTimer()
	require.NoError(b, creators.Wait())
	require.Equal(b, b.N, seen)
}
