//go:build systems

package golden

import "testing"

// TestSystems runs the cases that need real servers, programs or other distributions.
func TestSystems(t *testing.T) {
	eachCase(t, "systems/", "*/*.txtar", func(t *testing.T, sandbox, path string) {
		t.Parallel()
		compareCase(t, sandbox, path, false)
	})
}
