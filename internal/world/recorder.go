package world

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world/observe"
)

// recorder tells the journal of each write, so that the laws can tell a scenario's doing from the target's.
type recorder struct {
	client.Client
	journal *observe.Journal
}

func (r recorder) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	dryRun := (&client.CreateOptions{}).ApplyOptions(options).DryRun
	return r.record(observe.Created, object, dryRun, func() error { return r.Client.Create(ctx, object, options...) })
}

func (r recorder) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	dryRun := (&client.UpdateOptions{}).ApplyOptions(options).DryRun
	return r.record(observe.Changed, object, dryRun, func() error { return r.Client.Update(ctx, object, options...) })
}

func (r recorder) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	dryRun := (&client.PatchOptions{}).ApplyOptions(options).DryRun
	return r.record(observe.Changed, object, dryRun, func() error { return r.Client.Patch(ctx, object, patch, options...) })
}

func (r recorder) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	applied := (&client.DeleteOptions{}).ApplyOptions(options)
	meant := object.DeepCopyObject().(client.Object)
	if applied.Preconditions != nil && applied.Preconditions.UID != nil {
		meant.SetUID(*applied.Preconditions.UID)
	}
	return r.record(observe.Deleted, meant, applied.DryRun, func() error { return r.Client.Delete(ctx, object, options...) })
}

func (r recorder) record(verb observe.Verb, object client.Object, dryRun []string, write func() error) error {
	kind, err := r.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	sent := time.Now()
	if err := write(); err != nil || len(dryRun) > 0 {
		return err
	}
	r.journal.NoteWrite(observe.Write{
		At: sent, Verb: verb, Kind: kind.GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
		UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	})
	return nil
}

// Record makes a write that does not go through Client. write leaves its result in the object.
func (w *World) Record(verb observe.Verb, object client.Object, write func() error) error {
	return recorder{w.Run.Client, w.Journal}.record(verb, object, nil, write)
}
