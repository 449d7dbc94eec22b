package module

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// JobFolder is where this user's async jobs keep their results, given the async_dir setting.
func JobFolder(setting string) string {
	folder := cmp.Or(setting, "~/.ansible_async")
	if folder == "~" || strings.HasPrefix(folder, "~/") {
		home, _ := os.UserHomeDir()
		folder = home + folder[1:]
	}
	if absolute, err := filepath.Abs(folder); err == nil {
		return absolute
	}
	return folder
}
