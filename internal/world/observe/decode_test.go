package observe

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAnUndecodableObjectLosesOnlyWhatItsTypeRefuses(t *testing.T) {
	for kind, c := range map[string]struct{ spec, kept string }{
		"Subscription":          {`{name: lantern, config: {resources: {limits: {cpu: "1e1.5", memory: 1Gi}}}}`, "memory: 1Gi"},
		"CatalogSource":         {`{image: lanterns, updateStrategy: {}}`, "image: lanterns"},
		"ClusterServiceVersion": {`{displayName: Lantern, version: newest}`, "displayName: Lantern"},
	} {
		t.Run(kind, func(t *testing.T) {
			written := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil,
				"{apiVersion: operators.coreos.com/v1alpha1, kind: %s, metadata: {name: a-token}, spec: %s, status: {reason: Seen}}",
				kind, c.spec), written))
			before := written.DeepCopy()
			observer := &Observer{journals: map[string]*Journal{}}
			journal, _ := observer.Open("token")

			observer.record(nil, written, false)

			view, _ := journal.View()
			require.Len(t, view, 1)
			assert.IsNotType(t, written, view[0].Object)
			recorded, err := yaml.Marshal(view[0].Object)
			require.NoError(t, err)
			for _, want := range []string{c.kept, "reason: Seen", undecodableAnnotation} {
				assert.Contains(t, string(recorded), want)
			}
			assert.Equal(t, before, written, "the informer's copy was changed")
		})
	}
}
