package fixtureoperator

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// handleProbes serves the least that makes an APIService available. The resource cannot be watched
// or deleted, so that the garbage collector and the namespace controller leave it alone.
func handleProbes(mux *http.ServeMux) {
	groupVersion := func(r *http.Request) string { return r.PathValue("group") + "/" + r.PathValue("version") }

	mux.HandleFunc("GET /apis/{group}/{version}", func(w http.ResponseWriter, r *http.Request) {
		reply(w, metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: groupVersion(r),
			APIResources: []metav1.APIResource{
				{Name: "probes", SingularName: "probe", Kind: "Probe", Namespaced: true, Verbs: []string{"list"}},
			},
		})
	})
	list := func(w http.ResponseWriter, r *http.Request) {
		reply(w, metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: groupVersion(r), Kind: "ProbeList"},
			Items:    []metav1.PartialObjectMetadata{},
		})
	}
	mux.HandleFunc("GET /apis/{group}/{version}/probes", list)
	mux.HandleFunc("GET /apis/{group}/{version}/namespaces/{namespace}/probes", list)
}
