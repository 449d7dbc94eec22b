// Command playc-agent runs modules on a host. playc uploads and starts it.
package main

import (
	"os"
	"runtime"

	"playc/modules/agent"
)

func main() {
	// The agent mostly waits for system calls, which hold no processor of Go's. More of those only wake one another.
	runtime.GOMAXPROCS(1)
	os.Exit(agent.Main(os.Args[1:]))
}
