package steps

import (
	"errors"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/olmconform/olmconform/internal/world/observe"
)

// ship adds a manifest, given as "Kind name". Its content shows the bundle's version. A binding
// gives the role of its own name to the ServiceAccount of its own name.
func ship(d *draft, item string) error {
	kind, name, _ := strings.Cut(item, " ")
	if name == "" {
		return errors.New(`write a kind and a name, like "ConfigMap settings"`)
	}
	version := d.CSV.Spec.Version
	rules := []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"endpoints"}}}
	nothing := metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	var object client.Object
	switch kind {
	case "ConfigMap":
		object = &corev1.ConfigMap{Data: map[string]string{"version": version.String()}}
	case "Secret":
		object = &corev1.Secret{Data: map[string][]byte{"version": []byte(version.String())}}
	case "Token":
		account := metav1.ObjectMeta{Annotations: map[string]string{corev1.ServiceAccountNameKey: name}}
		object = &corev1.Secret{ObjectMeta: account, Type: corev1.SecretTypeServiceAccountToken}
	case "Certificate":
		notPEM := map[string][]byte{corev1.TLSCertKey: []byte("none"), corev1.TLSPrivateKeyKey: []byte("none")}
		object = &corev1.Secret{Type: corev1.SecretTypeTLS, Data: notPEM}
	case "Service":
		ports := []corev1.ServicePort{{Port: 8000 + int32(version.Major)}}
		object = &corev1.Service{Spec: corev1.ServiceSpec{Selector: nothing.MatchLabels, Ports: ports}}
	case "ServiceAccount":
		object = &corev1.ServiceAccount{}
	case "Role":
		object = &rbacv1.Role{Rules: rules}
	case "RoleBinding":
		account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: name}
		object = &rbacv1.RoleBinding{RoleRef: roleRef("Role", name), Subjects: []rbacv1.Subject{account}}
	case "PodDisruptionBudget":
		object = &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{Selector: &nothing}}
	case "NetworkPolicy":
		object = &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{PodSelector: nothing}}
	case "Job":
		template := d.Strategy().DeploymentSpecs[0].Spec.Template.DeepCopy()
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		object = &batchv1.Job{Spec: batchv1.JobSpec{Template: *template}}
	case "ClusterRole":
		object, name = &rbacv1.ClusterRole{Rules: rules}, d.unique(name)
	case "ClusterRoleBinding":
		name = d.unique(name)
		object = &rbacv1.ClusterRoleBinding{RoleRef: roleRef("ClusterRole", name)}
	case "PriorityClass":
		object, name = &schedulingv1.PriorityClass{Value: 1}, d.unique(name)
	default:
		return errors.New("the kinds are: ConfigMap, Secret, Token, Certificate, Service, ServiceAccount, Role, RoleBinding, " +
			"ClusterRole, ClusterRoleBinding, PodDisruptionBudget, NetworkPolicy, PriorityClass, Job")
	}
	gvk, err := apiutil.GVKForObject(object, observe.Scheme)
	object.GetObjectKind().SetGroupVersionKind(gvk)
	object.SetName(name)
	d.Objects = append(d.Objects, object)
	return err
}

// addExtras gives the shipped manifests something for a later version to drop.
func addExtras(d *draft, value string) error {
	const extra = "extra"
	for _, object := range d.Objects {
		object.SetLabels(map[string]string{extra: value})
		switch o := object.(type) {
		case *corev1.ConfigMap:
			o.Data[extra] = value
		case *corev1.Secret:
			o.StringData = map[string]string{extra: value}
		case *schedulingv1.PriorityClass:
			o.Description = extra
		}
	}
	return oneOf(value, "yes")
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}
