package kube

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
)

type warningKey struct{}

// OnWarning returns a context whose requests pass the API server's warnings to handle.
func OnWarning(ctx context.Context, handle func(text string)) context.Context {
	return context.WithValue(ctx, warningKey{}, handle)
}

// WarningHandler logs the API server's warnings, unless OnWarning asked for them.
type WarningHandler struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (WarningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if handle, ok := ctx.Value(warningKey{}).(func(string)); ok {
		handle(text)
		return
	}
	ctrl.LoggerFrom(ctx).Info("The API server warns", "warning", text)
}
