package testbed

import (
	"context"
	"errors"
)

func (b *Bed) startSandbox(context.Context, Options) error {
	return errors.New("the sandbox is not built yet")
}
