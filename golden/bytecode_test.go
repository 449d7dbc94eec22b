package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/ir"
	"playc/ir/bytecode"
	"playc/runtime/config"
	"playc/runtime/engine"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/output"
)

// The decoded program runs on an engine that has parsed nothing, and after its source is gone.
func TestExampleRunsFromBytecode(t *testing.T) {
	p := exampleProject(t)
	cfg, err := config.Load(append(p.env, "ANSIBLE_DIFF_ALWAYS=1", "ANSIBLE_FORKS=1"), p.dir, nil)
	must(t, err)
	start := func() (*engine.Engine, *strings.Builder) {
		var transcript strings.Builder
		loader := files.New(cfg, nil, nil)
		hosts, err := inventory.Load(t.Context(), cfg.List("DEFAULT_HOST_LIST"), inventory.Options{Config: cfg, Files: loader})
		must(t, err)
		events, err := output.New(output.NewDisplay(&transcript, &transcript, output.Style{}), output.Options{Config: cfg})
		must(t, err)
		return engine.New(engine.Options{Config: cfg, Files: loader, Inventory: hosts, Events: events}), &transcript
	}
	run := func(e *engine.Engine, program *ir.Program) {
		defer e.Close()
		must(t, os.RemoveAll(filepath.Join(p.dir, "state")))
		if code, err := e.Run(t.Context(), program); code != 0 || err != nil {
			t.Fatalf("exit code %d: %v", code, err)
		}
	}

	first, want := start()
	program, err := first.Compile(t.Context(), filepath.Join(p.dir, "site.yml"))
	must(t, err)
	encoded, err := bytecode.Encode(program)
	must(t, err)
	run(first, program)

	for _, source := range []string{"site.yml", "roles/web/tasks", "roles/web/handlers", "roles/web/defaults"} {
		must(t, os.RemoveAll(filepath.Join(p.dir, source)))
	}
	decoded, err := bytecode.Decode(encoded)
	must(t, err)
	second, got := start()
	run(second, decoded)

	contains(t, want.String(), "+worker_processes 8;", "RUNNING HANDLER [web : Reload nginx]")
	if got.String() != want.String() {
		t.Errorf("from bytecode:\n%s\nfrom source:\n%s", got, want)
	}
}
