// Package wait has the one way in which the controller sleeps.
package wait

import (
	"context"
	"time"
)

// For returns after d, or as soon as ctx ends, with its cause.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
