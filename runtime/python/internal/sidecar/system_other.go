//go:build !unix

package sidecar

import (
	"errors"
	"net"
	"os"
)

var errNoFork = errors.New("Python plugins need a controller that ansible-core runs on, and Windows is none")

func socketPair() (*net.UnixConn, *os.File, error) { return nil, nil, errNoFork }
func pass(*net.UnixConn, *os.File) error           { return errNoFork }
func kill(int)                                     {}

func isQuiet(*net.UnixConn) bool { return false }
