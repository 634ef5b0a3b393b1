package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/olmconform/olmconform/internal/world"
)

var packageSentences = topic{"Package manifests", []sentence{
	{"the package manifests in[ (all namespaces)][ {name}][ labelled {name}] are:",
		"the package manifests in \"home\" labelled \"catalog=main\" are:\n" +
			"| package | default channel | channels            |\n| lantern | stable          | stable: 1.1.0 1.0.0 |",
		"All of the scenario's packages there, in any order. A channel lists its head first. Other columns: `catalog`, " +
			"`catalog namespace`, `catalog display name`, `deprecated`; and of the default channel's head `install modes`, " +
			"`provides`, `keywords` and `icon`.", (*scene).packageManifests},
	{"the package manifest {name} has:", "the package manifest \"lantern\" has:\n| default channel | stable |",
		"Reads it by name. The rows are the columns above, and `printed as`: the cells that kubectl shows, less the age.",
		(*scene).packageManifest},
	{"the package manifest {name} is not found", `the package manifest "lantern" is not found`,
		"While the API itself answers.", (*scene).packageNotFound},
	{"the icon of the package {name} is[ (a stand-in)][ {name}]", `the icon of the package "lantern" is "flame"`,
		"With its media type. A stand-in is any image.", (*scene).packageIcon},
}}

const iconMediaType = "image/png"

// packageManifest has the fields that scenarios read. Upstream publishes no module with its type.
type packageManifest struct {
	Status struct {
		PackageName              string      `json:"packageName"`
		CatalogSource            string      `json:"catalogSource"`
		CatalogSourceNamespace   string      `json:"catalogSourceNamespace"`
		CatalogSourceDisplayName string      `json:"catalogSourceDisplayName"`
		DefaultChannel           string      `json:"defaultChannel"`
		Deprecation              deprecation `json:"deprecation"`
		Channels                 []struct {
			Name           string          `json:"name"`
			CurrentCSV     string          `json:"currentCSV"`
			CurrentCSVDesc headDescription `json:"currentCSVDesc"`
			Deprecation    deprecation     `json:"deprecation"`
			Entries        []struct {
				Name        string      `json:"name"`
				Version     string      `json:"version"`
				Deprecation deprecation `json:"deprecation"`
			} `json:"entries"`
		} `json:"channels"`
	} `json:"status"`
}

type deprecation struct {
	Message string `json:"message"`
}

type headDescription struct {
	Version      string                             `json:"version"`
	Keywords     []string                           `json:"keywords"`
	Icon         []v1alpha1.Icon                    `json:"icon"`
	InstallModes []v1alpha1.InstallMode             `json:"installModes"`
	CRDs         v1alpha1.CustomResourceDefinitions `json:"customresourcedefinitions"`
}

func (h headDescription) columns() settings {
	var modes, kinds, icons []string
	for _, mode := range h.InstallModes {
		if mode.Supported {
			modes = append(modes, string(mode.Type))
		}
	}
	for _, owned := range h.CRDs.Owned {
		kinds = append(kinds, owned.Kind)
	}
	for _, icon := range h.Icon {
		icons = append(icons, icon.Data)
	}
	return settings{
		"install modes": sortedList(modes), "provides": sortedList(kinds), "keywords": sortedList(h.Keywords), "icon": sortedList(icons),
	}
}

func sortedList(entries []string) string {
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(entries)), ", "), none)
}

var packageColumns = []string{
	"package", "catalog", "catalog namespace", "catalog display name", "default channel", "channels", "deprecated",
	"install modes", "provides", "keywords", "icon",
}

func (m packageManifest) columns() settings {
	var channels, deprecated []string
	note := func(part string, d deprecation) {
		if d.Message != "" {
			deprecated = append(deprecated, part)
		}
	}
	note("package", m.Status.Deprecation)
	columns := settings{}
	for _, channel := range m.Status.Channels {
		if channel.Name == m.Status.DefaultChannel {
			columns = channel.CurrentCSVDesc.columns()
		}
		note(channel.Name, channel.Deprecation)
		var head, others []string
		for _, entry := range channel.Entries {
			note(entry.Version, entry.Deprecation)
			if entry.Name == channel.CurrentCSV {
				head = append(head, channel.CurrentCSVDesc.Version)
			} else {
				others = append(others, entry.Version)
			}
		}
		slices.Sort(others)
		channels = append(channels, channel.Name+": "+strings.Join(append(head, others...), " "))
	}
	maps.Copy(columns, settings{
		"package": m.Status.PackageName, "catalog": m.Status.CatalogSource, "catalog namespace": m.Status.CatalogSourceNamespace,
		"catalog display name": m.Status.CatalogSourceDisplayName,
		"default channel":      m.Status.DefaultChannel, "channels": sortedList(channels), "deprecated": sortedList(deprecated),
	})
	return columns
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
	return wanted[0].only(packageColumns...)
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

// packageFacts is what one package manifest must have.
type packageFacts struct{ settings }

const printedAs = "printed as"

func (f *packageFacts) UnmarshalTable(table [][]string) error {
	return f.read(table, func(s settings) error { return s.only(append(slices.Clone(packageColumns), printedAs)...) })
}

func (s *scene) getPackage(ctx context.Context, pkg, accept string, into any) error {
	request, err := s.packageRequest(s.NamespaceName(""))
	if err != nil {
		return err
	}
	body, err := request.Name(s.packageName(pkg)).SetHeader("Accept", accept).DoRaw(ctx)
	if err != nil {
		return fmt.Errorf("reading the package manifest %q: %w", pkg, err)
	}
	return json.Unmarshal(body, into)
}

func (s *scene) packageManifest(pkg string, wanted packageFacts) world.Probe {
	return func(ctx context.Context) error {
		var manifest packageManifest
		if err := s.getPackage(ctx, pkg, "application/json", &manifest); err != nil {
			return err
		}
		actual := manifest.columns()
		if wanted.settings[printedAs] != "" {
			var table metav1.Table
			if err := s.getPackage(ctx, pkg, "application/json;as=Table;v=v1;g=meta.k8s.io", &table); err != nil {
				return err
			}
			actual[printedAs] = printed(table)
		}
		for _, name := range slices.Sorted(maps.Keys(wanted.settings)) {
			if seen := s.Plain(actual[name]); seen != wanted.settings[name] {
				return mismatch(fmt.Sprintf("the package manifest %q to have %v", pkg, wanted.settings), "%s: %s", name, seen)
			}
		}
		return nil
	}
}

func printed(table metav1.Table) string {
	var cells []string
	for _, row := range table.Rows {
		for i, cell := range row.Cells {
			if i < len(table.ColumnDefinitions) && table.ColumnDefinitions[i].Name != "Age" {
				cells = append(cells, fmt.Sprint(cell))
			}
		}
	}
	return strings.Join(cells, ", ")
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

func (s *scene) packageIcon(pkg, standIn, wanted string) world.Probe {
	return func(ctx context.Context) error {
		request, err := s.packageRequest(s.NamespaceName(""))
		if err != nil {
			return err
		}
		var mediaType string
		icon, err := request.Name(s.packageName(pkg)).SubResource("icon").Do(ctx).ContentType(&mediaType).Raw()
		switch {
		case err != nil:
		case standIn != "" && (len(icon) == 0 || !strings.HasPrefix(mediaType, "image/")):
			return mismatch("an image", "%.100q as %s", icon, mediaType)
		case standIn == "" && (string(icon) != wanted || mediaType != iconMediaType):
			return mismatch(fmt.Sprintf("the icon %q as %s", wanted, iconMediaType), "%.100q as %s", icon, mediaType)
		}
		return err
	}
}
