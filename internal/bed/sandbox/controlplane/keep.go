//go:build keepmodules

package controlplane

// Kubernetes requires its staging modules at v0.0.0, which does not exist. Tidy would drop our
// pins of these two, and "go list -m all" (so gopls too) would then fail.
import (
	_ "k8s.io/cri-streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
