package transport

import "context"

type withholdKey struct{}

// Withhold returns a context for a Call or a Shell that is not to begin once stop has ended. While it waits for a login
// or its turn, it then returns stop's error, and the host has not heard of it. One that has been sent is seen to its end.
func Withhold(ctx, stop context.Context) context.Context {
	return context.WithValue(ctx, withholdKey{}, stop)
}

// withheld returns an error if the work of ctx must not begin.
func withheld(ctx context.Context) error {
	if stop, ok := ctx.Value(withholdKey{}).(context.Context); ok {
		return stop.Err()
	}
	return nil
}

// untilWithheld returns the context for a wait that comes before the work begins.
func untilWithheld(ctx context.Context) (_ context.Context, release func()) {
	stop, ok := ctx.Value(withholdKey{}).(context.Context)
	if !ok {
		return ctx, func() {}
	}
	waiting, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(stop, func() { cancel(stop.Err()) })
	return waiting, func() { forget(); cancel(nil) }
}
