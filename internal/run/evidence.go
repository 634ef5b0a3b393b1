package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

const withheld = "(withheld)"

var unsafeInFileName = regexp.MustCompile(`[^\w-]+`)

// evidenceFolder is unique in a run, whatever the id holds.
func evidenceFolder(id string, index int) string {
	name := unsafeInFileName.ReplaceAllString(id, "-")
	return path.Join(report.EvidenceDir, fmt.Sprintf("%.100s-%d", name, index+1))
}

// saveEvidence writes the scenario's objects, their Events and the target's log below reportDir.
func saveEvidence(ctx context.Context, w *world.World, reportDir, folder string) (string, error) {
	dir := filepath.Join(reportDir, filepath.FromSlash(folder))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	view := w.View()
	objects, objectsErr := objectsYAML(view.Objects())
	events, eventsErr := eventLines(ctx, w.Client, observe.All[*corev1.Namespace](view))
	return folder, errors.Join(objectsErr, eventsErr,
		os.WriteFile(filepath.Join(dir, "objects.yaml"), objects, 0o644),
		os.WriteFile(filepath.Join(dir, "events.txt"), events, 0o644),
		os.WriteFile(filepath.Join(dir, "target.log"), w.Bed.TargetLog(ctx), 0o644))
}

func objectsYAML(objects []client.Object) ([]byte, error) {
	var stream bytes.Buffer
	for _, object := range objects {
		object = withoutSecrets(object)
		kind, err := apiutil.GVKForObject(object, observe.Scheme)
		if err != nil {
			return nil, err
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
		document, err := yaml.Marshal(object)
		if err != nil {
			return nil, err
		}
		stream.WriteString("---\n")
		stream.Write(document)
	}
	return stream.Bytes(), nil
}

// withoutSecrets copies an object, less Secrets' values and the places where a bundle's Secret
// travels: plan steps and the ConfigMaps that bundles are unpacked into.
func withoutSecrets(object client.Object) client.Object {
	object = object.DeepCopyObject().(client.Object)
	switch o := object.(type) {
	case *corev1.Secret:
		o.StringData = map[string]string{}
		for key := range o.Data {
			o.StringData[key] = withheld
		}
		o.Data = nil
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	case *corev1.ConfigMap:
		for key := range o.Data {
			o.Data[key] = withheld
		}
		for key := range o.BinaryData {
			o.BinaryData[key] = nil
		}
	case *v1alpha1.InstallPlan:
		for _, step := range o.Status.Plan {
			if step != nil && (step.Resource.Kind == "Secret" || step.Resource.Kind == "BundleSecret") {
				step.Resource.Manifest = withheld
			}
		}
	}
	return object
}

func eventLines(ctx context.Context, c client.Client, namespaces []*corev1.Namespace) ([]byte, error) {
	var events []corev1.Event
	for _, namespace := range namespaces {
		var list corev1.EventList
		if err := c.List(ctx, &list, client.InNamespace(namespace.Name)); err != nil {
			return nil, err
		}
		events = append(events, list.Items...)
	}
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var lines bytes.Buffer
	for _, event := range events {
		about := event.InvolvedObject
		fmt.Fprintf(&lines, "%s %s %s %s %s/%s: %s\n", event.CreationTimestamp.UTC().Format("15:04:05"),
			event.Type, event.Reason, about.Kind, about.Namespace, about.Name, event.Message)
	}
	return lines.Bytes(), nil
}
