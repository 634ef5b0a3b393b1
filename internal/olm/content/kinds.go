package content

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// byKindAlone has the kinds that upstream OLM reads into types of its own, whatever their apiVersion says.
var byKindAlone = map[string]schema.GroupVersion{
	"ConfigMap": corev1.SchemeGroupVersion, "Secret": corev1.SchemeGroupVersion,
	"Service": corev1.SchemeGroupVersion, "ServiceAccount": corev1.SchemeGroupVersion,
	"Role": rbacv1.SchemeGroupVersion, "RoleBinding": rbacv1.SchemeGroupVersion,
	"ClusterRole": rbacv1.SchemeGroupVersion, "ClusterRoleBinding": rbacv1.SchemeGroupVersion,
}

// mendAPIVersions makes of such objects what upstream would, so that no target is judged on a quirk that published bundles rely on.
func (m *Manifests) mendAPIVersions() {
	for i, object := range m.Objects {
		version, known := byKindAlone[object.GetKind()]
		if !known || object.GetAPIVersion() == version.String() {
			continue
		}
		kind := version.WithKind(object.GetKind())
		typed, err := scheme.Scheme.New(kind)
		if m.fault(err) || m.fault(object.Document.Decode(typed)) {
			continue
		}
		const mistaken = "the %s %s has the apiVersion %q, which upstream OLM takes for %s"
		warning := object.Document.Errorf(mistaken, kind.Kind, object.GetName(), object.GetAPIVersion(), version)
		m.Warnings = append(m.Warnings, warning.Error())
		typed.GetObjectKind().SetGroupVersionKind(kind)
		if object.Document.JSON, err = json.Marshal(typed); !m.fault(err) && !m.fault(object.UnmarshalJSON(object.Document.JSON)) {
			m.Objects[i], m.mended = object, true
		}
	}
}

// imageFiles are those of the bundle's image: the very files that were read, unless an object had to be mended.
func (m *Manifests) imageFiles() fstest.MapFS {
	if !m.mended {
		return m.Files
	}
	files := maps.Clone(m.Files)
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool { return path.Dir(name) == manifestsDir })
	addObjects(files, m.Objects)
	return files
}

func addObjects(files fstest.MapFS, objects []Object) {
	for i, object := range objects {
		files[fmt.Sprintf("%s/%03d.json", manifestsDir, i)] = &fstest.MapFile{Data: object.Document.JSON}
	}
}
