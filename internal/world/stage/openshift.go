package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world"
)

// commonOpenShiftKinds are those that running operators look for without declaring them.
var commonOpenShiftKinds = map[string][]string{
	"apps.openshift.io":     {"DeploymentConfig"},
	"build.openshift.io":    {"BuildConfig"},
	"config.openshift.io":   {"APIServer", "ClusterVersion", "Infrastructure", "Ingress", "Proxy"},
	"console.openshift.io":  {"ConsoleLink", "ConsolePlugin"},
	"image.openshift.io":    {"ImageStream"},
	"route.openshift.io":    {"Route"},
	"security.openshift.io": {"SecurityContextConstraints"},
	monitoringGroup:         {"PrometheusRule", "ServiceMonitor"},
}

var clusterScopedGroups = []string{
	"config.openshift.io", "console.openshift.io", "machineconfiguration.openshift.io", "oauth.openshift.io",
	"operator.openshift.io", "project.openshift.io", "security.openshift.io", "user.openshift.io",
}

func isOfOpenShift(kind schema.GroupVersionKind) bool {
	return strings.HasSuffix(kind.Group, ".openshift.io") || kind.Group == monitoringGroup
}

const (
	serviceCAConfigMap = "openshift-service-ca.crt"
	serviceCAKey       = "service-ca.crt"
	// Every OpenShift has this PriorityClass, with the highest value that is not the system's.
	userCriticalClass, userCriticalValue = "openshift-user-critical", 1_000_000_000
)

// servingCertificateName returns the Secret that an object asks OpenShift to make, or "".
func servingCertificateName(service metav1.Object) string {
	return serviceCAAnnotation(service, "serving-cert-secret-name")
}

func serviceCAAnnotation(object metav1.Object, name string) string {
	return cmp.Or(object.GetAnnotations()["service.beta.openshift.io/"+name], object.GetAnnotations()["service.alpha.openshift.io/"+name])
}

// bundleKeyFor returns the key under which a ConfigMap asks OpenShift for certificate authorities, or "".
func bundleKeyFor(configMap metav1.Object) string {
	switch {
	case serviceCAAnnotation(configMap, "inject-cabundle") == "true":
		return serviceCAKey
	case configMap.GetLabels()["config.openshift.io/inject-trusted-cabundle"] == "true":
		return "ca-bundle.crt"
	}
	return ""
}

// ActAsOpenShift does, until the scenario ends, what operators rely on OpenShift for: it issues serving certificates, hands
// out their authority, and has OpenShift's PriorityClass and stand-ins for its APIs.
func (s *Stage) ActAsOpenShift(ctx context.Context) error {
	w := s.w
	if w.Bed.Cluster.Kind() == cluster.Existing {
		return NotCheckable("OpenShift is acted out only on a cluster that was made for the run")
	}
	s.isOpenShift = true
	ca, err := newAuthority()
	if err != nil {
		return err
	}
	home, err := w.Namespace(ctx, world.Home)
	if err != nil {
		return err
	}
	published := &corev1.ConfigMap{Data: map[string]string{serviceCAKey: string(ca.pem)}}
	published.Namespace, published.Name = home, serviceCAConfigMap
	if err := w.Create(ctx, published); err != nil {
		return err
	}
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: userCriticalClass}, Value: userCriticalValue}
	if err := w.Client.Create(ctx, class); err == nil {
		w.Defer(func(ctx context.Context) error { return client.IgnoreNotFound(w.Client.Delete(ctx, class)) })
	} else if !apierrors.IsAlreadyExists(err) {
		return err
	}
	acting, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	go func() { done <- serveCertificates(acting, w, ca) }()
	w.Defer(func(context.Context) error {
		stop()
		return <-done
	})
	if w.Bed.Cluster.Kind() == cluster.Sandbox {
		return nil // No container runs, so only the kinds that a bundle declares are needed.
	}
	var kinds []schema.GroupVersionKind
	for group, names := range commonOpenShiftKinds {
		for _, name := range names {
			kinds = append(kinds, schema.GroupVersionKind{Group: group, Version: "v1", Kind: name})
		}
	}
	return s.Serve(ctx, kinds)
}

// serveCertificates follows the journal until ctx ends.
func serveCertificates(ctx context.Context, w *world.World, ca *authority) (failures error) {
	for seen := 0; ; {
		view, changed := w.Journal.View()
		for _, revision := range view[seen:] {
			if revision.Deleted {
				continue
			}
			if err := client.IgnoreNotFound(serveCertificate(ctx, w, ca, revision.Object)); err != nil && ctx.Err() == nil {
				failures = errors.Join(failures, fmt.Errorf("acting as OpenShift: %w", err))
			}
		}
		seen = len(view)
		select {
		case <-changed:
		case <-ctx.Done():
			return failures
		}
	}
}

func serveCertificate(ctx context.Context, w *world.World, ca *authority, object client.Object) error {
	switch o := object.(type) {
	case *corev1.Service:
		name := servingCertificateName(o)
		if name == "" {
			return nil
		}
		host := o.Name + "." + o.Namespace + ".svc"
		certificate, key, err := ca.issue(host, host+".cluster.local")
		if err != nil {
			return err
		}
		return client.IgnoreAlreadyExists(w.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: name},
			Type:       corev1.SecretTypeTLS,
			Data:       map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
		}))
	case *corev1.ConfigMap:
		if key := bundleKeyFor(o); key != "" && o.Data[key] != string(ca.pem) {
			return world.Change(ctx, w, o, func(configMap *corev1.ConfigMap) error {
				configMap.Data = map[string]string{key: string(ca.pem)}
				return nil
			})
		}
	}
	return nil
}
