package world

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/olmconform/olmconform/internal/world/observe"
)

func TestOnlyAFailedDeletionOfACRDIsWoken(t *testing.T) {
	for reason, woken := range map[string]bool{"InstanceDeletionFailed": true, "InstanceDeletionInProgress": false} {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.test"}}
		crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{{Type: apiextensionsv1.Terminating, Reason: reason}}
		c := fake.NewClientBuilder().WithScheme(observe.Scheme).WithObjects(crd).Build()

		// A second stall needs a second change.
		for range 2 {
			before := crd.DeepCopy()
			require.NoError(t, wakeIfStalled(t.Context(), c, crd))
			require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(crd), crd))
			assert.Equal(t, woken, before.Annotations[wokenAnnotation] != crd.Annotations[wokenAnnotation], reason)
		}
	}
}
