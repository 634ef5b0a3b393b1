// Package fault stands between a target and its cluster, and upsets their traffic on request. It
// understands the Kubernetes API, and knows nothing of any target.
package fault

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// Proxy is an http.Handler that passes requests on to an API server. It has no credentials of its
// own: each request carries its sender's token.
type Proxy struct {
	upstream  *url.URL
	transport *http.Transport
	watched   atomic.Bool

	mu       sync.Mutex
	faults   []*Fault
	listings []*Fault
	watches  map[*watchStream]bool
}

// NewProxy returns a proxy, with no faults yet, for the API server at upstream.
func NewProxy(upstream *url.URL, trust *tls.Config) *Proxy {
	return &Proxy{
		upstream: upstream,
		// On loopback, HTTP/1.1 with kept connections costs both ends less than HTTP/2.
		transport: &http.Transport{TLSClientConfig: trust, MaxIdleConnsPerHost: 256, DisableCompression: true},
		watches:   map[*watchStream]bool{},
	}
}

// Inject puts a valid rule in force, for open watches too.
func (p *Proxy) Inject(rule Rule) *Fault {
	return p.enlist(&p.faults, rule)
}

func (p *Proxy) enlist(list *[]*Fault, rule Rule) *Fault {
	f := &Fault{rule: rule, lifted: make(chan struct{}), met: map[string]bool{}}
	f.lift = sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other *Fault) bool { return other == f })
		close(f.lifted)
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, f)
	return f
}

// HasWatched reports whether the target has ever opened a watch.
func (p *Proxy) HasWatched() bool { return p.watched.Load() }

var (
	requestParser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	silence       = log.New(io.Discard, "", 0)
)

// call is a request as the API server understands it.
type call struct{ *request.RequestInfo }

func (c call) what() string {
	return c.Verb + " " + path.Join(c.Resource, c.Subresource)
}

// writes leaves out reviews, which are questions although they are posted.
func (c call) writes() bool {
	return slices.Contains(Writes, c.Verb) && c.APIGroup != "authorization.k8s.io" && c.APIGroup != "authentication.k8s.io"
}

// faultsOn returns the faults now in force for a call's verb and resource.
func (p *Proxy) faultsOn(c call) []*Fault {
	if !c.IsResourceRequest || !c.writes() && !slices.Contains(Reads, c.Verb) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var found []*Fault
	for _, f := range p.faults {
		if f.rule.covers(c.Verb, c.Resource, c.Subresource) {
			found = append(found, f)
		}
	}
	return found
}

// ServeHTTP implements http.Handler.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c := call{info}
	if faults := p.faultsOn(c); len(faults) > 0 {
		p.upset(w, r, c, faults)
	} else {
		p.forward(w, r, c)
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, c call) {
	(&httputil.ReverseProxy{
		Transport: p.transport,
		ErrorLog:  silence,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.upstream)
			r.Out.Header.Del("Accept-Encoding") // Replies have to be readable here.
		},
		ModifyResponse: func(response *http.Response) error {
			switch {
			case response.StatusCode != http.StatusOK:
			case c.Verb == "watch":
				response.Body = p.relay(c, response)
			case c.Verb == "get" || c.Verb == "list":
				return rewriteReply(c, p.faultsOn(c), response)
			}
			return nil
		},
	}).ServeHTTP(w, r)
}
