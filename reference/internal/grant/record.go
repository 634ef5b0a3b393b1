// Package grant remembers what an approved InstallPlan gave to a ClusterServiceVersion.
//
// A CSV can be edited and a plan gets pruned, so neither can be that memory.
// Each record is a ConfigMap in the controller's own namespace, out of tenants' reach.
package grant

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	namePrefix = "olm-grant-"
	recordKey  = "grant.json"
)

// Record is what a plan gave to one CSV.
type Record struct {
	// CSV and UID identify the holder. A CSV that is made again under the same name holds nothing.
	CSV client.ObjectKey `json:"csv"`
	UID types.UID        `json:"uid"`
	// NamespaceUID tells a record that was restored along with its namespace from one whose CSV was deleted. Records may lack it.
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`
	// AppliedAs is the OperatorGroup's ServiceAccount that the plan ran as, if any.
	AppliedAs string `json:"appliedAs,omitempty"`
	// ClusterScoped lists the objects that no owner reference can tie to the CSV. CRDs are not among them.
	ClusterScoped []corev1.ObjectReference `json:"clusterScoped,omitempty"`
	// Namespaced lists the other objects, rights aside, so that they get their owner back after a restore. Records may lack them.
	Namespaced []corev1.ObjectReference `json:"namespaced,omitempty"`
	// CRDs names the CRDs that the plan installed beside the CSV.
	CRDs []string `json:"crds,omitempty"`
	// CRDDigests stand for what each of those defined. Records may lack them.
	CRDDigests []string `json:"crdDigests,omitempty"`
	// APIServices and Webhooks are what the CSV declared when it was approved.
	APIServices []v1alpha1.APIServiceDescription `json:"apiServices,omitempty"`
	Webhooks    []v1alpha1.WebhookDescription    `json:"webhooks,omitempty"`
	// Rights is empty until the plan has applied all of them.
	Rights `json:",inline"`
}

// Rights are accounts and RBAC objects, whether generated from the CSV or shipped beside it.
type Rights struct {
	ServiceAccounts     []corev1.ServiceAccount     `json:"serviceAccounts,omitempty"`
	Roles               []rbacv1.Role               `json:"roles,omitempty"`
	RoleBindings        []rbacv1.RoleBinding        `json:"roleBindings,omitempty"`
	ClusterRoles        []rbacv1.ClusterRole        `json:"clusterRoles,omitempty"`
	ClusterRoleBindings []rbacv1.ClusterRoleBinding `json:"clusterRoleBindings,omitempty"`
}

// Store keeps records in the controller's namespace. Their ConfigMaps carry
// the CSV's owner labels, so kube.ForLabelledOwner follows them.
type Store struct {
	Client    kube.Client
	Namespace string
}

// Get returns csv's record from the cache. It is empty for a CSV that no plan made.
func (s Store) Get(ctx context.Context, csv *v1alpha1.ClusterServiceVersion) (Record, error) {
	if configMap := kube.Cached[corev1.ConfigMap](ctx, s.Client, s.Namespace, NameFor(csv)); configMap != nil {
		return Decode(configMap)
	}
	return Record{}, nil
}

// Put makes record the record of csv.
func (s Store) Put(ctx context.Context, csv *v1alpha1.ClusterServiceVersion, record Record) error {
	record.CSV, record.UID = client.ObjectKeyFromObject(csv), csv.UID
	record.NamespaceUID = s.namespaceUID(ctx, csv.Namespace)
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: NameFor(csv)}}
	return s.Client.For(csv).Ensure(ctx, configMap, func() error {
		kube.LabelOwner(configMap, csv)
		configMap.Data = map[string]string{recordKey: string(data)}
		return nil
	})
}

// NameFor returns the name of the ConfigMap that holds csv's record.
func NameFor(csv *v1alpha1.ClusterServiceVersion) string {
	return namePrefix + string(csv.UID)
}

// Decode reads a record from its ConfigMap.
func Decode(configMap *corev1.ConfigMap) (Record, error) {
	var record Record
	if err := json.Unmarshal([]byte(configMap.Data[recordKey]), &record); err != nil {
		return Record{}, fmt.Errorf("reading ConfigMap %s/%s: %w", configMap.Namespace, configMap.Name, err)
	}
	return record, nil
}

// MarkOwner ties obj to csv: by reference within its namespace, and by labels
// for RBAC and for what is cluster-scoped.
func MarkOwner(obj client.Object, csv *v1alpha1.ClusterServiceVersion) {
	if obj.GetNamespace() != "" {
		kube.AddOwner(obj, csv)
	}
	if obj.GetNamespace() == "" || kube.GVK(obj).Group == rbacv1.GroupName {
		kube.LabelOwner(obj, csv)
	}
}

// Add notes one object of a plan.
func (r *Record) Add(obj *unstructured.Unstructured) error {
	ref := corev1.ObjectReference{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()}
	switch group := obj.GroupVersionKind().Group; {
	case obj.GetKind() == kube.CRDKind:
		r.CRDs, r.CRDDigests = append(r.CRDs, obj.GetName()), append(r.CRDDigests, DigestOf(obj))
	case obj.GetNamespace() == "":
		r.ClusterScoped = append(r.ClusterScoped, ref)
	case group != rbacv1.GroupName && group != v1alpha1.GroupName:
		r.Namespaced = append(r.Namespaced, ref)
	}
	switch obj.GetKind() {
	case "ServiceAccount":
		return appendTyped(&r.ServiceAccounts, obj)
	case "Role":
		return appendTyped(&r.Roles, obj)
	case "RoleBinding":
		return appendTyped(&r.RoleBindings, obj)
	case "ClusterRole":
		return appendTyped(&r.ClusterRoles, obj)
	case "ClusterRoleBinding":
		return appendTyped(&r.ClusterRoleBindings, obj)
	}
	return nil
}

// DigestOf stands for what a bundle's CRD defines.
func DigestOf(crd *unstructured.Unstructured) string {
	return kube.Hash(crd.Object["spec"])
}

// Objects returns the rights in the order to create them.
func (r Rights) Objects() []client.Object {
	namespaced := slices.Concat(pointers(r.ServiceAccounts), pointers(r.Roles), pointers(r.RoleBindings))
	return slices.Concat(namespaced, pointers(r.ClusterRoles), pointers(r.ClusterRoleBindings))
}

func appendTyped[T any](list *[]T, obj *unstructured.Unstructured) error {
	var typed T
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed)
	*list = append(*list, typed)
	return err
}

func pointers[T any](list []T) []client.Object {
	return lists.Map(list, func(item T) client.Object { return any(&item).(client.Object) })
}
