package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/authentication/user"
)

const (
	auditPolicyFile = "audit.yaml"
	auditLogFile    = "audit.log"

	// auditPolicy logs a request once, as it arrives, unless the sandbox itself sent it.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules:
- level: None
  users: [` + adminUser + `, "` + user.APIServerUser + `"]
- level: Metadata
`
)

var auditFlags = []string{
	"--audit-policy-file=" + auditPolicyFile,
	"--audit-log-path=" + auditLogFile,
	"--audit-log-maxsize=0", // A rotation would lose our place.
}

// Audit counts the requests of everyone but the sandbox and the users of its RESTConfig. It reads
// the API server's audit log, so nothing stands in their way.
type Audit struct {
	log string

	mu     sync.Mutex
	offset int64
	counts map[string]int
}

// newAudit prepares dir for an API server that runs there with auditFlags.
func newAudit(dir string) (*Audit, error) {
	audit := &Audit{log: filepath.Join(dir, auditLogFile), counts: map[string]int{}}
	return audit, os.WriteFile(filepath.Join(dir, auditPolicyFile), []byte(auditPolicy), 0o600)
}

// Requests returns the totals so far by verb and resource, such as "update leases" or "patch pods/status".
func (a *Audit) Requests() (map[string]int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.catchUp(); err != nil {
		return nil, fmt.Errorf("reading the API server's audit log: %w", err)
	}
	return maps.Clone(a.counts), nil
}

func (a *Audit) catchUp() error {
	log, err := os.Open(a.log)
	if err != nil {
		return err
	}
	defer log.Close()
	start, err := log.Seek(a.offset, io.SeekStart)
	if err != nil {
		return err
	}
	for events := json.NewDecoder(log); ; {
		var event auditv1.Event
		switch err := events.Decode(&event); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // Half an event is read again next time.
			return nil
		case err != nil:
			return err
		}
		a.offset = start + events.InputOffset()
		a.counts[event.Verb+" "+subjectOf(event)]++
	}
}

func subjectOf(event auditv1.Event) string {
	if object := event.ObjectRef; object != nil {
		return path.Join(object.Resource, object.Subresource)
	}
	location, _, _ := strings.Cut(event.RequestURI, "?")
	return location
}
