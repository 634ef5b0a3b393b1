package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var catalogSentences = topic{"Making catalogs", []sentence{
	{"a/an[ {kind}] catalog[ {name}][ in {name}][ with priority {number}] offering:",
		"a global bundle-image catalog offering:\n" +
			"| package | version | replaces |\n| lantern | 1.0.0   |          |\n| lantern | 1.1.0   | 1.0.0    |",
		"Creates an image catalog with its bundles inline, and waits until it is ready. {kind} is any of: `global`; " +
			"`bundle-image` (bundles are images of their own); `polled`; `unpublished` (its image is missing, so nothing is " +
			"waited for); `configmap` or `internal`; `labelled` (its ConfigMap has olm.managed=true).", (*scene).offerCatalog},
	{"the catalog[ {name}] (adds|now offers only):", "the catalog adds:\n| package | version | replaces |\n| lantern | 1.2.0   | 1.1.0    |",
		"Edits the ConfigMap's data, publishes to a polled catalog's tag, or points the catalog at a new image.", (*scene).changeContent},
	{"the catalog[ {name}] withdraws {bundle}", `the catalog withdraws "lantern" 1.2.0`, "In the way that it adds one.",
		(*scene).withdrawFromCatalog},
	{"the catalog[ {name}] is (created with|changed to):", "the catalog is created with:\n| poll interval | 3s |",
		`A catalog made this way offers "lantern" 1.0.0, and nothing is waited for.`, (*scene).configureCatalog},
	{"the image of {object} is published", `the image of the catalog is published`,
		"For an unpublished catalog, or a bundle with the flaw `missing image`.", (*scene).publishWithheld},
}}

// offers is a table of bundles, a trait in each column.
type offers []settings

func (o *offers) UnmarshalTable(table [][]string) (err error) {
	if *o, err = records(table); err != nil {
		return err
	}
	for i, traits := range *o {
		if _, err := buildBundle(traits, plainNames, ""); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return nil
}

// catalogKind is the adjectives before "catalog".
type catalogKind []string

func (k *catalogKind) UnmarshalText(text []byte) error {
	*k = strings.Fields(string(text))
	for _, word := range *k {
		if err := oneOf(word, "global", "bundle-image", "polled", "unpublished", "configmap", "internal", "labelled"); err != nil {
			return fmt.Errorf("a catalog cannot be %q; %w", word, err)
		}
	}
	return nil
}

func (k catalogKind) is(word string) bool { return slices.Contains(k, word) }

func (s *scene) offerCatalog(ctx context.Context, kind catalogKind, name, namespace string, priority int, bundles offers) error {
	if kind.is("global") {
		namespace = world.Global
	}
	c, err := s.newCatalog(ctx, name, namespace, bundles)
	if err != nil {
		return err
	}
	c.source.Spec.Priority = priority
	c.unpublished, c.labelled = kind.is("unpublished"), kind.is("labelled")
	if kind.is("bundle-image") {
		c.bundlesIn = publicImage
	}
	if kind.is("polled") {
		c.pollEvery("15m")
	}
	for _, sourceType := range []v1alpha1.SourceType{v1alpha1.SourceTypeConfigmap, v1alpha1.SourceTypeInternal} {
		if kind.is(string(sourceType)) {
			c.source.Spec.SourceType, c.contentIn = sourceType, inConfigMap
		}
	}
	if err := s.createCatalog(ctx, c); err != nil || c.unpublished {
		return err
	}
	return s.Await(ctx, s.readiness(c.ref(), "ready"))
}

func (s *scene) newCatalog(ctx context.Context, name, alias string, bundles offers) (*catalogFixture, error) {
	name = cmp.Or(name, defaultName)
	if _, err := s.catalog(name); err == nil {
		return nil, fmt.Errorf("the scenario already has a catalog %q", name)
	}
	namespace, err := s.Namespace(ctx, alias)
	if err != nil {
		return nil, err
	}
	c := &catalogFixture{name: name, contentIn: publicImage, source: &v1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc},
	}}
	if alias == world.Global {
		c.source.Name = s.Unique(name)
	}
	s.catalogs = append(s.catalogs, c)
	return c, s.addBundles(c, bundles)
}

