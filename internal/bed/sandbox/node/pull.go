package node

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pull gets a container's image. If it cannot, the container says why, and the pod is woken when
// the repository or a pull secret changes.
func (n *Node) pull(ctx context.Context, pod *corev1.Pod, spec corev1.Container, c *container) (bool, error) {
	image, err := name.ParseReference(spec.Image)
	if err != nil {
		c.wait("InvalidImageName", err.Error())
		return false, nil // No later attempt would go better.
	}
	if image.Context().RegistryStr() != n.registry.Host() {
		c.imageID = foreignImageID(image)
		return true, nil
	}
	credentials, err := n.pullCredentials(ctx, pod)
	if err != nil {
		return false, err
	}
	if err := n.pullOwn(ctx, image, spec.ImagePullPolicy, credentials, c); err != nil {
		c.wait("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: %v", spec.Image, err))
		return false, nil
	}
	return true, nil
}

// pullOwn pulls from the sandbox's registry. As on a real node, only the policy Always notices that
// a tag has moved. Credentials are checked every time, as current kubelets do.
func (n *Node) pullOwn(
	ctx context.Context, image name.Reference, policy corev1.PullPolicy, credentials []authn.Authenticator, c *container,
) error {
	n.mu.RLock()
	stored := n.pulled[image.Name()]
	n.mu.RUnlock()
	wanted := image
	if stored != "" && policy != corev1.PullAlways {
		wanted = image.Context().Digest(stored)
	}
	pulled, err := n.registry.Pull(ctx, wanted, credentials)
	if err != nil {
		return err
	}
	digest, err := pulled.Digest()
	if err != nil {
		return err
	}
	config, err := pulled.ConfigFile()
	if err != nil {
		return err
	}
	c.image, c.config, c.imageID = pulled, config.Config, image.Context().Digest(digest.String()).Name()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pulled[image.Name()] = digest.String()
	return nil
}

// foreignImageID makes up a steady digest for an image that is never fetched.
func foreignImageID(image name.Reference) string {
	if _, pinned := image.(name.Digest); pinned {
		return image.Name()
	}
	return fmt.Sprintf("%s@sha256:%x", image.Context().Name(), sha256.Sum256([]byte(image.Name())))
}

// pullCredentials reads the pod's pull secrets. Admission has copied its ServiceAccount's there if
// it named none. Like a kubelet, it passes over secrets that are missing or malformed.
func (n *Node) pullCredentials(ctx context.Context, pod *corev1.Pod) ([]authn.Authenticator, error) {
	var credentials []authn.Authenticator
	for _, named := range pod.Spec.ImagePullSecrets {
		if named.Name == "" {
			continue
		}
		secret, err := n.client.CoreV1().Secrets(pod.Namespace).Get(ctx, named.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for server, auth := range dockerAuths(secret) {
			host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
			if host == n.registry.Host() {
				credentials = append(credentials, authn.FromConfig(auth))
			}
		}
	}
	return credentials, nil
}

func dockerAuths(secret *corev1.Secret) map[string]authn.AuthConfig {
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	switch secret.Type {
	case corev1.SecretTypeDockerConfigJson:
		_ = json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config)
	case corev1.SecretTypeDockercfg:
		_ = json.Unmarshal(secret.Data[corev1.DockerConfigKey], &config.Auths)
	}
	return config.Auths
}
