package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/internal/world"
)

const takesOver = "the target takes over"

var handOverSentences = topic{"Hand-over", []sentence{
	{takesOver + "[ (a cluster restored from a backup)]", takesOver,
		"From the target of `--upgrade-from`, or else from itself. A restored object has no UID, status or owner reference of old. " +
			"Needs `@hand-over`. Needs `@exclusive`.", (*scene).takeOver},
	{"a client keeps calling the validating webhook of {name}", `a client keeps calling the validating webhook of "lantern"`,
		"Twenty times a second, until the scenario ends.", (*scene).keepCalling},
	{"the webhook has answered each of the client's calls", "the webhook has answered each of the client's calls", "", (*scene).allAnswered},
}}

func lintHandOver(s scenario.Scenario, step scenario.Step) error {
	isTakeOver := func(step scenario.Step) bool { return strings.HasPrefix(step.Text, takesOver) }
	switch tagged := s.Has(scenario.HandOver); {
	case isTakeOver(step) && !tagged:
		return errors.New("a scenario in which the target takes over needs the tag " + scenario.HandOver)
	case tagged && step.Line == s.Steps[0].Line && !slices.ContainsFunc(s.Steps, isTakeOver):
		return fmt.Errorf("a scenario with the tag %s needs the step %q", scenario.HandOver, takesOver)
	}
	return nil
}

func (s *scene) takeOver(ctx context.Context, restored string) error {
	if _, err := s.host(); err != nil || s.TakeOver == nil {
		return skipWithoutHost
	}
	var meanwhile func() error
	if restored != "" {
		meanwhile = func() error { return s.RestoreFromBackup(ctx) }
	}
	return s.TakeOver(ctx, meanwhile)
}

// caller is a client that keeps calling a webhook.
type caller struct {
	calls   atomic.Int64
	failure atomic.Pointer[error]
}

func (s *scene) keepCalling(ctx context.Context, pkg string) error {
	const interval = 50 * time.Millisecond
	call := s.intercepts("validating", pkg, "intercepts", "")
	if err := s.Poll(ctx, call); err != nil {
		return err
	}
	calling, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.Defer(func(context.Context) error { stop(); return nil })
	c := &caller{}
	s.caller = c
	go wait.UntilWithContext(calling, func(ctx context.Context) {
		if err := call(ctx); err != nil {
			c.failure.CompareAndSwap(nil, &err)
		}
		c.calls.Add(1)
	}, interval)
	return nil
}

func (s *scene) allAnswered() world.Probe {
	const wanted = "an answer to each call"
	if s.caller == nil {
		return func(context.Context) error { return irreparable(wanted, "no step has started a client") }
	}
	before := s.caller.calls.Load()
	return func(context.Context) error {
		if failure := s.caller.failure.Load(); failure != nil {
			return irreparable(wanted, "%v", *failure)
		}
		if s.caller.calls.Load() == before {
			return mismatch(wanted, "the latest is still unanswered")
		}
		return nil
	}
}
