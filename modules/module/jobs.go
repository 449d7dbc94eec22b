package module

import (
	"cmp"
	"os"
	"path/filepath"

	"playc/ir/nss"
	"playc/ir/value/pypath"
)

// JobFolder is where this user's async jobs keep their results, given the async_dir setting.
func JobFolder(setting string) string {
	folder := pypath.ExpandUser(cmp.Or(setting, "~/.ansible_async"), os.LookupEnv, nss.Home)
	if absolute, err := filepath.Abs(folder); err == nil {
		return absolute
	}
	return folder
}
