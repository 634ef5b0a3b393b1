package steps

import (
	"context"
	"fmt"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/world"
)

// Where a catalog's content, or its bundles, are kept.
const (
	publicImage      = "image"
	privateImage     = "private image"
	imageByDigest    = "image by digest"
	inConfigMap      = "ConfigMap"
	missingConfigMap = "missing ConfigMap"
)

// catalogFixture is a catalog that the scenario made.
type catalogFixture struct {
	name string
	// source is the CatalogSource as the scenario wants it.
	source  *v1alpha1.CatalogSource
	bundles []*draft
	// withdrawn are the bundles that it no longer offers.
	withdrawn fixtures.Catalog
	// bundlesIn is empty for bundles that are inline.
	contentIn, bundlesIn string
	addressOf            string
	// tagTemplate stands for the revision in olm.catalogImageTemplate.
	tagTemplate string
	// revision is the tag of the catalog's image.
	revision              int
	unpublished, labelled bool
	configMapMade         bool
}

func (c *catalogFixture) ref() objectRef {
	return refer(`the catalog "%s"`, c.name)
}

func (c *catalogFixture) content() fixtures.Catalog {
	var content fixtures.Catalog
	for _, d := range c.bundles {
		content = append(content, d.Bundle)
	}
	return content
}

func (c *catalogFixture) pollEvery(interval string) {
	if interval == emptyObject {
		interval = ""
	}
	c.source.Spec.UpdateStrategy = &v1alpha1.UpdateStrategy{RegistryPoll: &v1alpha1.RegistryPoll{RawInterval: interval}}
}

func (c *catalogFixture) podConfig() *v1alpha1.GrpcPodConfig {
	if c.source.Spec.GrpcPodConfig == nil {
		c.source.Spec.GrpcPodConfig = &v1alpha1.GrpcPodConfig{}
	}
	return c.source.Spec.GrpcPodConfig
}

// publishCatalog puts the content where it is kept, and names that place in the catalog's spec.
func (s *scene) publishCatalog(ctx context.Context, c *catalogFixture) error {
	spec := &c.source.Spec
	spec.Image, spec.ConfigMap = "", ""
	switch c.contentIn {
	case none:
		return nil
	case onDisk:
		return fmt.Errorf("the catalog %q was loaded from disk, and can only move on to other files", c.name)
	case missingConfigMap:
		spec.ConfigMap = c.source.Name
		return nil
	case inConfigMap:
		spec.ConfigMap = c.source.Name
		return s.writeConfigMap(ctx, c)
	}
	if err := s.publishBundles(ctx, c); err != nil {
		return err
	}
	return s.publishCatalogImage(ctx, c)
}

func (s *scene) writeConfigMap(ctx context.Context, c *catalogFixture) error {
	data, err := c.content().ConfigMapData()
	if err != nil {
		return err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.source.Namespace, Name: c.source.Name}}
	// An edit brings the label again, as applying the same manifest would. Upstream turns it to "false"
	// if it hears of the CatalogSource before it hears of the ConfigMap.
	fill := func(written *corev1.ConfigMap) {
		written.Data = data
		if c.labelled {
			metav1.SetMetaDataLabel(&written.ObjectMeta, "olm.managed", "true")
		}
	}
	if c.configMapMade {
		return world.Change(ctx, s.World, configMap, func(edited *corev1.ConfigMap) error {
			fill(edited)
			return nil
		})
	}
	c.configMapMade = true
	fill(configMap)
	return s.Create(ctx, configMap)
}

// repository returns the registry, and the repository in it that keeps things in the given way.
// There are few repositories, since some registries need each to be made beforehand.
func (s *scene) repository(name, keptIn string) (cluster.Registry, string, error) {
	registry, err := s.registry()
	if err == nil && keptIn == privateImage {
		name = cluster.PrivatePrefix + name
		_, err = s.pullCredentials()
	}
	return registry, name, err
}

func (s *scene) pullCredentials() ([]byte, error) {
	registry, err := s.registry()
	if err != nil {
		return nil, err
	}
	if registry.PullSecret() == nil {
		return nil, world.Skip("it needs a private repository, which only the sandbox and kind provide")
	}
	return registry.PullSecret(), nil
}

func (s *scene) publishBundles(ctx context.Context, c *catalogFixture) error {
	if c.bundlesIn == "" {
		return nil
	}
	registry, repository, err := s.repository("bundle", c.bundlesIn)
	if err != nil {
		return err
	}
	for _, d := range c.bundles {
		tagged := fmt.Sprintf("%s:%s-%s", repository, c.name, strings.ReplaceAll(d.CSV.Name, "+", "_"))
		if d.Image = registry.Reference(tagged); d.unpublished {
			continue
		}
		image, err := d.BuildImage()
		if err != nil {
			return err
		}
		if d.Image, err = namedAs(c.bundlesIn, d.Image, image); err != nil {
			return err
		}
		if err := registry.Publish(ctx, tagged, image); err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) publishCatalogImage(ctx context.Context, c *catalogFixture) error {
	registry, repository, err := s.repository("catalog", c.contentIn)
	if err != nil {
		return err
	}
	stem := fmt.Sprintf("%s:%s-", repository, s.Unique(c.name))
	if c.tagTemplate != "" {
		metav1.SetMetaDataAnnotation(&c.source.ObjectMeta, "olm.catalogImageTemplate", registry.Reference(stem)+c.tagTemplate)
	}
	tagged := fmt.Sprint(stem, c.revision)
	if c.source.Spec.Image = registry.Reference(tagged); c.unpublished {
		return nil
	}
	configs, err := c.content().Configs()
	if err != nil {
		return err
	}
	image, err := s.Bed.Images.Catalog(configs)
	if err != nil {
		return err
	}
	if c.source.Spec.Image, err = namedAs(c.contentIn, c.source.Spec.Image, image); err != nil {
		return err
	}
	return registry.Publish(ctx, tagged, image)
}

// namedAs puts the digest in the place of the reference's tag, if the image is to be named that way.
func namedAs(keptIn, reference string, image v1.Image) (string, error) {
	if keptIn != imageByDigest {
		return reference, nil
	}
	digest, err := images.Published(image).Digest()
	return reference[:strings.LastIndex(reference, ":")] + "@" + digest.String(), err
}
