package packageserver

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// noIcon stands in for a package's missing icon.
const noIcon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="#d1d1d1"/></svg>`

func list(w http.ResponseWriter, r *http.Request, found []manifest) {
	replyOrTable(w, r, manifestList{TypeMeta: metav1.TypeMeta{APIVersion: groupVersion.String(), Kind: kind + "List"}, Items: found}, found)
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
