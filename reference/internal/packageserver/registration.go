package packageserver

import (
	"context"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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

func setupRegistration(mgr ctrl.Manager, namespace string) error {
	only := func(key client.ObjectKey) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			if client.ObjectKeyFromObject(obj) != key {
				return nil
			}
			return []reconcile.Request{{NamespacedName: secretKey(namespace)}}
		})
	}
	return kube.NewController(mgr, "packageserver").
		Watches(&rbacv1.ClusterRole{}, only(client.ObjectKey{Name: kube.Name})).
		Watches(&corev1.Secret{}, only(secretKey(namespace))).
		Watches(&apiregistrationv1.APIService{}, only(client.ObjectKey{Name: served.GetName()})).
		Complete(kube.Quiet(registrar{kube.NewClient(mgr)}))
}

func (r registrar) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// An APIService that no one answers keeps every namespace from being deleted.
	// So it must go with the manifests, and their ClusterRole is one that can own it.
	owner, err := kube.Peek[rbacv1.ClusterRole](ctx, r.client, "", kube.Name)
	if owner == nil {
		return reconcile.Result{}, err
	}
	var term certs.Term
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}
	err = r.client.Ensure(ctx, secret, func() (err error) {
		term, err = certs.Refresh(secret, kube.Name, time.Now())
		return err
	})
	if err != nil {
		return reconcile.Result{}, err
	}
	service := &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: served.GetName()}}
	err = r.client.Ensure(ctx, service, func() error {
		kube.AddOwner(service, owner)
		service.Spec = serving.APIService(served, req.Namespace, kube.Name, secret.Data[certs.CAKey]).Spec
		return nil
	})
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(term.RotateAt), time.Second)}, nil
}
