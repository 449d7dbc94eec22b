//go:build !unix

package agent

import (
	"os"

	"playc/modules/agent/launch"
)

func canEnter(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

func isPrivate(string) bool         { return false }
func onAbandoned() <-chan os.Signal { return nil }
func tellAbandoned(int)             {}
func isRunning(launch.Agent) bool   { return false }

func takeStandardStreams() (in, out *os.File, err error) { return os.Stdin, os.Stdout, nil }

func trustedPath(string) string { return "" }
