package config_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"playc/runtime/config"
)

var update = flag.Bool("update", false, "rewrite the table in docs/settings.md")

const (
	page   = "../../docs/settings.md"
	marker = "<!-- The rest is generated: go test ./runtime/config -update -->\n"
)

func code(words ...string) string {
	if len(words) == 0 || words[0] == "" {
		return ""
	}
	return "`" + strings.Join(words, "` `") + "`"
}

func table() string {
	var b strings.Builder
	b.WriteString("\n| Setting | In `ansible.cfg` | Environment | Default | State |\n|---|---|---|---|---|\n")
	for _, s := range config.Settings() {
		fallback, _ := s.DefaultText()
		if len(fallback) > 60 || strings.Contains(fallback, "://") {
			fallback = "see `playc config list`"
		} else {
			fallback = code(fallback)
		}
		state := s.State.String()
		if s.Note != "" {
			state += ": " + s.Note
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", s.Name, code(strings.Fields(s.INI)...), code(strings.Fields(s.Env)...), fallback, state)
	}
	return b.String()
}

func TestSettingsPageIsCurrent(t *testing.T) {
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, generated, _ := strings.Cut(string(data), marker)
	if *update {
		if err := os.WriteFile(page, []byte(prose+marker+table()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if generated != table() {
		t.Error("docs/settings.md is stale: run go test ./runtime/config -update")
	}
}
