// Command playc-agent runs modules on a host. playc uploads and starts it.
package main

import (
	"os"

	"playc/modules/agent"
)

func main() { os.Exit(agent.Main(os.Args[1:])) }
