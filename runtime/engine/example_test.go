package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"playc/ir/value"
	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/files"
	"playc/runtime/inventory"
)

// results prints a line for each result. Package output has Ansible's own formats.
type results struct{}

func (results) Flush() error { return nil }

func (results) Consume(e *event.Event) {
	if e.Kind == event.Result {
		fmt.Printf("%s: %s: %s\n", e.Host, e.Task.Name, value.Text(e.Outcome.Data.At("msg")))
	}
}

const site = `
- hosts: all
  gather_facts: false
  tasks:
    - name: Greet
      debug:
        msg: "{{ greeting }} from {{ inventory_hostname }}"
`

// A program that runs modules on hosts also calls transport.RunAgentIfAsked first in main.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "site.yml")
	if err := os.WriteFile(path, []byte(site), 0o644); err != nil {
		log.Fatal(err)
	}

	// With no configuration and no vault passwords, the defaults apply.
	ctx, loader := context.Background(), files.New(nil, nil, nil)
	hosts, err := inventory.Load(ctx, []string{"web1,web2"}, inventory.Options{Files: loader})
	if err != nil {
		log.Fatal(err)
	}
	run := engine.New(engine.Options{
		Files: loader, Inventory: hosts, Events: results{},
		ExtraVars: value.NewDict(1).Set("greeting", value.String("Hello")),
	})
	defer run.Close()

	program, err := run.Compile(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	code, err := run.Run(ctx, program)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit code", code)
	// Output:
	// web1: Greet: Hello from web1
	// web2: Greet: Hello from web2
	// exit code 0
}
