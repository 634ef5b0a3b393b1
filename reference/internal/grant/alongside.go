package grant

import (
	"fmt"
	"hash/fnv"
	"maps"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AlongsidePrefix starts the keys of the annotations that MarkAlongside sets.
const AlongsidePrefix = "operatorframework.io/installed-alongside-"

// MarkAlongside notes on a CRD that it was installed with csv.
func MarkAlongside(crd *apiextensionsv1.CustomResourceDefinition, csv client.ObjectKey) {
	hash := fnv.New64a()
	fmt.Fprint(hash, csv)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, fmt.Sprintf("%s%x", AlongsidePrefix, hash.Sum64()), csv.String())
}

// ClearAlongside removes the notes of MarkAlongside.
func ClearAlongside(crd *apiextensionsv1.CustomResourceDefinition) {
	maps.DeleteFunc(crd.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, AlongsidePrefix) })
}
