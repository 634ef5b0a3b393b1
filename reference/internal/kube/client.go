package kube

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrStale says that what a pass has read is out of date. A reconciler returns it to be run again, and it is not logged.
var ErrStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind"))

// Client is the only way to the cluster. Its reads come from the cache, and within a reconcile they
// show all that the process has written. It changes and deletes only what StandingOf allows.
type Client struct {
	client.Reader
	// Live reads from the API server, where another's latest write decides a step that cannot be taken back.
	Live client.Reader
	// Events records Kubernetes Events.
	Events events.EventRecorder

	// server has the rights to write with, and is never handed out.
	server client.Client
	writes *writeLog
	config *rest.Config
	http   *http.Client
	// owners are those on whose behalf the client acts. The first owns what it makes.
	owners []client.Object
}

// NewClient returns a Client that reads from the server that it writes to. It needs no manager, and cannot impersonate.
func NewClient(server client.Client, recorder events.EventRecorder) Client {
	return Client{Reader: server, Live: lenientReader{server}, Events: recorder, server: server, writes: &writeLog{}}
}

// As returns a client that writes with the rights of a ServiceAccount, or c itself when name is empty.
func (c Client) As(namespace, name string) (Client, error) {
	if name == "" {
		return c, nil
	}
	as := transport.ImpersonationConfig{UserName: serviceaccount.MakeUsername(namespace, name)}
	var err error
	c.server, err = client.New(c.config, client.Options{
		HTTPClient: &http.Client{Transport: transport.NewImpersonatingRoundTripper(as, c.http.Transport)},
		Scheme:     Scheme,
		Mapper:     c.RESTMapper(),
		FieldOwner: Name,
	})
	return c, err
}

// RESTMapper knows which kinds the cluster serves.
func (c Client) RESTMapper() meta.RESTMapper {
	return c.server.RESTMapper()
}

// Warn records a warning Event about obj, cut to the length that an Event may have.
func (c Client) Warn(obj client.Object, reason, action, message string) {
	c.Events.Eventf(obj, nil, corev1.EventTypeWarning, reason, action, "%.1000s", message)
}

// Fetch returns the API server's copy of the object that obj names, in obj's type.
func Fetch[T client.Object](ctx context.Context, c Client, obj T) (T, error) {
	live := Blank(obj)
	return live, c.Live.Get(ctx, client.ObjectKeyFromObject(obj), live)
}
