package collection

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/galaxy/remote"
	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyyaml"
	"playc/modules/module"
)

// Installer fetches collections with their dependencies.
type Installer struct {
	Paths  []string // where collections count as installed
	Work   string   // a scratch folder
	Client *remote.Client
	// Servers returns the server with a name or URL, or all of them for "".
	Servers func(source string) []*remote.Server
	Say     func(format string, args ...any)
	Warn    diag.Sink
	Inputs  *outfile.Inputs // the requirements file

	Force, ForceDeps, NoDeps, Upgrade, Pre, Offline, IgnoreErrors bool
}

func (in *Installer) warnf(format string, args ...any) {
	in.Warn(diag.Warnf(diag.Pos{}, format, args...))
}

// start returns a resolver that knows what is installed in paths, and the user's demands.
func (in *Installer) start(ctx context.Context, requirements []Requirement, paths []string) (*resolver, []demand, error) {
	r := &resolver{Installer: in, ctx: ctx, installed: map[string]*candidate{}, offered: map[string][]*candidate{}, obtained: map[Requirement][]demand{}}
	for _, path := range slices.Backward(paths) {
		for _, c := range Installed(path) {
			r.installed[c.Name] = &candidate{name: c.Name, version: c.Version, local: c, installed: true}
		}
	}
	var all []demand
	for _, requirement := range requirements {
		demands, err := r.demands(requirement, nil)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, demands...)
	}
	return r, all, nil
}

// Install puts the collections below path, which is an entry of the collections path.
func (in *Installer) Install(ctx context.Context, requirements []Requirement, path string) error {
	r, demands, err := in.start(ctx, requirements, append([]string{path}, in.Paths...))
	if err != nil {
		return err
	}
	if in.ForceDeps {
		clear(r.installed)
	}
	satisfied := !in.Upgrade
	for _, d := range demands {
		if in.Force {
			delete(r.installed, d.name)
		}
		present := r.installed[d.name]
		satisfied = satisfied && present != nil && version.Within(present.version, d.versions) && !d.moving
	}
	if satisfied {
		in.Say("Nothing to do. All requested collections are already installed. If you want to reinstall them, consider using `--force`.")
		return nil
	}
	in.Say("Process install dependency map")
	chosen, err := r.solve(nil, demands)
	if err != nil {
		return err
	}
	in.Say("Starting collection install process")
	for _, c := range chosen {
		if c.installed {
			in.Say("'%s' is already installed, skipping.", c)
		} else if err := in.install(ctx, c, Root(path)); err != nil && (!in.IgnoreErrors || ctx.Err() != nil) {
			return fmt.Errorf("%s was not installed: %w", c, err)
		} else if err != nil {
			in.warnf("Failed to install collection %s but skipping due to --ignore-errors being set. Error: %v", c, err)
		}
	}
	return nil
}

func (in *Installer) install(ctx context.Context, c *candidate, root string) error {
	if _, err := in.fetch(ctx, c); err != nil {
		return err
	}
	in.Say("Installing '%s' to '%s'", c, dirOf(root, c.name))
	if err := c.local.install(root, in.Warn); err != nil {
		return err
	}
	if !c.local.built {
		in.Say("Created collection for %s at %s", c, dirOf(root, c.name))
	}
	in.Say("%s was installed successfully", c)
	return nil
}

// fetch makes a candidate local. It returns the archive if it had to download one.
func (in *Installer) fetch(ctx context.Context, c *candidate) (archive string, err error) {
	if c.local != nil {
		return "", nil
	}
	in.Say("Downloading %s", remote.Redacted(c.release.DownloadURL))
	if archive, err = c.server.Fetch(ctx, c.release, in.Work); err != nil {
		return "", err
	}
	if c.local, err = in.openArchive(archive); err == nil && c.local.String() != c.String() {
		err = fmt.Errorf("the server sent %s instead", c.local)
	}
	return archive, err
}

// Download puts the collections' archives into dir, with a requirements.yml that installs them.
func (in *Installer) Download(ctx context.Context, requirements []Requirement, dir string) error {
	r, demands, err := in.start(ctx, requirements, nil)
	if err != nil {
		return err
	}
	in.Say("Process download dependency map")
	chosen, err := r.solve(nil, demands)
	if err != nil {
		return err
	} else if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	in.Say("Starting collection download process to '%s'", dir)
	listed := value.NewList()
	for _, c := range chosen {
		in.Say("Downloading collection '%s' to '%s'", c, dir)
		if err := in.save(ctx, c, dir); err != nil {
			return fmt.Errorf("%s was not downloaded: %w", c, err)
		}
		in.Say("Collection '%s' was downloaded successfully", c)
		listed.Append(module.Fields("name", c.local.archiveName(), "version", c.version))
	}
	path := filepath.Join(dir, "requirements.yml")
	in.Say("Writing requirements.yml file of downloaded collections to '%s'", path)
	text, err := pyyaml.Dump(module.Fields("collections", listed), pyyaml.Options{})
	if err != nil {
		return err
	}
	return outfile.Write(path, []byte(text), outfile.Options{Mode: 0o666, Inputs: in.Inputs})
}

func (in *Installer) save(ctx context.Context, c *candidate, dir string) error {
	archive, err := in.fetch(ctx, c)
	if err != nil {
		return err
	} else if archive == "" {
		_, err = c.local.Build(dir, true, in.Warn)
		return err
	}
	data, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	return outfile.Write(filepath.Join(dir, c.local.archiveName()), data, outfile.Options{Mode: 0o666})
}

// Verify compares an installed collection with its manifest and, unless Offline, that manifest with the server's.
func (in *Installer) Verify(ctx context.Context, requirement Requirement) (intact bool, err error) {
	if requirement.Kind != "galaxy" {
		return false, fmt.Errorf("'%s' type is not supported; the format namespace.name is expected", requirement.Kind)
	}
	r, demands, err := in.start(ctx, []Requirement{requirement}, in.Paths)
	if err != nil {
		return false, err
	}
	present := r.installed[requirement.Name]
	if present == nil || !version.Within(present.version, requirement.Range) {
		return false, fmt.Errorf("collection %s:%s is not installed in any of the collection paths", requirement.Name, requirement.Range)
	}
	in.Say("Verifying '%s'.\nInstalled collection found at '%s'", present, present.local.Dir)
	modified, err := present.local.Modified()
	if err != nil {
		return false, err
	}
	ours, _ := os.ReadFile(filepath.Join(present.local.Dir, manifestFile)) // Modified has just read it
	in.Say("%s hash: %s", manifestFile, checksum(ours))
	if !in.Offline {
		clear(r.installed)
		demands[0].versions, r.NoDeps = present.version, true
		chosen, err := r.solve(nil, demands)
		if err != nil {
			return false, err
		} else if _, err := in.fetch(ctx, chosen[0]); err != nil {
			return false, err
		}
		theirs, _ := os.ReadFile(filepath.Join(chosen[0].local.Dir, manifestFile)) // as has fetch
		if !bytes.Equal(ours, theirs) {
			modified = append(modified, manifestFile)
		}
	}
	switch {
	case len(modified) > 0:
		in.Say("Collection %s contains modified content in the following files:", present.name)
		for _, name := range modified {
			in.Say("    %s", name)
		}
	case in.Offline:
		in.Say("Successfully verified that checksums for '%s' are internally consistent with its manifest.", present)
	default:
		in.Say("Successfully verified that checksums for '%s' match the remote collection.", present)
	}
	return len(modified) == 0, nil
}
