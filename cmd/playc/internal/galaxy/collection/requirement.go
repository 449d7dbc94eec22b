package collection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/cmd/playc/internal/galaxy/remote"
	"playc/cmd/playc/internal/galaxy/unpack"
	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/value"
)

// Requirement asks for a collection: by Name from a server, or from the place that Source names.
type Requirement struct {
	Kind   string // galaxy, git, url, file, dir or subdirs
	Name   string
	Range  string // a revision, for git
	Source string // for galaxy, the one server to ask, if any
}

// Parse reads NAME[:RANGE], a path or a URL, or a dict with name, version, type and source.
func Parse(requirement value.Value) (Requirement, error) {
	r := Requirement{Name: value.Text(requirement)}
	if d, ok := requirement.(*value.Dict); ok {
		if value.Truth(d.At("signatures")) {
			return r, errors.New("playc does not verify signatures, which the requirement for " + text(d, "name") + " has")
		}
		r = Requirement{Kind: text(d, "type"), Name: text(d, "name"), Range: text(d, "version"), Source: text(d, "source")}
	} else if at := strings.IndexAny(r.Name, ":=<>!"); at > 0 && CheckName(r.Name[:at]) == nil {
		r.Name, r.Range = r.Name[:at], strings.TrimPrefix(r.Name[at:], ":")
	}
	r.Range = cmp.Or(r.Range, version.Any)
	if CheckName(r.Name) != nil || r.Source == "" && r.Kind != "" && r.Kind != "galaxy" {
		r.Name, r.Source = "", cmp.Or(r.Source, r.Name)
	}
	info, err := os.Stat(r.Source)
	switch {
	case r.Kind != "":
	case r.Name != "":
		r.Kind = "galaxy"
	case strings.HasPrefix(r.Source, "git+") || strings.HasPrefix(r.Source, "git@"):
		r.Kind = "git"
	case strings.Contains(r.Source, "://"):
		r.Kind = "url"
	case err != nil:
		return r, fmt.Errorf("'%s' is no collection name, file, folder, URL or git repository", r.Source)
	case info.IsDir():
		r.Kind = "dir"
	default:
		r.Kind = "file"
	}
	switch {
	case r.Kind == "git":
		return r, nil
	case r.Kind == "galaxy" && r.Name == "":
		return r, CheckName(r.Source)
	case !slices.Contains([]string{"galaxy", "url", "file", "dir", "subdirs"}, r.Kind):
		return r, fmt.Errorf("the type of a collection requirement must be galaxy, git, url, file, dir or subdirs, not '%s'", r.Kind)
	}
	return r, version.CheckRange(r.Range)
}

// obtain fetches what a requirement names directly. A folder or a repository may hold several collections.
func (in *Installer) obtain(ctx context.Context, r Requirement) ([]*Collection, error) {
	path := r.Source
	var err error
	switch r.Kind {
	case "git":
		if path, err = in.clone(ctx, r); err != nil {
			return nil, err
		}
		return openAll(path)
	case "dir", "subdirs":
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		return openAll(path)
	case "url":
		in.Say("Downloading %s", remote.Redacted(r.Source))
		if path, err = in.Client.Download(ctx, r.Source, in.Work); err != nil {
			return nil, err
		}
	}
	c, err := in.openArchive(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", remote.Redacted(r.Source), err)
	}
	return []*Collection{c}, nil
}

// clone takes URL[#FOLDER][,REVISION].
func (in *Installer) clone(ctx context.Context, r Requirement) (string, error) {
	address, revision, _ := strings.Cut(strings.TrimPrefix(r.Source, "git+"), ",")
	address, folder, _ := strings.Cut(address, "#")
	if revision == "" && r.Range != version.Any {
		revision = r.Range
	}
	if folder = cmp.Or(strings.Trim(folder, "/"), "."); !filepath.IsLocal(folder) {
		return "", fmt.Errorf("'%s' lies outside the repository", folder)
	}
	dir, err := os.MkdirTemp(in.Work, "clone-")
	if err == nil {
		err = in.Client.Clone(ctx, "git", address, revision, dir)
	}
	if err == nil {
		err = unpack.CheckLinks(dir) // or the repository could have a local file copied in
	}
	return filepath.Join(dir, folder), err
}

func (in *Installer) openArchive(archive string) (*Collection, error) {
	dir, err := os.MkdirTemp(in.Work, "unpacked-")
	if err == nil {
		err = unpack.Tar(archive, dir)
	}
	if err == nil {
		err = unpack.CheckLinks(dir)
	}
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err != nil {
		return nil, errors.New("the archive does not contain the required file " + manifestFile)
	}
	return Open(dir)
}

// openAll opens the collection in dir, or else those in its subfolders.
func openAll(dir string) ([]*Collection, error) {
	c, err := Open(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return []*Collection{c}, err
	}
	var found []*Collection
	children, _ := os.ReadDir(dir) // err says that there is no collection
	for _, child := range children {
		if !child.IsDir() {
			continue
		}
		if c, err := Open(filepath.Join(dir, child.Name())); err == nil {
			found = append(found, c)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	return found, nil
}
