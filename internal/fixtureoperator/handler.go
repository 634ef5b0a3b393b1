// Package fixtureoperator is the operator that scenarios install. It manages nothing: it is ready,
// unready or crashing as told, and answers webhooks and an aggregated API in ways that a scenario
// can observe. Real pods and the sandbox's simulated node run the same handler.
package fixtureoperator

import (
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// What the webhooks react to, and what they leave behind.
const (
	// DenyLabel, with any value, makes /validate refuse an object.
	DenyLabel = "olmconform.io/deny"
	// MutatedAnnotation is set to "true" by /mutate.
	MutatedAnnotation = "olmconform.io/mutated"
)

// Handler serves the webhooks /validate, /mutate and /convert, and an aggregated API under /apis
// that has, for any group and version, one resource "probes" with no objects.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /validate", admit(validate))
	mux.HandleFunc("POST /mutate", admit(mutate))
	mux.HandleFunc("POST /convert", convert)
	handleProbes(mux)
	return mux
}

// admit wraps a decision in the AdmissionReview exchange. Its v1 and v1beta1 have the same fields,
// so the answer only has to repeat the request's apiVersion.
func admit(decide func(metav1.ObjectMeta) admissionv1.AdmissionResponse) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "the body is not an AdmissionReview with a request", http.StatusBadRequest)
			return
		}
		response := admissionv1.AdmissionResponse{Allowed: true}
		if raw := review.Request.Object.Raw; raw != nil { // A deletion has no object.
			var object metav1.PartialObjectMetadata
			if err := json.Unmarshal(raw, &object); err != nil {
				http.Error(w, "reading the object under review: "+err.Error(), http.StatusBadRequest)
				return
			}
			response = decide(object.ObjectMeta)
		}
		response.UID = review.Request.UID
		reply(w, admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response})
	}
}

func validate(object metav1.ObjectMeta) admissionv1.AdmissionResponse {
	if !metav1.HasLabel(object, DenyLabel) {
		return admissionv1.AdmissionResponse{Allowed: true}
	}
	return admissionv1.AdmissionResponse{Result: &metav1.Status{
		Code:    http.StatusForbidden,
		Reason:  metav1.StatusReasonForbidden,
		Message: "the object is labelled " + DenyLabel,
	}}
}

func mutate(object metav1.ObjectMeta) admissionv1.AdmissionResponse {
	metav1.SetMetaDataAnnotation(&object, MutatedAnnotation, "true")
	annotations, _ := json.Marshal(object.Annotations) // A map of strings always encodes.
	return admissionv1.AdmissionResponse{
		Allowed:   true,
		PatchType: ptr.To(admissionv1.PatchTypeJSONPatch),
		Patch:     fmt.Appendf(nil, `[{"op":"add","path":"/metadata/annotations","value":%s}]`, annotations),
	}
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is not a ConversionReview with a request", http.StatusBadRequest)
		return
	}
	response := &apiextensionsv1.ConversionResponse{
		UID:    review.Request.UID,
		Result: metav1.Status{Status: metav1.StatusSuccess},
	}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(raw.Raw); err != nil {
			http.Error(w, "reading an object to convert: "+err.Error(), http.StatusBadRequest)
			return
		}
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	reply(w, apiextensionsv1.ConversionReview{TypeMeta: review.TypeMeta, Response: response})
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}
