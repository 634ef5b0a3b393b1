package catalogsource

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/version"
)

func TestExpandTemplate(t *testing.T) {
	cluster := version.MustParseGeneric("v1.34.2-gke.100")
	for _, c := range []struct {
		template, image string
		valid           bool
	}{
		{"example.test/index:v{kube_major_version}.{kube_minor_version}.{kube_patch_version}", "example.test/index:v1.34.2", true},
		{"example.test/{kube_minor_version}/index:{kube_minor_version}", "example.test/34/index:34", true},
		{"example.test/index:latest", "example.test/index:latest", true},
		{"example.test/index:{kube_version}", "example.test/index:{kube_version}", false},
		{"example.test/index:{{kube_minor_version}}", "example.test/index:{34}", false},
		{"example.test/index:{kube_minor_version", "example.test/index:{kube_minor_version", false},
	} {
		image, err := expandTemplate(c.template, cluster)
		assert.Equal(t, c.image, image)
		assert.Equal(t, c.valid, err == nil, "%s: %v", c.template, err)
	}
}
