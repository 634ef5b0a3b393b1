package steps

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/olmconform/olmconform/internal/bed/fault"
	"github.com/olmconform/olmconform/internal/bed/testbed"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

var faultSentences = topic{"Faults", []sentence{
	{"the target sees {name} {number} second/seconds late", `the target sees "subscriptions" 2 seconds late`,
		"Delays the watch events of that resource, and those behind them. " + needsExclusive, (*scene).lag},
	{"the target's watch of {name} stalls", `the target's watch of "deployments" stalls`,
		"Holds its events back. " + needsExclusive, (*scene).stall},
	{"the target's watches (are cut|expire)", `the target's watches expire`,
		"All of them; to expire is to get 410 Gone. Events held back are lost, and the fault ends. " + needsExclusive,
		(*scene).endWatches},
	{"each (write|read) by the target[ (first)] (meets 409|meets 429|meets 500|meets 503|loses its reply)",
		`each write by the target first meets 409`,
		"With `first`, once for each verb and object. A write whose reply is lost has been made. Watches are spared.", (*scene).upsetRequests},
	{"the catalog breaks off its listings", `the catalog breaks off its listings`,
		"It hangs up on the target in the middle of each reply that has several parts.", (*scene).breakListings},
	{"the target is (killed|started again)", `the target is killed`, "With SIGKILL. " + needsExclusive, (*scene).killOrStart},
	{"the fault has struck", `the fault has struck`, "Shows that the latest fault met some traffic.", (*scene).faultHasStruck},
	{"the fault ends", `the fault ends`, "Otherwise it lasts as long as the scenario.", (*scene).endFault},
}}

const skipWithoutHost = world.Skip("faults and hand-overs need a target that runs as host processes beside the sandbox")

// Unjudgeable returns a world.Skip if the scenario has a step that this test bed cannot carry out,
// which saves its set-up. Against no implementation the set-up runs, since it must be seen to fail.
func Unjudgeable(s scenario.Scenario, bed *testbed.Bed) error {
	if bed.Host != nil || bed.Target.IsNone() {
		return nil
	}
	if s.Has(scenario.HandOver) {
		return skipWithoutHost
	}
	for _, step := range s.Steps {
		for _, d := range matchingDefinitions(step.Text) {
			if slices.ContainsFunc(faultSentences.sentences, func(f sentence) bool { return f.template == d.template }) {
				return skipWithoutHost
			}
		}
	}
	return nil
}

// host is the target's processes and proxy, or a reason to skip the scenario.
func (s *scene) host() (*testbed.Host, error) {
	if s.Bed.Host == nil {
		return nil, skipWithoutHost
	}
	return s.Bed.Host, nil
}

// begin starts a fault that lasts, at most, as long as the scenario.
func (s *scene) begin(start func(*fault.Proxy) *fault.Fault) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	started := start(host.Faults)
	s.fault = started
	s.DeferFault(func() error {
		started.Lift()
		return nil
	})
	return nil
}

// inject applies a rule to this scenario's objects.
func (s *scene) inject(rule fault.Rule) error {
	if err := rule.Validate(); err != nil {
		return err
	}
	rule.Scope = s.Token
	return s.begin(func(proxy *fault.Proxy) *fault.Fault { return proxy.Inject(rule) })
}

func (s *scene) lag(_ context.Context, resource string, seconds int) error {
	return s.inject(fault.Rule{
		Verbs: []string{"watch"}, Resources: []string{strings.ToLower(resource)},
		Action: fault.Delay, Delay: time.Duration(seconds) * time.Second,
	})
}

func (s *scene) stall(ctx context.Context, resource string) error {
	const day = 24 * 60 * 60
	return s.lag(ctx, resource, day)
}

func (s *scene) endWatches(_ context.Context, how string) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	end := host.Faults.CutWatches
	if how == "expire" {
		end = host.Faults.ExpireWatches
	}
	if end() == 0 {
		return errors.New("the target has no watch open")
	}
	if s.fault != nil {
		s.fault.Lift()
	}
	return nil
}

func (s *scene) upsetRequests(_ context.Context, request, first, mishap string) error {
	rule := fault.Rule{Verbs: fault.Writes, Action: fault.LoseReply, Once: first != ""}
	if request == "read" {
		rule.Verbs = []string{"get", "list"}
	}
	if status, err := strconv.Atoi(strings.TrimPrefix(mishap, "meets ")); err == nil {
		rule.Action, rule.Status = fault.Fail, status
	}
	return s.inject(rule)
}

func (s *scene) breakListings(context.Context) error {
	return s.begin(func(proxy *fault.Proxy) *fault.Fault { return proxy.BreakListings(s.Token) })
}

func (s *scene) killOrStart(_ context.Context, what string) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	if what != "killed" {
		return host.Start()
	}
	// However this scenario ends, the next one needs a target.
	s.DeferFault(host.Start)
	host.Kill()
	return nil
}

var errNoFault = errors.New("no step has begun a fault")

func (s *scene) faultHasStruck() world.Probe {
	return func(context.Context) error {
		switch {
		case s.fault == nil:
			return errNoFault
		case s.fault.Hits() == 0:
			return mismatch("traffic that the fault applies to", "none")
		}
		return nil
	}
}

func (s *scene) endFault(context.Context) error {
	if s.fault == nil {
		return errNoFault
	}
	s.fault.Lift()
	return nil
}
