package client

import (
	"strings"
	"testing"
)

func FuzzOptions(f *testing.F) {
	for _, content := range []string{"[client]\nuser: a\npassword = 'b #c'\n!include x\n", "\ufeff[client]\r\nquick\r\n  more\r\n", "[client]\npassword=hunter2\npassword=hunter2", "user=\""} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := ParseOptions(content); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("the error quotes the file: %v", err)
		}
		if section := PasswordSection(content); strings.Count(section, "\n") != 2 {
			t.Fatalf("a password adds lines: %q", section)
		}
	})
}
