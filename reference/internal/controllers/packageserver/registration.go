package packageserver

import (
	"context"
	"errors"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/olmconform/olmconform/reference/internal/certs"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/serving"
)

// served is the API as an operator's CSV would declare it. Its Service is in the manifests.
var served = v1alpha1.APIServiceDescription{Group: groupVersion.Group, Version: groupVersion.Version}

func secretKey(namespace string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: kube.Name + "-cert"}
}

// registrar keeps the certificate and the APIService. It is asked about the certificate's Secret.
type registrar struct{ client kube.Client }

func setupRegistration(mgr *kube.Manager, namespace string) {
	certificate := kube.FixedKey(secretKey(namespace))
	only := func(key client.ObjectKey) predicate.Predicate {
		return predicate.NewPredicateFuncs(func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == key })
	}
	mgr.Controller("packageserver").
		Watches(&rbacv1.ClusterRole{}, certificate, only(client.ObjectKey{Name: kube.Name})).
		Watches(&corev1.Secret{}, certificate, only(secretKey(namespace))).
		Watches(&apiregistrationv1.APIService{}, certificate, only(client.ObjectKey{Name: served.GetName()})).
		CompleteTimed(registrar{mgr.Client}.reconcile)
}

func (r registrar) reconcile(ctx context.Context, req client.ObjectKey) (time.Duration, error) {
	// An APIService that no one answers keeps every namespace from being deleted.
	// So it must go with the manifests, and their ClusterRole is one that can own it.
	owner := kube.Cached[rbacv1.ClusterRole](ctx, r.client, "", kube.Name)
	if owner == nil {
		return 0, nil
	}
	var term certs.Term
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}
	err := r.client.For(owner).Ensure(ctx, secret, func() (err error) {
		term, err = certs.Refresh(secret, kube.Name, time.Now())
		return err
	})
	if err != nil {
		return 0, err
	}
	service := &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: served.GetName()}}
	err = r.client.For(owner).Ensure(ctx, service, func() error {
		kube.AddOwner(service, owner)
		service.Spec = serving.APIService(served, req.Namespace, kube.Name, secret.Data[certs.CAKey]).Spec
		return nil
	})
	if errors.Is(err, kube.ErrForeign) {
		// Upstream's package server goes on answering until its CSV is deleted, which brings another pass.
		ctrl.LoggerFrom(ctx).Info("Another package server is registered", "cause", err.Error())
		return 0, nil
	}
	return max(time.Until(term.RotateAt), time.Second), err
}
