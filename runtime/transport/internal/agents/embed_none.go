//go:build !embedagents

package agents

import "embed"

// embedded is empty in a plain build, so that agents left by an earlier `make` are never used with newer code.
var embedded embed.FS
