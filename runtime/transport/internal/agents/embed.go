//go:build embedagents

package agents

import "embed"

//go:embed built
var embedded embed.FS
