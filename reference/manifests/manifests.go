// Package manifests renders what a cluster needs to run the reference controller.
package manifests

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/operator-framework/api/crds"
	"k8s.io/apimachinery/pkg/util/validation"
)

//go:embed *.yaml
var files embed.FS

var templates = template.Must(template.ParseFS(files, "*.yaml"))

// Options are what differs between deployments.
type Options struct {
	// Namespace holds the controller and the global catalogs.
	Namespace string
	// Image has the program at /olm-reference.
	Image string
	// Replicas is the number of pods. One leads and the others stand by.
	Replicas int
}

// Write renders OLM's CRDs and the controller as one YAML stream, in the order to apply them.
func Write(w io.Writer, opts Options) error {
	if err := opts.validate(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(crds.AssetNames())) {
		crd := strings.TrimPrefix(string(crds.MustAsset(name)), "---\n")
		if _, err := fmt.Fprint(w, "---\n", crd); err != nil {
			return err
		}
	}
	for _, name := range []string{"namespace.yaml", "rbac.yaml", "deployment.yaml"} {
		if err := templates.ExecuteTemplate(w, name, opts); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) validate() error {
	if problems := validation.IsDNS1123Label(o.Namespace); len(problems) > 0 {
		return fmt.Errorf("namespace %q: %s", o.Namespace, problems[0])
	}
	if o.Image == "" || strings.ContainsFunc(o.Image, unicode.IsSpace) {
		return fmt.Errorf("image %q is not an image reference", o.Image)
	}
	if o.Replicas < 0 {
		return errors.New("replicas must not be negative")
	}
	return nil
}