func (s *scene) addBundles(c *catalogFixture, bundles offers) error {
	for _, traits := range bundles {
		d, err := s.draftBundle(traits)
		if err != nil {
			return err
		}
		c.bundles = append(c.bundles, d)
	}
	return nil
}

func (s *scene) draftBundle(traits settings) (*draft, error) {
	d, err := buildBundle(traits, s.Unique, s.operatorImage())
	if err != nil {
		return nil, err
	}
	for _, manifest := range d.Manifests() {
		s.Label(manifest)
	}
	s.traits[d.CSV.Name] = traits
	return d, nil
}

func (s *scene) catalog(name string) (*catalogFixture, error) {
	name = cmp.Or(name, defaultName)
	for _, c := range s.catalogs {
		if c.name == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("no earlier step made a catalog %q", name)
}

func (s *scene) createCatalog(ctx context.Context, c *catalogFixture) error {
	if err := s.publishCatalog(ctx, c); err != nil {
		return err
	}
	return s.Create(ctx, c.source.DeepCopy())
}

// updateCatalog publishes the content, and touches the CatalogSource only if its settings have changed.
func (s *scene) updateCatalog(ctx context.Context, c *catalogFixture) error {
	if err := s.publishCatalog(ctx, c); err != nil {
		return err
	}
	return change(ctx, s, c.ref(), func(source *v1alpha1.CatalogSource) error {
		source.Spec = *c.source.Spec.DeepCopy()
		for key, value := range c.source.Annotations {
			metav1.SetMetaDataAnnotation(&source.ObjectMeta, key, value)
		}
		return nil
	})
}

func (s *scene) changeContent(ctx context.Context, name, how string, bundles offers) error {
	c, err := s.catalog(name)
	if err != nil {
		return err
	}
	if how != "adds" {
		c.withdrawn, c.bundles = append(c.withdrawn, c.content()...), nil
	}
	if err := s.addBundles(c, bundles); err != nil {
		return err
	}
	return s.republish(ctx, c)
}

func (s *scene) withdrawFromCatalog(ctx context.Context, name string, bundle bundleRef) error {
	c, err := s.catalog(name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.bundles, func(d *draft) bool { return d.CSV.Name == s.csvName(bundle) })
	if i < 0 {
		return fmt.Errorf("the catalog %q does not offer %s", c.name, bundle)
	}
	c.withdrawn, c.bundles = append(c.withdrawn, c.bundles[i].Bundle), slices.Delete(slices.Clone(c.bundles), i, i+1)
	return s.republish(ctx, c)
}

func (s *scene) republish(ctx context.Context, c *catalogFixture) error {
	if c.contentIn == inConfigMap || c.source.Spec.UpdateStrategy != nil {
		return s.publishCatalog(ctx, c)
	}
	c.revision++
	return s.updateCatalog(ctx, c)
}

func (s *scene) publishWithheld(ctx context.Context, ref objectRef) error {
	for _, c := range s.catalogs {
		found := s.names(ref, c.source)
		c.unpublished = c.unpublished && !found
		for _, d := range c.bundles {
			if ref.kind == observe.Kind(d.CSV) && ref.name == s.Plain(d.CSV.Name) {
				found, d.unpublished = true, false
			}
		}
		if found {
			return s.publishCatalog(ctx, c)
		}
	}
	return fmt.Errorf("%s is neither a catalog of this scenario nor a bundle in one", ref)
}

var catalogSettings = dictionary[*catalogFixture]{
	{"type", "configmap", "spec.sourceType, valid or not; grpc by default", always(func(c *catalogFixture, value string) {
		c.source.Spec.SourceType = v1alpha1.SourceType(value)
	})},
	{"source", "private image", "image (the default), private image, image by digest, ConfigMap, missing ConfigMap or none", keepContentIn},
	{"address of", "elsewhere", "another catalog, whose Service is this one's spec.address", always(func(c *catalogFixture, value string) {
		c.contentIn, c.addressOf = none, value
	})},
	{"bundles", "private image", "image, private image or image by digest; inline by default", func(c *catalogFixture, value string) error {
		c.bundlesIn = value
		return oneOf(value, publicImage, privateImage, imageByDigest)
	}},
	{"poll interval", "3s", "or {}, for a registryPoll without one", always((*catalogFixture).pollEvery)},
	{"image template", "{kube_major_version}",
		"olm.catalogImageTemplate: the catalog's image, with this for the number that ends its tag. That counts its changes from 0",
		always(func(c *catalogFixture, value string) { c.tagTemplate = value })},
	{"secrets", `pull, ""`, "", always(func(c *catalogFixture, value string) {
		c.source.Spec.Secrets = mapItems(value, func(name, _ string) string { return strings.Trim(name, `"`) })
	})},
	{"display name", "Night lights", "", always(func(c *catalogFixture, value string) { c.source.Spec.DisplayName = value })},
	{"priority class", "system-cluster-critical", "", always(func(c *catalogFixture, value string) {
		c.podConfig().PriorityClassName = &value
	})},
	{"security context", "restricted", "restricted or legacy", func(c *catalogFixture, value string) error {
		c.podConfig().SecurityContextConfig = v1alpha1.SecurityConfig(value)
		return oneOf(value, string(v1alpha1.Restricted), string(v1alpha1.Legacy))
	}},
	{"extract content", "yes", "has OLM serve the image's files", func(c *catalogFixture, value string) error {
		c.podConfig().ExtractContent = &v1alpha1.ExtractContentConfig{CatalogDir: images.ConfigsDir}
		return oneOf(value, "yes")
	}},
	{"memory target", "40Mi", "", func(c *catalogFixture, value string) error {
		target, err := resource.ParseQuantity(value)
		c.podConfig().MemoryTarget = &target
		return err
	}},
	{"annotations", "team=blue", "of the CatalogSource", always(func(c *catalogFixture, value string) {
		c.source.Annotations = pairs(value)
	})},
}

func keepContentIn(c *catalogFixture, place string) error {
	c.contentIn = place
	return oneOf(place, publicImage, privateImage, imageByDigest, inConfigMap, missingConfigMap, none)
}

// catalogTable is a table of catalog settings.
type catalogTable struct{ settings }

func (t *catalogTable) UnmarshalTable(table [][]string) error {
	return t.read(table, func(settings) error { return t.apply(&catalogFixture{source: &v1alpha1.CatalogSource{}}) })
}

func (t catalogTable) apply(c *catalogFixture) error {
	var pod config
	err := errors.Join(
		t.only(append(catalogSettings.names(), "node selector", "tolerations", "node affinity", "pod affinity", "pod anti-affinity")...),
		catalogSettings.apply(c, t.settings), podSettings.apply(&pod, t.settings))
	if pod.NodeSelector != nil {
		c.podConfig().NodeSelector = pod.NodeSelector
	}
	if pod.Tolerations != nil {
		c.podConfig().Tolerations = pod.Tolerations
	}
	if pod.Affinity != nil {
		c.podConfig().Affinity = pod.Affinity
	}
	return err
}

func (s *scene) configureCatalog(ctx context.Context, name, how string, table catalogTable) error {
	c, err := s.catalog(name)
	save := s.updateCatalog
	if how == "created with" {
		c, err = s.newCatalog(ctx, name, "", offers{{"package": "lantern", "version": "1.0.0"}})
		save = s.createCatalog
	}
	if err != nil {
		return err
	}
	if err := table.apply(c); err != nil {
		return err
	}
	if c.addressOf != "" {
		other, err := s.catalog(c.addressOf)
		if err != nil {
			return err
		}
		service, err := s.registryService(ctx, other)
		if err != nil {
			return err
		}
		c.bundles, c.source.Spec.Address = other.bundles, service.Address()
	}
	return save(ctx, c)
}

func (s *scene) createPullSecret(ctx context.Context, name, alias string) error {
	credentials, err := s.pullCredentials()
	if err != nil {
		return err
	}
	namespace, err := s.OwnNamespace(ctx, alias)
	if err != nil {
		return err
	}
	return s.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: credentials},
	})
}
