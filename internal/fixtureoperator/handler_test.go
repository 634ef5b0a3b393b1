package fixtureoperator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/olmconform/olmconform/internal/fixtureoperator"
)

func call(method, path, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	fixtureoperator.Handler().ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
	return answer
}

func review(t *testing.T, path, object string) *admissionv1.AdmissionResponse {
	t.Helper()
	answer := call(http.MethodPost, path, fmt.Sprintf(
		`{"apiVersion":"admission.k8s.io/v1beta1","kind":"AdmissionReview","request":{"uid":"7","object":%s}}`, object))
	var reviewed admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &reviewed), answer.Body.String())
	require.Equal(t, "admission.k8s.io/v1beta1", reviewed.APIVersion)
	require.EqualValues(t, "7", reviewed.Response.UID)
	return reviewed.Response
}

func TestValidateRefusesOnlyLabelledObjects(t *testing.T) {
	for object, allowed := range map[string]bool{
		`{"metadata":{"name":"plain"}}`:                     true,
		`{"metadata":{"labels":{"olmconform.io/deny":""}}}`: false,
		`null`: true,
	} {
		require.Equal(t, allowed, review(t, "/validate", object).Allowed, object)
	}
}

func TestMutateKeepsOtherAnnotations(t *testing.T) {
	for object, want := range map[string]string{
		`{"metadata":{}}`:                        `{"metadata":{"annotations":{"olmconform.io/mutated":"true"}}}`,
		`{"metadata":{"annotations":{"a":"b"}}}`: `{"metadata":{"annotations":{"a":"b","olmconform.io/mutated":"true"}}}`,
	} {
		patch, err := jsonpatch.DecodePatch(review(t, "/mutate", object).Patch)
		require.NoError(t, err)
		patched, err := patch.Apply([]byte(object))
		require.NoError(t, err)
		require.JSONEq(t, want, string(patched))
	}
}

func TestConvertChangesOnlyTheVersion(t *testing.T) {
	answer := call(http.MethodPost, "/convert", `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{
		"uid":"7","desiredAPIVersion":"example.com/v2","objects":[{"apiVersion":"example.com/v1","kind":"Lamp","spec":{"watts":40}}]}}`)
	require.JSONEq(t, `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","response":{
		"uid":"7","result":{"metadata":{},"status":"Success"},
		"convertedObjects":[{"apiVersion":"example.com/v2","kind":"Lamp","spec":{"watts":40}}]}}`, answer.Body.String())
}

func TestWebhooksRefuseWhatIsNotAReview(t *testing.T) {
	for _, path := range []string{"/validate", "/mutate", "/convert"} {
		for _, body := range []string{"", "{}", "["} {
			require.Equal(t, http.StatusBadRequest, call(http.MethodPost, path, body).Code, "%s %q", path, body)
		}
	}
}

func TestAggregatedAPIAnswersForAnyGroup(t *testing.T) {
	require.Contains(t, call(http.MethodGet, "/apis/example.com/v3", "").Body.String(), `"groupVersion":"example.com/v3"`)
	require.JSONEq(t, `{"apiVersion":"example.com/v3","kind":"ProbeList","metadata":{},"items":[]}`,
		call(http.MethodGet, "/apis/example.com/v3/namespaces/a/probes", "").Body.String())
}
