//go:build !unix

package agent

import "os"

func canEnter(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

func inode(os.FileInfo) uint64 { return 0 }

func takeStandardStreams() (in, out *os.File, err error) { return os.Stdin, os.Stdout, nil }

func trustedPath(string) string { return "" }
