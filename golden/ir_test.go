package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"playc/ir"
)

var update = flag.Bool("update", false, "rewrite the snapshots in ir/ and the opcode table in docs/ir.md")

// TestSnapshots runs the sections of each archive that are named by a playc command, and compares
// their content with what it prints. The other sections are files.
func TestSnapshots(t *testing.T) {
	paths, err := filepath.Glob("ir/*.txtar")
	must(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			p := newProject(t, "")
			p.env = append(p.env, "PLAYC_OPTIMIZE=1")
			for i, section := range archive.Files {
				line, isCommand := strings.CutPrefix(section.Name, "playc ")
				if !isCommand {
					p.write(section.Name, string(section.Data))
					continue
				}
				out, err := p.command("/bin/sh", "-c", "playc "+line).CombinedOutput()
				if err != nil {
					out = fmt.Appendf(out, "[%v]\n", err)
				}
				got := strings.ReplaceAll(string(out), p.dir, ".")
				if diff := cmp.Diff(string(section.Data), got); diff != "" && !*update {
					t.Errorf("playc %s (refresh with -update):\n%s", line, diff)
				}
				archive.Files[i].Data = []byte(got)
			}
			if *update {
				must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
		})
	}
}

func TestOpcodePage(t *testing.T) {
	const path, heading = "../docs/ir.md", "| Opcode | Operands | Effects | What it does |\n|---|---|---|---|\n"
	kinds := [...]string{ir.Val: "value", ir.Name: "name", ir.Vals: "values", ir.Target: "target", ir.Imm: "number", ir.FuncRef: "func", ir.TaskRef: "task",
		ir.KeywordRef: "keyword", ir.StageRef: "stage", ir.RefusalRef: "kind"}
	page, err := os.ReadFile(path)
	must(t, err)
	prose, _, _ := strings.Cut(string(page), heading)
	want := prose + heading
	for _, op := range ir.Ops {
		var operands []string
		for i, kind := range op.Operands {
			if kind != ir.Unused {
				operands = append(operands, fmt.Sprintf("%c: %s", 'A'+i, kinds[kind]))
			}
		}
		name, effects := op.Name, op.Effects.Names()
		if op.Result {
			name = "r = " + name
		}
		if op.Suspends {
			effects = append(effects, "scheduled")
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, strings.Join(operands, ", "), strings.Join(effects, ", "), strings.ReplaceAll(op.Doc, "*", `\*`))
	}
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	} else if want != string(page) {
		t.Errorf("%s is stale: refresh it with -update", path)
	}
}
