//go:build linux

package cli

import (
	"sync"
	"testing"

	"github.com/spf13/cobra"

	"playc/builtins/gate"
	"playc/ir/nss"
)

// The gate shuts for the whole process, so a repeated test goes by the first answer.
var getentKnewRoot = sync.OnceValue(func() bool { return nss.ByID("passwd", 0) != nil })

func TestAShutGateStartsNoGetent(t *testing.T) {
	if !getentKnewRoot() {
		t.Fatal("getent does not know root")
	}
	var cmd cobra.Command
	cmd.SetContext(t.Context())
	if ShutGate(&cmd); !gate.IsShut(cmd.Context()) || nss.ByID("passwd", 0) != nil {
		t.Error("a program can still be started")
	}
	if nss.UserWithID(0) == nil {
		t.Error("the system's files are no longer read")
	}
}
