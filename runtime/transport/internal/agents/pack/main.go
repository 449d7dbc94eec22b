// Command pack builds the agents that the build tag embedagents puts into playc.
// Run it from the module's root, with the platforms as arguments:
//
//	go run ./runtime/transport/internal/agents/pack linux-amd64 linux-arm64
package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"playc/runtime/transport/internal/agents"
)

const folder = "runtime/transport/internal/agents/built"

func main() {
	if err := packAll(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func packAll(platforms []string) error {
	if _, err := os.Stat(filepath.Dir(folder)); err != nil || len(platforms) == 0 {
		return errors.New("run this from the module's root, with platforms such as linux-amd64 as arguments")
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	// An agent from an earlier build would no longer match the controller.
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "."); !slices.Contains(platforms, strings.TrimSuffix(name, agents.CoreSuffix)) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	for _, platform := range platforms {
		err = errors.Join(err, pack(platform, agents.CoreSuffix, ",coreagent"), pack(platform, "", ""))
	}
	return err
}

func pack(platform, suffix, tags string) error {
	goos, goarch, _ := strings.Cut(platform, "-")
	base := filepath.Join(folder, platform+suffix)
	defer os.Remove(base)
	// Modules speak HTTP/1.1 only, and spend their time in system calls: without HTTP/2 and inlining the agent is 7% smaller.
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=",
		"-tags=nethttpomithttp2"+tags, "-gcflags=playc/modules/internal/...=-l", "-o", base, "./cmd/playc-agent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building the agent for %s: %w", platform, err)
	}
	executable, err := os.ReadFile(base)
	if err != nil {
		return err
	}
	description := agents.Describe(executable)
	if old, _ := os.ReadFile(base + ".txt"); string(old) == description {
		return nil
	}
	if err := os.WriteFile(base+".gz", agents.Compress(executable, gzip.BestCompression), 0o666); err != nil {
		return err
	}
	return os.WriteFile(base+".txt", []byte(description), 0o666)
}
