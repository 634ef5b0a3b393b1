// Package cluster defines what scenarios and targets may ask of a Kubernetes cluster. The
// packages sandbox, kind and existing provide one.
package cluster

import (
	"context"
	"fmt"
	"net"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/client-go/rest"
)

// Kind names a way to get a cluster.
type Kind string

// The kinds of cluster that the suite runs on.
const (
	Sandbox  Kind = "sandbox"
	KinD     Kind = "kind"
	Existing Kind = "existing"
)

// RunLabel marks every object that a run creates. Its value is the run's id. Nothing without it is
// deleted, apart from what an implementation made for an object that has it.
const RunLabel = "olmconform.io/run"

// InstalledLabel marks, beside RunLabel, the objects of a target that the run installed. They must
// outlast the clean-up of its scenarios, which may need the target to remove finalizers.
const InstalledLabel = "olmconform.io/installed"

// CannotActOut is the status.reason of a pod that the simulated node recognises as an
// implementation's helper but cannot act out. The scenario that meets one is skipped.
const CannotActOut = "CannotActOut"

// Cluster is a running cluster that has OLM's CRDs.
type Cluster interface {
	Kind() Kind
	// RESTConfig returns a fresh copy of the suite's own access, without client-side rate limits.
	RESTConfig() *rest.Config
	// Kubeconfig is the path of a file that gives the same access.
	Kubeconfig() string
	// Registry is nil when there is nowhere to put fixture images.
	Registry() Registry
	// DialService connects to a ready pod behind a Service's port.
	DialService(ctx context.Context, namespace, name string, port int32) (net.Conn, error)
	// Stop releases everything that starting the cluster acquired.
	Stop(ctx context.Context) error
}

// Registry is an image registry that the cluster's nodes pull from.
type Registry interface {
	// Reference returns the name under which pods pull "repository:tag", published or not.
	Reference(repositoryAndTag string) string
	// Publish stores an image at Reference(repositoryAndTag), replacing any that has the tag.
	Publish(ctx context.Context, repositoryAndTag string, image v1.Image) error
	// PullSecret returns the .dockerconfigjson without which repositories under PrivatePrefix cannot
	// be pulled, or nil if this registry cannot keep a repository private.
	PullSecret() []byte
}

// PrivatePrefix starts the repositories that need Registry.PullSecret.
const PrivatePrefix = "private/"

// InputError is a failure to start that the user's flags or files caused.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }
func (e InputError) Unwrap() error { return e.Err }

// InputErrorf returns an InputError with a message as from fmt.Errorf.
func InputErrorf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// HarnessError is a failure of the suite's own means, which says nothing of the target.
type HarnessError struct{ Err error }

func (e HarnessError) Error() string { return e.Err.Error() }
func (e HarnessError) Unwrap() error { return e.Err }
