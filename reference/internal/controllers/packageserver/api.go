package packageserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmconform/olmconform/reference/internal/catalogcache"
	"github.com/olmconform/olmconform/reference/internal/lists"
)

const (
	kind = "PackageManifest"
	// describeTimeout is how long a request waits for channels' heads. What was read by then is kept for the next.
	describeTimeout = 20 * time.Second
)

var (
	groupVersion = schema.GroupVersion{Group: "packages.operators.coreos.com", Version: "v1"}
	resource     = groupVersion.WithResource("packagemanifests").GroupResource()
)

// packageAPI answers from the catalogs as they are at that moment, so it has nothing to refresh.
type packageAPI struct {
	visibleFrom func(ctx context.Context, namespace string) []catalogcache.Catalog
}

func (p packageAPI) routes() http.Handler {
	root := "GET /apis/" + groupVersion.String()
	namespaced := root + "/namespaces/{namespace}/" + resource.Resource
	mux := http.NewServeMux()
	serveOpenAPI(mux)
	mux.HandleFunc(root, discover)
	mux.HandleFunc(root+"/"+resource.Resource, p.finding(list))
	mux.HandleFunc(namespaced, p.finding(list))
	mux.HandleFunc(namespaced+"/{name}", p.finding(get))
	mux.HandleFunc(namespaced+"/{name}/icon", p.finding(icon))
	return mux
}

func discover(w http.ResponseWriter, _ *http.Request) {
	singular := strings.ToLower(kind)
	reply(w, http.StatusOK, metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: groupVersion.String(),
		APIResources: []metav1.APIResource{
			{Name: resource.Resource, SingularName: singular, Kind: kind, Namespaced: true, Verbs: []string{"get", "list"}},
			{Name: resource.Resource + "/icon", Kind: kind, Namespaced: true, Verbs: []string{"get"}},
		},
	})
}

// finding passes the manifests that a request selects to render: at least one, if it names one.
func (p packageAPI) finding(render func(http.ResponseWriter, *http.Request, []manifest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, err := p.find(r)
		if name := r.PathValue("name"); err == nil && name != "" && len(found) == 0 {
			err = apierrors.NewNotFound(resource, name)
		}
		if err != nil {
			status := err.Status()
			status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
			reply(w, int(status.Code), status)
			return
		}
		render(w, r, found)
	}
}

func (p packageAPI) find(r *http.Request) ([]manifest, *apierrors.StatusError) {
	namespace, query := r.PathValue("namespace"), r.URL.Query()
	if watch, _ := strconv.ParseBool(query.Get("watch")); watch {
		return nil, apierrors.NewMethodNotSupported(resource, "watch")
	}
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseAndTransformSelector(query.Get("fieldSelector"), runtime.DefaultMetaV1FieldSelectorConversion)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if name := r.PathValue("name"); name != "" {
		byField = fields.OneTermEqualSelector("metadata.name", name)
	}
	ctx, cancel := context.WithTimeout(r.Context(), describeTimeout)
	defer cancel()
	// Side by side, so that the catalogs that are slow cost their time once.
	catalogs := p.visibleFrom(ctx, namespace)
	byCatalog := make([][]manifest, len(catalogs))
	var reading sync.WaitGroup
	for i, catalog := range catalogs {
		if catalog.Content != nil {
			reading.Go(func() { byCatalog[i] = manifestsOf(ctx, catalog, namespace, byField) })
		}
	}
	reading.Wait()
	isSelected := func(m manifest) bool { return byLabel.Matches(labels.Set(m.Labels)) }
	return append([]manifest{}, lists.Filter(slices.Concat(byCatalog...), isSelected)...), nil
}

func manifestsOf(ctx context.Context, catalog catalogcache.Catalog, namespace string, byField fields.Selector) (found []manifest) {
	// A global catalog's packages appear as if they were in the namespace that asks.
	shownIn, content := cmp.Or(namespace, catalog.Source.Namespace), catalog.Content
	for _, name := range slices.Sorted(maps.Keys(content.Packages)) {
		if !byField.Matches(fields.Set{"metadata.name": name, "metadata.namespace": shownIn}) {
			continue
		}
		m := newManifest(catalog.Source, content.Packages[name], content.Bundles[name], func(channel string) *head {
			h, _ := catalogcache.Head[head](ctx, content, name, channel) // A registry that is away must not fail the list.
			return cmp.Or(h, &head{})
		})
		m.Namespace = shownIn
		found = append(found, m)
	}
	return found
}

// noIcon stands in for a package's missing icon.
const noIcon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="#d1d1d1"/></svg>`

func list(w http.ResponseWriter, r *http.Request, found []manifest) {
	listType := metav1.TypeMeta{APIVersion: groupVersion.String(), Kind: kind + "List"}
	replyOrTable(w, r, manifestList{TypeMeta: listType, Items: found}, found)
}

// get picks the first of several catalogs that hold the package.
func get(w http.ResponseWriter, r *http.Request, found []manifest) {
	replyOrTable(w, r, found[0], found[:1])
}

func icon(w http.ResponseWriter, _ *http.Request, found []manifest) {
	image, mediaType := []byte(noIcon), "image/svg+xml"
	if own := found[0].icon; own != nil && strings.HasPrefix(own.MediaType, "image/") {
		if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(own.Data), "")); err == nil {
			image, mediaType = decoded, own.MediaType
		}
	}
	w.Header().Set("Content-Type", mediaType)
	// An SVG from a catalog must not run scripts with the API server's origin.
	w.Header().Set("Content-Security-Policy", "sandbox")
	_, _ = w.Write(image)
}

// replyOrTable sends rows in place of body to a client that prints them, such as kubectl.
func replyOrTable(w http.ResponseWriter, r *http.Request, body any, rows []manifest) {
	if !strings.Contains(r.Header.Get("Accept"), "as=Table") {
		reply(w, http.StatusOK, body)
		return
	}
	table := metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"},
		ColumnDefinitions: []metav1.TableColumnDefinition{
			{Name: "Name", Type: "string", Format: "name"}, {Name: "Catalog", Type: "string"}, {Name: "Age", Type: "string"},
		},
	}
	for _, m := range rows {
		var object any = metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: table.APIVersion, Kind: "PartialObjectMetadata"},
			ObjectMeta: m.ObjectMeta,
		}
		if r.URL.Query().Get("includeObject") == string(metav1.IncludeObject) {
			object = m
		}
		raw, _ := json.Marshal(object) // Both types always marshal.
		table.Rows = append(table.Rows, metav1.TableRow{
			Cells:  []any{m.Name, m.Status.CatalogSourceDisplayName, metatable.ConvertToHumanReadableDateType(m.CreationTimestamp)},
			Object: runtime.RawExtension{Raw: raw},
		})
	}
	reply(w, http.StatusOK, table)
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // Only a client that has left makes this fail.
}
