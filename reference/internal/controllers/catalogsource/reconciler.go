// Package catalogsource runs the registry of each CatalogSource and reports its state.
package catalogsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/helperpod"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/kubeversion"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
)

type reconciler struct {
	client     kube.Client
	catalogs   *catalogcache.Cache
	configMaps *configMapWatches
	server     *kubeversion.Server
	image      string
}

// Setup adds the CatalogSource controller. image holds olm-reference.
func Setup(mgr *kube.Manager, catalogs *catalogcache.Cache, image string) {
	metadataClient, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	mgr.Require(err)
	configMaps := &configMapWatches{client: metadataClient, byCatalog: map[client.ObjectKey]configMapWatch{}}
	r := &reconciler{client: mgr.Client, catalogs: catalogs, configMaps: configMaps, server: kubeversion.New(mgr), image: image}
	mgr.Controller("catalogsource").
		For(&v1alpha1.CatalogSource{}).
		Owns(&corev1.Pod{}, &corev1.Service{}, &networkingv1.NetworkPolicy{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}).
		Watches(&corev1.Namespace{}, r.catalogsOfNamespace).
		// A catalog may use an account that it does not own.
		Watches(&corev1.ServiceAccount{}, kube.KeysInSameNamespace(r.client, &v1alpha1.CatalogSource{})).
		Follows(configMaps.start).
		Follows(func(_ context.Context, enqueue func(client.ObjectKey)) { catalogs.OnChange(enqueue) }).
		CompleteTimed(r.reconcile)
}

// catalogsOfNamespace follows the Pod Security level and the range of user ids, which shape registry pods.
func (r *reconciler) catalogsOfNamespace(ctx context.Context, namespace client.Object) []client.ObjectKey {
	return kube.Keys(kube.ListCached(ctx, r.client, &v1alpha1.CatalogSource{}, client.InNamespace(namespace.GetName())))
}

func (r *reconciler) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	before := kube.Cached[v1alpha1.CatalogSource](ctx, r.client, req.Namespace, req.Name)
	if before == nil || before.DeletionTimestamp != nil {
		r.configMaps.stop(req)
		return 0, nil
	}
	source := before.DeepCopy()
	image, err := r.followTemplate(ctx, source)
	if err != nil {
		return 0, err
	}
	if image != source.Spec.Image {
		retagged := before.DeepCopy()
		retagged.Spec.Image = image
		return 0, r.client.PatchChange(ctx, before, retagged) // Its event brings the next pass.
	}
	source.SetError("", nil)
	again, err := r.serve(ctx, source)
	if source.Annotations[templateAnnotation] != "" {
		again = min(cmp.Or(again, versionRecheck), versionRecheck)
	}
	if kube.IsRace(err) {
		return 0, err
	}
	if err != nil {
		source.SetError(v1alpha1.CatalogSourceRegistryServerError, err)
	}
	reportConnection(&source.Status, r.catalogs.Get(source))
	if source.Status.Reason != "" && source.Status.Reason != before.Status.Reason {
		r.client.Warn(source, string(source.Status.Reason), "Serve", source.Status.Message)
	}
	return again, errors.Join(err, client.IgnoreNotFound(r.client.UpdateStatus(ctx, before, source)))
}

// serve makes the cluster run what source asks for, and returns the time until its
// next poll. Faults that only the user can mend go into the status and are no error.
func (r *reconciler) serve(ctx context.Context, source *v1alpha1.CatalogSource) (time.Duration, error) {
	if _, err := registrypod.Address(source); err != nil {
		source.SetError(v1alpha1.CatalogSourceSpecInvalidError, err)
	}
	if !registrypod.UsesConfigMap(source) || !registrypod.IsNeeded(source) {
		r.configMaps.stop(client.ObjectKeyFromObject(source))
		source.Status.ConfigMapResource = nil
	} else if found, err := r.followConfigMap(ctx, source); !found {
		return 0, err
	}
	if !registrypod.IsNeeded(source) {
		reportService(source)
		return 0, r.removeRegistry(ctx, source)
	}

	namespace := kube.ActiveNamespace(ctx, r.client, source.Namespace)
	if namespace == nil {
		return 0, nil
	}
	account, err := r.ensureSupport(ctx, source)
	if err != nil {
		return 0, err
	}
	reportService(source)
	// A pod with pull secrets of its own does not inherit its account's.
	secrets := helperpod.WithPullSecrets(account.ImagePullSecrets, source.Spec.Secrets)
	env := registrypod.Environment{Image: r.image, Namespace: *namespace, PullSecrets: secrets}
	return r.ensurePods(ctx, source, registrypod.New(source, env))
}

// followConfigMap records which version of its ConfigMap source has to serve.
func (r *reconciler) followConfigMap(ctx context.Context, source *v1alpha1.CatalogSource) (found bool, _ error) {
	configMap, err := r.configMaps.get(ctx, client.ObjectKeyFromObject(source), source.Spec.ConfigMap)
	if configMap == nil {
		missing := fmt.Errorf("ConfigMap %s/%s does not exist", source.Namespace, source.Spec.ConfigMap)
		source.SetError(v1alpha1.CatalogSourceConfigMapError, missing)
		return false, err
	}
	if known := source.Status.ConfigMapResource; known == nil || !known.IsAMatch(configMap) {
		source.Status.ConfigMapResource = &v1alpha1.ConfigMapResourceReference{
			Name: configMap.Name, Namespace: configMap.Namespace, UID: configMap.UID,
			ResourceVersion: configMap.ResourceVersion, LastUpdateTime: metav1.Now(),
		}
	}
	return true, nil
}

// reportService describes the registry of every valid catalog, since clients wait for that. Of one
// that OLM does not run, it knows only the protocol.
func reportService(source *v1alpha1.CatalogSource) {
	if source.Status.Reason == v1alpha1.CatalogSourceSpecInvalidError {
		source.Status.RegistryServiceStatus = nil
		return
	}
	service := registrypod.Service(source)
	if !registrypod.IsNeeded(source) {
		service = &v1alpha1.RegistryServiceStatus{Protocol: service.Protocol}
	}
	service.CreatedAt = metav1.Now()
	if known := source.Status.RegistryServiceStatus; known != nil && !known.CreatedAt.IsZero() {
		service.CreatedAt = known.CreatedAt
	}
	source.Status.RegistryServiceStatus = service
}

func reportConnection(status *v1alpha1.CatalogSourceStatus, catalog catalogcache.Catalog) {
	switch known := status.GRPCConnectionState; {
	case status.Reason == v1alpha1.CatalogSourceSpecInvalidError:
		status.GRPCConnectionState = nil
	case catalog.Address == "": // Not dialled yet.
	case known == nil || known.Address != catalog.Address || known.LastObservedState != catalog.State.String():
		status.GRPCConnectionState = &v1alpha1.GRPCConnectionState{
			Address: catalog.Address, LastObservedState: catalog.State.String(), LastConnectTime: metav1.Now(),
		}
	}
}
