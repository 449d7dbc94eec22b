//go:build bridge

package golden

import (
	"testing"
)

// TestBridge runs the cases that need servers, libraries and other releases of ansible-core. tools/bridge installs those.
func TestBridge(t *testing.T) {
	eachCase(t, "bridge/", "*.txtar", func(t *testing.T, sandbox, path string) { compareCase(t, sandbox, path, true) })
}
