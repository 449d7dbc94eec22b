// Package gate is the one way to start a program on the controller, and so also to import Python there.
//
// The gate travels in a context, so two runs in one process each have their own. The commands that only
// look at a project shut it. Nothing that is derived from a shut context opens it again, and no setting bears on it.
// A test fails if controller code starts a program in any other way.
package gate

import (
	"context"
	"errors"
	"os/exec"
)

// ErrShut is the error of starting a program behind a shut gate.
var ErrShut = errors.New("it is not run without --allow-exec")

type key struct{}

// Shut returns a context in which no program starts.
func Shut(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// IsShut reports whether programs are kept from starting.
func IsShut(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// Command is exec.CommandContext. Behind a shut gate, starting the command fails with ErrShut.
// For a program that is to outlive ctx, pass context.WithoutCancel(ctx).
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	if IsShut(ctx) {
		cmd.Err = ErrShut
	}
	return cmd
}
