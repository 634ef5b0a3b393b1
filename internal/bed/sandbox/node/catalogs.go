package node

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/olmconform/olmconform/internal/bed/ociregistry"
	"github.com/olmconform/olmconform/internal/olm/bundle"
	"github.com/olmconform/olmconform/internal/olm/catalog"
	"github.com/olmconform/olmconform/internal/olm/registryserver"
)

const catalogPort = 50051

// startUp is about the two seconds that a real container takes to start. Rights that were granted
// just before its pod was made have that long to take effect.
var startUp = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: 8}

// asPod works on a namespace's ConfigMaps with the rights of the pod's ServiceAccount.
func (n *Node) asPod(pod *corev1.Pod, namespace string, work func(corev1client.ConfigMapInterface) error) error {
	config := rest.CopyConfig(n.config)
	config.Impersonate.UserName = fmt.Sprintf("system:serviceaccount:%s:%s", pod.Namespace, pod.Spec.ServiceAccountName)
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	passing := func(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsConflict(err) }
	return retry.OnError(startUp, passing, func() error { return work(client.ConfigMaps(namespace)) })
}

// serveConfigMap reads the ConfigMap once, as the real server does.
func (n *Node) serveConfigMap(ctx context.Context, pod *corev1.Pod, role configMapServer, running *instance) error {
	return n.asPod(pod, role.namespace, func(configMaps corev1client.ConfigMapInterface) error {
		configMap, err := configMaps.Get(ctx, role.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		content, err := catalog.FromConfigMap(configMap.Data)
		if err != nil {
			return err
		}
		serveCatalog(running, content)
		return nil
	})
}

func (n *Node) serveImage(role catalogServer, running *instance) error {
	key := role.source.imageID + role.dir
	if content, known := n.catalogs.Get(key); known {
		serveCatalog(running, content.(*catalog.Catalog))
		return nil
	}
	files, err := ociregistry.Files(role.source.image)
	if err != nil {
		return err
	}
	if files, err = fs.Sub(files, path.Join(".", role.dir)); err != nil {
		return err
	}
	content, err := catalog.LoadFS(files)
	if err != nil {
		return err
	}
	n.catalogs.Add(key, content)
	serveCatalog(running, content)
	return nil
}

func serveCatalog(running *instance, content *catalog.Catalog) {
	listener := running.listen(catalogPort)
	go func() { _ = registryserver.Serve(running.life, listener, content) }() // It ends only with the pod.
}

func (n *Node) unpack(ctx context.Context, pod *corev1.Pod, role unpacker) error {
	files, err := ociregistry.Files(role.source.image)
	if err != nil {
		return err
	}
	return n.asPod(pod, role.namespace, func(configMaps corev1client.ConfigMapInterface) error {
		configMap, err := configMaps.Get(ctx, role.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := bundle.ToConfigMap(files, configMap, role.packing); err != nil {
			return err
		}
		if role.sourceName != "" {
			metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, bundle.SourceImageAnnotation, role.sourceName)
		}
		_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		return err
	})
}
