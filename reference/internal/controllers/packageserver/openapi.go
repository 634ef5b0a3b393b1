package packageserver

import (
	"net/http"
	"reflect"

	"github.com/invopop/jsonschema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/handler3"
)

const kindExtension = "x-kubernetes-group-version-kind"

// serveOpenAPI publishes the schema that "kubectl explain" shows.
func serveOpenAPI(mux *http.ServeMux) {
	api := "apis/" + groupVersion.String()
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{
		api: {ServerRelativeURL: "/openapi/v3/" + api},
	}}
	mux.HandleFunc("GET /openapi/v3", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, index) })
	mux.HandleFunc("GET /openapi/v3/"+api, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, openAPI()) })
}

// openAPI is derived from the wire types, so it cannot depart from them.
func openAPI() any {
	type object = map[string]any
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if t == reflect.TypeFor[metav1.ObjectMeta]() {
			return &jsonschema.Schema{Type: "object", Description: "Standard object metadata."}
		}
		return nil
	}
	gvk := metav1.GroupVersionKind(groupVersion.WithKind(kind))
	schema := reflector.Reflect(manifest{})
	schema.Version, schema.Extras = "", object{kindExtension: []metav1.GroupVersionKind{gvk}}
	schema.Description = "A package that a catalog offers, with its channels and the CSV at the head of each."

	list := object{kindExtension: gvk, "responses": object{"200": object{"description": "OK"}}}
	return object{
		"openapi":    "3.0.0",
		"info":       object{"title": groupVersion.Group, "version": groupVersion.Version},
		"paths":      object{"/apis/" + groupVersion.String() + "/" + resource.Resource: object{"get": list}},
		"components": object{"schemas": object{"com.coreos.operators.packages.v1." + kind: schema}},
	}
}
