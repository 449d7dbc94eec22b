package tests

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"playc/builtins/internal/define"
	"playc/builtins/internal/paths"
	"playc/ir/value"
	"playc/parse/source"
	"playc/parse/vault"
)

func fileRows() []define.Row {
	onController := func(names string, holds func(string) bool, doc string) define.Row {
		return define.New(names, "path", define.Total1(holds), doc, define.ReadsController)
	}
	return []define.Row{
		define.New("abs is_abs", "path", define.Total1(path.IsAbs), "It is an absolute path."),
		onController("directory is_dir", source.IsDir, "It is a folder on the controller."),
		onController("exists", func(p string) bool { _, err := os.Stat(p); return err == nil }, "It exists on the controller."),
		onController("file is_file", paths.IsFile, "It is a regular file on the controller."),
		onController("link is_link", isLink, "It is a symbolic link on the controller."),
		onController("link_exists", func(p string) bool { _, err := os.Lstat(p); return err == nil }, "It exists on the controller, if only as a broken link."),
		onController("mount is_mount", paths.IsMount, "It is a mount point on the controller."),
		define.New("same_file is_same_file", "f1, f2", define.F2(sameFile), "Both paths lead to one file on the controller.", define.ReadsController),
		define.New("vault_encrypted", "value", define.F1(vaultEncrypted), "It was written as an inline vault.", define.TakesUndefined),
		define.New("vaulted_file", "path", define.F1(vaultedFile), "It is a vault file on the controller.", define.ReadsController),
	}
}

func isLink(p string) bool {
	info, err := os.Lstat(p)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func sameFile(a, b string) (bool, error) {
	x, aErr := os.Stat(a)
	y, bErr := os.Stat(b)
	return os.SameFile(x, y), cmp.Or(aErr, bErr)
}

func vaultEncrypted(v value.Value) (bool, error) {
	if value.VaultOf(v) != nil {
		return true, nil
	}
	return false, define.Defined(v)
}

func vaultedFile(p string) (bool, error) {
	file, err := os.Open(p)
	if err != nil {
		return false, fmt.Errorf("Cannot test if the file is a vault: %w", err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 64))
	return vault.IsEncrypted(start), err
}
