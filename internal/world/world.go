// Package world is one scenario's corner of a cluster: its unique names, its writes, its waits and
// its clean-up. It knows nothing of Gherkin.
package world

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/world/law"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// Namespaces that scenarios may name without making them.
const (
	// Home is where a step acts when it names no namespace.
	Home = "home"
	// Global stands for the target's global catalog namespace.
	Global = "global"
	// System is Kubernetes' own namespace, which scenarios only read.
	System = "kube-system"
)

var runIDShape = regexp.MustCompile(`^oc[a-z2-7]{6}$`)

// NewRunID returns an id that fits in any name or label. Every token of the run starts with it.
func NewRunID() string {
	return "oc" + strings.ToLower(rand.Text()[:6])
}

// IsRunID reports whether NewRunID could have returned the text.
func IsRunID(text string) bool {
	return runIDShape.MatchString(text)
}

// Run is what all scenarios of a run share.
type Run struct {
	Bed       *testbed.Bed
	Client    client.Client
	ID        string
	TimeScale float64
	Pulse     *Pulse

	observer *observe.Observer
	echo     *echo
	once     sync.Map
}

// Connect opens the watches that serve the run until ctx ends.
func Connect(ctx context.Context, bed *testbed.Bed, id string, timeScale float64) (*Run, error) {
	c, err := client.New(bed.Cluster.RESTConfig(), client.Options{Scheme: observe.Scheme})
	if err != nil {
		return nil, err
	}
	observer, err := observe.Start(ctx, bed.Cluster.RESTConfig())
	if err != nil {
		return nil, err
	}
	pulse := startPulse(ctx, func(ctx context.Context) error {
		return client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Name: System}, &corev1.Namespace{})) // A read reaches etcd too.
	})
	run := &Run{Bed: bed, Client: c, ID: id, TimeScale: timeScale, Pulse: pulse, observer: observer}
	run.echo = &echo{run: run, life: ctx}
	return run, nil
}

// Once does something for the whole run the first time that any scenario asks for it. Success and a
// Skip are kept. After any other error, the next to ask tries again.
func (r *Run) Once(key string, do func() error) error {
	type task struct {
		sync.Mutex
		done bool
		err  error
	}
	stored, _ := r.once.LoadOrStore(key, &task{})
	t := stored.(*task)
	t.Lock()
	defer t.Unlock()
	if !t.done {
		t.err = do()
		_, skipped := errors.AsType[Skip](t.err)
		t.done = t.err == nil || skipped
	}
	return t.err
}

// World belongs to one run of one scenario.
type World struct {
	*Run
	// Client is the run's, and tells the journal of each write.
	Client client.Client
	// Token is part of every name that must be unique in the cluster.
	Token   string
	Journal *observe.Journal
	Started time.Time
	// Terms govern the current step's wait, and Took is what it measured.
	Terms Terms
	Took  Measurement
	// PassedOver says why the current step, which need not be possible, was not.
	PassedOver error
	// Offered returns what the scenario has published. It may be nil.
	Offered func() law.Offered
	// InstallTwin installs afresh what the scenario has upgraded or reconfigured. It returns nil if there is no such thing.
	InstallTwin func(context.Context) (*law.Twin, error)
	// Breaches has what steps have found, and judgedAt when each law was last judged to the end.
	Breaches []law.Breach
	judgedAt map[string]time.Time
	// Warnings go into the report without failing the scenario.
	Warnings []string
	// TakeOver is nil unless the scenario is part of a hand-over. It waits for the others that are, stops the
	// target that did their set-up, calls meanwhile, and returns once the target under test is ready.
	TakeOver func(ctx context.Context, meanwhile func() error) error

	cause        time.Time
	namespaces   map[string]bool
	rests        []law.Rest
	faults       []func() error
	cleanups     []func(context.Context) error
	closeJournal func()
}

var worlds atomic.Int64

// NewWorld starts a scenario. It touches the cluster only once a step does.
func (r *Run) NewWorld() *World {
	// Tokens have one length, so that none is part of another.
	token := fmt.Sprintf("%s%04s", r.ID, strconv.FormatInt(worlds.Add(1), 36))
	journal, closeJournal := r.observer.Open(token)
	now := time.Now()
	return &World{Run: r, Client: recorder{r.Client, journal}, Token: token, Journal: journal, Started: now, cause: now,
		namespaces: map[string]bool{}, judgedAt: map[string]time.Time{}, closeJournal: closeJournal}
}

// Unique turns a name from a scenario into one that no other scenario has.
func (w *World) Unique(name string) string {
	return name + "-" + w.Token
}

// Plain undoes Unique wherever it shows in the text, so that generated names read as a scenario
// would write them: "lantern.home" for the Operator of package lantern in namespace home.
func (w *World) Plain(text string) string {
	return strings.ReplaceAll(text, "-"+w.Token, "")
}

// NamespaceName is the real name of the namespace that a scenario calls alias, made or not.
func (w *World) NamespaceName(alias string) string {
	switch alias {
	case "":
		return w.Unique(Home)
	case Global:
		return w.Bed.Target.GlobalCatalogNamespace
	case System:
		return System
	}
	return w.Unique(alias)
}

// View is the journal as it stands.
func (w *World) View() observe.View {
	view, _ := w.Journal.View()
	return view
}

// MarkCause notes the moment from which later steps measure promptness and change.
func (w *World) MarkCause() {
	w.cause = time.Now()
}

// Cause is the moment of the last MarkCause.
func (w *World) Cause() time.Time {
	return w.cause
}

// Skip is the error of a step that cannot be judged here. It says why.
type Skip string

func (s Skip) Error() string { return string(s) }
