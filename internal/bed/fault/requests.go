package fault

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

// upset serves a request that some faults are about.
func (p *Proxy) upset(w http.ResponseWriter, r *http.Request, c call, faults []*Fault) {
	arrived := time.Now()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	format := encodingOf(r.Header.Get("Content-Type"))
	s := requestSubject(c, format, body)

	var lost *Fault
	for _, f := range faults {
		if !appliesToRequest(f.rule.Action, c, s) || !f.strikes(s) {
			continue
		}
		switch f.rule.Action {
		case Delay:
			f.hold(r.Context(), arrived)
		case Fail:
			answer(w, failure(c, f.rule.Status))
			return
		case LoseReply:
			lost = f
		case Rewrite:
			f.rule.edit(s.object)
			if body, err = format.encode(s.object); err != nil {
				http.Error(w, "rewriting the request: "+err.Error(), http.StatusBadGateway)
				return
			}
		case Drop:
			if strings.HasPrefix(c.Verb, "delete") {
				answer(w, metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess, Code: http.StatusOK})
				return
			}
			// A dry run gets just the reply that the write would have, and changes nothing.
			query := r.URL.Query()
			query.Set("dryRun", metav1.DryRunAll)
			r.URL.RawQuery = query.Encode()
		}
	}

	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if lost == nil {
		p.forward(w, r, c)
		return
	}
	if c.Verb != "watch" { // Opening a watch has no effect to wait for.
		p.forward(httptest.NewRecorder(), r, c)
	}
	if lost.rule.BeforeLoss != nil {
		lost.rule.BeforeLoss()
	}
	panic(http.ErrAbortHandler)
}

// appliesToRequest leaves out the actions that work on the reply instead.
func appliesToRequest(action Action, c call, s subject) bool {
	switch action {
	case Rewrite:
		return s.object != nil
	case Drop, Delay:
		return c.Verb != "watch"
	}
	return true
}

func requestSubject(c call, format encoding, body []byte) subject {
	s := subject{what: c.what(), namespace: c.Namespace, name: c.Name, written: body}
	if slices.Contains([]string{"create", "update", "patch"}, c.Verb) {
		// A JSON Patch is a list, not an object. It can be failed or dropped, but not looked into.
		s.object, _ = format.decode(body)
		s.name = cmp.Or(s.name, subjectOf("", s.object).name)
	}
	return s
}

func failure(c call, code int) metav1.Status {
	resource := schema.GroupResource{Group: c.APIGroup, Resource: c.Resource}
	status := apierrors.NewGenericServerResponse(code, c.Verb, resource, c.Name, "", 0, false).Status()
	status.TypeMeta = statusType
	status.Message += ": a fault injected by olmconform"
	return status
}

// answer replies in JSON, which clients that prefer protobuf accept too.
func answer(w http.ResponseWriter, status metav1.Status) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // The client may have gone.
}

// rewriteReply edits the object of a get, or the items of a list.
func rewriteReply(c call, faults []*Fault, response *http.Response) error {
	faults = slices.DeleteFunc(faults, func(f *Fault) bool { return f.rule.Action != Rewrite })
	if len(faults) == 0 {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	format := encodingOf(response.Header.Get("Content-Type"))
	reply, err := format.decode(body)
	if err != nil {
		return err
	}
	objects := []any{reply}
	if c.Verb == "list" {
		objects, _ = reply["items"].([]any)
	}
	for _, object := range objects {
		object, _ := object.(map[string]any)
		for _, f := range faults {
			if f.strikes(subjectOf(c.what(), object)) {
				f.rule.edit(object)
			}
		}
	}
	if body, err = format.encode(reply); err != nil {
		return err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return nil
}
