package fault

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// heldEvents is how many events a delayed watch keeps before the API server has to wait.
const heldEvents = 1024

var (
	errCut     = errors.New("the watch was cut")
	errExpired = errors.New("the watch expired")
)

// watchStream relays the events of one watch, always in their order.
type watchStream struct {
	proxy  *Proxy
	call   call
	format encoding
	end    context.CancelCauseFunc
}

// event is one frame on its way to the target.
type event struct {
	frame   []byte
	arrived time.Time
	delays  []*Fault
}

// CutWatches breaks every open watch off, losing the events that are being delayed, and returns
// how many there were. A client resumes from the last event that it saw.
func (p *Proxy) CutWatches() int { return p.endWatches(errCut) }

// ExpireWatches is CutWatches with a last event that says 410 Gone, so that a client must list anew.
func (p *Proxy) ExpireWatches() int { return p.endWatches(errExpired) }

func (p *Proxy) endWatches(how error) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for stream := range p.watches {
		stream.end(how)
	}
	return len(p.watches)
}

// relay returns the body that the target gets in place of the response's.
func (p *Proxy) relay(c call, response *http.Response) io.ReadCloser {
	ctx, end := context.WithCancelCause(response.Request.Context())
	stream := &watchStream{proxy: p, call: c, format: encodingOf(response.Header.Get("Content-Type")), end: end}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[stream] = true
	p.watched.Store(true)

	upstream := response.Body
	events := make(chan event, heldEvents)
	body, target := io.Pipe()
	go stream.receive(ctx, upstream, events)
	go func() {
		target.CloseWithError(stream.deliver(ctx, events, target))
		end(nil)
		upstream.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, stream)
	}()
	return body
}

func (s *watchStream) receive(ctx context.Context, upstream io.Reader, events chan<- event) {
	defer close(events)
	frames := bufio.NewReader(upstream)
	for {
		frame, err := s.format.readFrame(frames)
		if err != nil {
			return
		}
		next := event{frame: frame, arrived: time.Now()}
		if err := s.upset(&next); err != nil {
			s.end(err)
			return
		}
		select {
		case events <- next:
		case <-ctx.Done():
			return
		}
	}
}

// upset applies the faults now in force to an event. A dropped one is left without a frame.
func (s *watchStream) upset(e *event) error {
	faults := s.proxy.faultsOn(s.call)
	if len(faults) == 0 {
		return nil
	}
	opened, err := s.format.openFrame(e.frame)
	if err != nil || opened.Type == string(watch.Bookmark) || opened.Type == string(watch.Error) {
		return err
	}
	object, err := s.format.decode(opened.Object.Raw)
	if err != nil {
		return err
	}
	for _, f := range faults {
		if f.rule.Action == Fail || f.rule.Action == LoseReply || !f.strikes(subjectOf(s.call.what(), object)) {
			continue
		}
		switch f.rule.Action {
		case Drop:
			e.frame = nil
			return nil
		case Delay:
			e.delays = append(e.delays, f)
		case Rewrite:
			f.rule.edit(object)
			if e.frame, err = s.frameOf(opened.Type, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *watchStream) frameOf(eventType string, object map[string]any) ([]byte, error) {
	raw, err := s.format.encode(object)
	if err != nil {
		return nil, err
	}
	return s.format.makeFrame(metav1.WatchEvent{Type: eventType, Object: runtime.RawExtension{Raw: raw}})
}

// deliver writes events as they fall due. An error breaks the response off; nil ends it in good order.
func (s *watchStream) deliver(ctx context.Context, events <-chan event, target io.Writer) error {
	for {
		var next event
		open := true
		select {
		case next, open = <-events:
		case <-ctx.Done():
		}
		for _, f := range next.delays {
			f.hold(ctx, next.arrived)
		}
		switch cause := context.Cause(ctx); {
		case errors.Is(cause, errExpired):
			return s.sayExpired(target)
		case cause != nil || !open:
			return cause
		case next.frame != nil:
			if _, err := target.Write(next.frame); err != nil {
				return err
			}
		}
	}
}

func (s *watchStream) sayExpired(target io.Writer) error {
	status := apierrors.NewResourceExpired("too old resource version: a fault injected by olmconform").Status()
	status.TypeMeta = statusType
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return err
	}
	frame, err := s.frameOf(string(watch.Error), object)
	if err != nil {
		return err
	}
	_, err = target.Write(frame)
	return err
}
