package vault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/outfile"
	"playc/ir/diag"
	format "playc/parse/vault"
	"playc/runtime/vault"
)

// tree is the files below some paths that hold vaults.
type tree struct {
	files  []vaultedFile
	drafts []string // that an interrupted write has left
	seen   map[string]bool
}

type vaultedFile struct {
	path   string
	text   []byte
	linked bool // it has hard links
}

// walk reads the files below paths. It fails if one cannot be read, since that may be a vault.
func (c *command) walk(ctx context.Context, paths []string) (*tree, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	t := &tree{seen: map[string]bool{}}
	var links []string
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, err
		} else if info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is entered
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || ctx.Err() != nil:
				return cmp.Or(err, ctx.Err())
			case entry.IsDir() && path != root && isToolFolder(path):
				return fs.SkipDir
			case entry.Type() == fs.ModeSymlink && path != root:
				links = append(links, path)
			case outfile.IsDraft(entry.Name()):
				t.drafts = append(t.drafts, path)
			default:
				return t.add(filepath.Clean(path))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("not every file can be searched for vaults: %w", err)
		}
	}
	for _, link := range links {
		outside := &tree{seen: t.seen}
		if target, err := realPath(link); err == nil && !t.seen[target] && (outside.add(link) != nil || len(outside.files) > 0 || isDir(link)) {
			c.app.Display.Report(diag.Warnf(diag.Pos{}, "%s is left out, since it is a link to %s", link, target).WithHint("Name it too, to take it in."))
		}
	}
	return t, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isToolFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil || slices.Contains([]string{".git", ".hg", ".svn", "node_modules"}, filepath.Base(dir))
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (t *tree) add(path string) error {
	const sample = 8 << 10
	target, err := realPath(path)
	if err != nil || t.seen[target] {
		return err
	}
	t.seen[target] = true
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, sample))
	if err != nil || bytes.IndexByte(head, 0) >= 0 {
		return err
	}
	text, err := io.ReadAll(io.MultiReader(bytes.NewReader(head), file))
	if len(format.Find(text)) > 0 {
		t.files = append(t.files, vaultedFile{path, text, outfile.HasOtherNames(info)})
	}
	return err
}

// item is one vault of a file, opened if a password fits.
type item struct {
	format.Embedded
	place     string
	label     string
	mention   bool // it stands in a comment or a manual, where nothing reads it
	damage    error
	secret    *vault.Secret // nil if none opens it
	plaintext []byte
	inner     []item
}

// items opens the vaults in a file's text, and those within them.
func (f vaultedFile) items(secrets []*vault.Secret) []item {
	return openItems(f.text, secrets, func(e format.Embedded) (string, bool) {
		if e.Whole {
			return f.path, false
		}
		return fmt.Sprintf("%s:%d", f.path, e.Line), slices.Contains([]string{".md", ".rst", ".adoc"}, strings.ToLower(filepath.Ext(f.path)))
	})
}

func openItems(text []byte, secrets []*vault.Secret, locate func(format.Embedded) (place string, manual bool)) (items []item) {
	for _, e := range format.Find(text) {
		it := item{Embedded: e}
		it.place, it.mention = locate(e)
		it.mention = it.mention || e.Comment
		it.open(secrets)
		it.inner = openItems(it.plaintext, secrets, func(inner format.Embedded) (string, bool) {
			return fmt.Sprintf("%s (line %d within)", it.place, inner.Line), it.mention
		})
		for i := range it.inner {
			it.inner[i].Key = "" // it is part of a secret
		}
		items = append(items, it)
	}
	return items
}

// open tries the passwords with the vault's label first.
func (it *item) open(secrets []*vault.Secret) {
	envelope, err := it.Envelope()
	if it.damage = err; err != nil {
		return
	}
	it.label = envelope.ID
	for _, labelled := range [...]bool{true, false} {
		for _, secret := range secrets {
			if (secret.ID == it.label) != labelled {
				continue
			}
			if it.plaintext, err = secret.Open(envelope); err == nil {
				it.secret = secret
				return
			} else if !errors.Is(err, format.ErrPassword) {
				it.damage = err
			}
		}
	}
}
