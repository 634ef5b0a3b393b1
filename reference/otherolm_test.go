package reference

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestRefuseOtherOLM(t *testing.T) {
	for _, test := range []struct {
		namespace, name string
		replicas        int32
		hasRights, want bool
	}{
		{"olm", "olm-reference", 1, true, false},
		{"olm", "olm-operator", 1, false, true},
		{"olm", "olm-operator", 0, true, false},
		{"elsewhere", "olm-reference", 1, true, true},
		{"elsewhere", "catalog-operator", 1, true, true},
		{"tenant", "catalog-operator", 1, false, false},
	} {
		d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &test.replicas}}
		d.Namespace, d.Name = test.namespace, test.name
		c := fake.NewClientBuilder().WithObjects(d).
			WithIndex(d, "metadata.name", func(obj client.Object) []string { return []string{obj.GetName()} }).
			WithInterceptorFuncs(interceptor.Funcs{Create: func(
				_ context.Context, _ client.WithWatch, obj client.Object, _ ...client.CreateOption,
			) error {
				obj.(*authorizationv1.SubjectAccessReview).Status.Allowed = test.hasRights
				return nil
			}}).Build()
		err := refuseOtherOLM(t.Context(), c, "olm")
		require.Equal(t, test.want, err != nil, "%+v: %v", test, err)
	}
}
