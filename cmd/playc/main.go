// Command playc compiles and runs Ansible playbooks. Started under the name of
// an Ansible command, it stands in for that command.
package main

import (
	"os"

	"playc/cmd/playc/internal/adhoc"
	"playc/cmd/playc/internal/check"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/compile"
	"playc/cmd/playc/internal/config"
	"playc/cmd/playc/internal/diff"
	"playc/cmd/playc/internal/doc"
	"playc/cmd/playc/internal/explain"
	"playc/cmd/playc/internal/galaxy"
	"playc/cmd/playc/internal/install"
	"playc/cmd/playc/internal/inventory"
	"playc/cmd/playc/internal/playbook"
	"playc/cmd/playc/internal/preview"
	"playc/cmd/playc/internal/pull"
	"playc/cmd/playc/internal/runs"
	"playc/cmd/playc/internal/undo"
	"playc/cmd/playc/internal/vault"
	"playc/runtime/transport"
)

var commands = []cli.Command{
	{Name: "run", Program: "ansible-playbook", New: playbook.New},
	{Name: "runs", New: runs.New},
	{Name: "resume", New: playbook.NewResume},
	{Name: "undo", New: undo.New},
	{Name: "adhoc", Program: "ansible", New: adhoc.New},
	{Name: "console", Program: "ansible-console", New: adhoc.NewConsole},
	{Name: "pull", Program: "ansible-pull", New: pull.New},
	{Name: "check", New: check.New},
	{Name: "compile", New: compile.New},
	{Name: "explain", New: explain.New},
	{Name: "diff", New: diff.New},
	{Name: "render", New: preview.NewRender},
	{Name: "eval", New: preview.NewEval},
	{Name: "inventory", Program: "ansible-inventory", New: inventory.New},
	{Name: "vault", Program: "ansible-vault", New: vault.New},
	{Name: "config", Program: "ansible-config", New: config.New},
	{Name: "galaxy", Program: "ansible-galaxy", New: galaxy.New},
	{Name: "doc", Program: "ansible-doc", New: doc.New},
	{Name: "link", New: install.NewLink},
	{Name: "completion", New: install.NewCompletion},
	{Name: "man", New: install.NewMan},
}

func main() {
	delayFirstCollection()
	transport.RunAgentIfAsked()
	os.Exit(cli.Main(commands))
}
