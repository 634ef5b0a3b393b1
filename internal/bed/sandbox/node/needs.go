package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	configMapKind = "configmaps"
	secretKind    = "secrets"
	// rootCAConfigMap is mounted in every pod. No pod reads it here, so the sandbox does not publish it.
	rootCAConfigMap = "kube-root-ca.crt"
)

// A need is something whose change may let a pod go on. It is a key of the byNeed index.
const nodeNeed = "node"

func objectNeed(kind string, object cache.ObjectName) string { return kind + "/" + object.String() }
func imageNeed(repository string) string                     { return "images/" + repository }

func needs(pod *corev1.Pod) []string {
	if pod.Spec.NodeName == "" {
		return []string{nodeNeed}
	}
	var all []string
	references := volumeReferences(pod)
	for _, secret := range pod.Spec.ImagePullSecrets {
		references.add(secretKind, secret.Name, nil)
	}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		references = append(references, envReferences(spec)...)
		if image, err := name.ParseReference(spec.Image); err == nil {
			all = append(all, imageNeed(image.Context().RepositoryStr()))
		}
	}
	for _, reference := range references {
		all = append(all, objectNeed(reference.kind, cache.NewObjectName(pod.Namespace, reference.name)))
	}
	return all
}

// reference is a ConfigMap or a Secret, and keys of it, without which a container cannot start.
type reference struct {
	kind, name string
	keys       []string
}

type references []reference

func (r *references) add(kind, name string, optional *bool, keys ...string) {
	if !ptr.Deref(optional, false) && name != rootCAConfigMap {
		*r = append(*r, reference{kind: kind, name: name, keys: keys})
	}
}

// volumeReferences leaves out the volumes that no container mounts, as a kubelet does.
func volumeReferences(pod *corev1.Pod) references {
	mounted := map[string]bool{}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range spec.VolumeMounts {
			mounted[mount.Name] = true
		}
	}
	var all references
	for _, volume := range pod.Spec.Volumes {
		switch {
		case !mounted[volume.Name]:
		case volume.ConfigMap != nil:
			all.add(configMapKind, volume.ConfigMap.Name, volume.ConfigMap.Optional, keysOf(volume.ConfigMap.Items)...)
		case volume.Secret != nil:
			all.add(secretKind, volume.Secret.SecretName, volume.Secret.Optional, keysOf(volume.Secret.Items)...)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					all.add(configMapKind, source.ConfigMap.Name, source.ConfigMap.Optional, keysOf(source.ConfigMap.Items)...)
				}
				if source.Secret != nil {
					all.add(secretKind, source.Secret.Name, source.Secret.Optional, keysOf(source.Secret.Items)...)
				}
			}
		}
	}
	return all
}

func keysOf(items []corev1.KeyToPath) []string {
	var keys []string
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

func envReferences(spec corev1.Container) references {
	var all references
	for _, source := range spec.EnvFrom {
		if source.ConfigMapRef != nil {
			all.add(configMapKind, source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
		}
		if source.SecretRef != nil {
			all.add(secretKind, source.SecretRef.Name, source.SecretRef.Optional)
		}
	}
	for _, variable := range spec.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if key := source.ConfigMapKeyRef; key != nil {
			all.add(configMapKind, key.Name, key.Optional, key.Key)
		}
		if key := source.SecretKeyRef; key != nil {
			all.add(secretKind, key.Name, key.Optional, key.Key)
		}
	}
	return all
}

// firstMissing describes the first reference that cannot be met, or returns "" if all can.
func (n *Node) firstMissing(ctx context.Context, namespace string, all references) (string, error) {
	for _, reference := range all {
		present, err := n.keysIn(ctx, namespace, reference)
		if apierrors.IsNotFound(err) {
			return err.Error(), nil
		} else if err != nil {
			return "", err
		}
		for _, key := range reference.keys {
			if !slices.Contains(present, key) {
				return fmt.Sprintf("%s %q has no key %q", reference.kind, reference.name, key), nil
			}
		}
	}
	return "", nil
}

func (n *Node) keysIn(ctx context.Context, namespace string, reference reference) ([]string, error) {
	if reference.kind == secretKind {
		secret, err := n.client.CoreV1().Secrets(namespace).Get(ctx, reference.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return slices.Collect(maps.Keys(secret.Data)), nil
	}
	configMap, err := n.client.CoreV1().ConfigMaps(namespace).Get(ctx, reference.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData)), nil
}
