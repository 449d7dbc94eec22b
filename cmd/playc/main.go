// Command playc compiles and runs Ansible playbooks. Started under the name of
// an Ansible command, it stands in for that command.
package main

import (
	"os"

	"playc/cmd/playc/internal/cli"
)

var commands = []cli.Command{
	// {Name: "run", Program: "ansible-playbook", New: playbook.New},
}

func main() {
	os.Exit(cli.Main(commands))
}
