package gate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"playc/builtins/gate"
)

func TestAShutGateStartsNothing(t *testing.T) {
	mark, open := filepath.Join(t.TempDir(), "mark"), t.Context()
	derived := context.WithoutCancel(gate.Shut(open))
	if err := gate.Command(derived, "touch", mark).Run(); !errors.Is(err, gate.ErrShut) {
		t.Errorf("behind the shut gate: %v", err)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the program ran")
	}
	if err := errors.Join(gate.Command(open, "touch", mark).Run(), os.Remove(mark)); err != nil {
		t.Errorf("another run's gate is shut too: %v", err)
	}
}
