package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/world"
)

var packageSentences = topic{"Package manifests", []sentence{
	{"the package manifests in[ (all namespaces)][ {name}][ labelled {name}] are:",
		"the package manifests in \"home\" labelled \"catalog=main\" are:\n" +
			"| package | default channel | channels            |\n| lantern | stable          | stable: 1.1.0 1.0.0 |",
		"All of the scenario's packages there, in any order. Other columns: `catalog`, `catalog namespace`, `catalog display name`. " +
			"A channel lists its head first.", (*scene).packageManifests},
	{"the package manifest {name} is not found", `the package manifest "lantern" is not found`,
		"While the API itself answers.", (*scene).packageNotFound},
	{"the icon of the package {name} is {name}", `the icon of the package "lantern" is "flame"`,
		"With its media type.", (*scene).packageIcon},
}}

const iconMediaType = "image/png"

// packageManifest has the fields that scenarios read. Upstream publishes no module with its type.
type packageManifest struct {
	Status struct {
		PackageName              string `json:"packageName"`
		CatalogSource            string `json:"catalogSource"`
		CatalogSourceNamespace   string `json:"catalogSourceNamespace"`
		CatalogSourceDisplayName string `json:"catalogSourceDisplayName"`
		DefaultChannel           string `json:"defaultChannel"`
		Channels                 []struct {
			Name           string `json:"name"`
			CurrentCSV     string `json:"currentCSV"`
			CurrentCSVDesc struct {
				Version string `json:"version"`
			} `json:"currentCSVDesc"`
			Entries []struct {
				Name    string `json:"name"`
				Version string `json:"version"`
			} `json:"entries"`
		} `json:"channels"`
	} `json:"status"`
}

func (m packageManifest) columns() settings {
	var channels []string
	for _, channel := range m.Status.Channels {
		var head, others []string
		for _, entry := range channel.Entries {
			if entry.Name == channel.CurrentCSV {
				head = append(head, channel.CurrentCSVDesc.Version)
			} else {
				others = append(others, entry.Version)
			}
		}
		slices.Sort(others)
		channels = append(channels, channel.Name+": "+strings.Join(append(head, others...), " "))
	}
	slices.Sort(channels)
	return settings{
		"package": m.Status.PackageName, "catalog": m.Status.CatalogSource, "catalog namespace": m.Status.CatalogSourceNamespace,
		"catalog display name": m.Status.CatalogSourceDisplayName,
		"default channel":      m.Status.DefaultChannel, "channels": strings.Join(channels, ", "),
	}
}

// packageTable is the package manifests that are wanted.
type packageTable struct {
	header []string
	lines  []string
}

func (t *packageTable) UnmarshalTable(table [][]string) error {
	wanted, err := records(table)
	if err != nil {
		return err
	}
	t.header = table[0]
	for _, row := range wanted {
		t.lines = append(t.lines, t.line(row))
	}
	slices.Sort(t.lines)
	return wanted[0].only("package", "catalog", "catalog namespace", "catalog display name", "default channel", "channels")
}

func (t packageTable) line(row settings) string {
	var cells []string
	for _, column := range t.header {
		cells = append(cells, row[column])
	}
	return strings.Join(cells, " | ")
}

func (s *scene) packageRequest(namespace string) (*rest.Request, error) {
	c, err := discovery.NewDiscoveryClientForConfig(s.Bed.Cluster.RESTConfig())
	if err != nil {
		return nil, err
	}
	return c.RESTClient().Get().AbsPath("/apis/packages.operators.coreos.com/v1").SetHeader("Accept", "application/json, */*").
		NamespaceIfScoped(namespace, namespace != "").Resource("packagemanifests"), nil
}

func (s *scene) listPackages(ctx context.Context, namespace, selector string) ([]packageManifest, error) {
	request, err := s.packageRequest(namespace)
	if err != nil {
		return nil, err
	}
	body, err := request.Param("labelSelector", selector).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing package manifests: %w", err)
	}
	var list struct {
		Items []packageManifest `json:"items"`
	}
	err = json.Unmarshal(body, &list)
	return list.Items, err
}

func (s *scene) packageManifests(everywhere, alias, selector string, wanted packageTable) world.Probe {
	namespace := s.NamespaceName(alias)
	if everywhere != "" {
		namespace = ""
	}
	return func(ctx context.Context) error {
		manifests, err := s.listPackages(ctx, namespace, selector)
		if err != nil {
			return err
		}
		var actual []string
		for _, manifest := range manifests {
			if strings.Contains(manifest.Status.PackageName, s.Token) {
				actual = append(actual, s.Plain(wanted.line(manifest.columns())))
			}
		}
		if slices.Sort(actual); !slices.Equal(actual, wanted.lines) {
			return mismatch(fmt.Sprintf("the package manifests %q", wanted.lines), "%q", actual)
		}
		return nil
	}
}

func (s *scene) packageNotFound(pkg string) world.Probe {
	return func(ctx context.Context) error {
		// An API that is not served at all answers "not found" too.
		if _, err := s.listPackages(ctx, s.NamespaceName(""), ""); err != nil {
			return err
		}
		request, err := s.packageRequest(s.NamespaceName(""))
		if err != nil {
			return err
		}
		if _, err = request.Name(s.packageName(pkg)).DoRaw(ctx); !apierrors.IsNotFound(err) {
			return mismatch(fmt.Sprintf("the package manifest %q not to be found", pkg), "a read that ends in the error: %v", err)
		}
		return nil
	}
}

func (s *scene) packageIcon(pkg, wanted string) world.Probe {
	return func(ctx context.Context) error {
		request, err := s.packageRequest(s.NamespaceName(""))
		if err != nil {
			return err
		}
		var mediaType string
		icon, err := request.Name(s.packageName(pkg)).SubResource("icon").Do(ctx).ContentType(&mediaType).Raw()
		if err == nil && (string(icon) != wanted || mediaType != iconMediaType) {
			return mismatch(fmt.Sprintf("the icon %q as %s", wanted, iconMediaType), "%.100q as %s", icon, mediaType)
		}
		return err
	}
}
