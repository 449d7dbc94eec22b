package role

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
	"time"

	"playc/cmd/playc/internal/galaxy/remote"
	"playc/cmd/playc/internal/galaxy/unpack"
	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyyaml"
	"playc/modules/module"
)

// Installer installs roles with their dependencies.
type Installer struct {
	Dirs    []string // the first that can be written to receives the roles
	Work    string   // a scratch folder
	Client  *remote.Client
	Servers []*remote.Server
	Say     func(format string, args ...any)
	Warn    diag.Sink

	Force, ForceDeps, NoDeps, IgnoreErrors, KeepSCM bool
}

func (in *Installer) warnf(format string, args ...any) {
	in.Warn(diag.Warnf(diag.Pos{}, format, args...))
}

// Install installs each role, and then what those depend on.
func (in *Installer) Install(ctx context.Context, queue []Spec) error {
	for i := 0; i < len(queue); i++ {
		spec := queue[i]
		needs, err := in.installAnywhere(ctx, spec)
		if err != nil {
			err = diag.Errorf(diag.Pos{}, "- %s was NOT installed successfully: %w", spec.Name, err).
				WithHint("With --ignore-errors, the other roles are still installed.")
			if !in.IgnoreErrors || ctx.Err() != nil {
				return err
			}
			in.warnf("%v", err)
		}
		for _, need := range needs {
			dir := filepath.Join(in.Dirs[0], need.Name)
			switch installed := InstallInfo(dir) != nil; {
			case in.NoDeps:
			case installed && !in.ForceDeps && Version(dir) != need.Version && need.Version != "":
				in.warnf("- dependency %s from role %s differs from already installed version (%s), skipping", need, spec.Name, Version(dir))
			case installed && !in.ForceDeps:
				in.Say("- dependency %s is already installed, skipping.", need.Name)
			case slices.ContainsFunc(queue, func(other Spec) bool { return other.Name == need.Name }):
				in.Say("- dependency %s already pending installation.", need.Name)
			case installed:
				if Version(dir) != need.Version {
					in.Say("- changing dependent role %s from %s to %s", need.Name, Version(dir), cmp.Or(need.Version, "unspecified"))
				}
				queue = append(queue, need)
			default:
				in.Say("- adding dependency: %s", need)
				queue = append(queue, need)
			}
		}
	}
	return nil
}

func (in *Installer) installAnywhere(ctx context.Context, spec Spec) (needs []Spec, err error) {
	for _, rolesDir := range in.Dirs {
		if needs, err = in.install(ctx, spec, rolesDir); !errors.Is(err, fs.ErrPermission) {
			break
		}
	}
	return needs, err
}

func (in *Installer) install(ctx context.Context, spec Spec, rolesDir string) (needs []Spec, err error) {
	dir, err := Dir(rolesDir, spec.Name)
	if err != nil {
		return nil, err
	}
	_, statErr := os.Lstat(dir)
	switch force, installed, wanted := in.Force || in.ForceDeps, InstallInfo(dir) != nil, cmp.Or(spec.Version, "unspecified"); {
	case installed && force:
		in.Say("- changing role %s from %s to %s", spec.Name, Version(dir), wanted)
	case installed && Version(dir) != spec.Version:
		in.warnf("- %s (%s) is already installed - use --force to change version to %s", spec.Name, Version(dir), wanted)
		return nil, nil
	case installed:
		in.Say("- %s is already installed, skipping.", spec)
		return nil, nil
	case statErr == nil && !force:
		return nil, fmt.Errorf("the specified role %s appears to already exist; use --force to replace it", spec.Name)
	case statErr == nil && !IsRole(dir):
		return nil, fmt.Errorf("%s doesn't appear to contain a role; remove it yourself if the role belongs there", dir)
	}
	err = unpack.Install(dir, func(stage string) (string, error) {
		if err := in.fetch(ctx, &spec, stage); err != nil {
			return "", err
		}
		root, err := findRoot(stage)
		if err == nil {
			err = unpack.CheckLinks(root) // before anything in it is read or written
		}
		if err == nil {
			needs, err = dependencies(root)
		}
		if err != nil {
			return "", err
		}
		in.Say("- extracting %s to %s", spec.Name, dir)
		info, err := pyyaml.Dump(module.Fields("install_date", time.Now().UTC().Format(time.ANSIC), "version", value.String(spec.Version)), pyyaml.Options{})
		return root, errors.Join(err, os.WriteFile(filepath.Join(root, installInfo), []byte(info), 0o666))
	})
	if err != nil {
		return nil, err
	}
	in.Say("- %s was installed successfully", spec)
	return needs, nil
}

// findRoot returns the shallowest folder that holds a role.
func findRoot(dir string) (string, error) {
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		if IsRole(queue[0]) {
			return queue[0], nil
		}
		entries, err := os.ReadDir(queue[0])
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if entry.IsDir() {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
	return "", errors.New("this role does not appear to have a meta/main.yml file")
}

// fetch lays the role out in stage. It fills in the version if a server chooses it.
func (in *Installer) fetch(ctx context.Context, spec *Spec, stage string) error {
	if spec.SCM != "" && in.KeepSCM {
		return in.Client.Clone(ctx, spec.SCM, spec.Source, spec.Version, stage)
	}
	archive := spec.Source
	switch info, err := os.Stat(spec.Source); {
	case spec.SCM != "":
		clone, err := os.MkdirTemp(in.Work, "clone-")
		if err == nil {
			err = in.Client.Clone(ctx, spec.SCM, spec.Source, spec.Version, clone)
		}
		if archive = clone + ".tar"; err == nil {
			err = in.Client.Export(ctx, spec.SCM, clone, archive)
		}
		if err != nil {
			return err
		}
	case err == nil && !info.IsDir():
	default:
		address := spec.Source
		if !strings.Contains(address, "://") {
			if address, err = in.locate(ctx, spec); err != nil {
				return err
			}
		}
		in.Say("- downloading role from %s", remote.Redacted(address))
		if archive, err = in.Client.Download(ctx, address, in.Work); err != nil {
			return err
		}
	}
	return unpack.Tar(archive, stage)
}

// Find asks the first server that has roles about OWNER.NAME. The role is nil if it has none of that name.
func Find(ctx context.Context, servers []*remote.Server, name string) (server *remote.Server, role *remote.Role, err error) {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || strings.Contains(name, "/") {
		return nil, nil, fmt.Errorf("%s is no file, URL or name of the form owner.role", name)
	}
	for _, server = range servers {
		if role, err = server.FindRole(ctx, name[:dot], name[dot+1:]); !errors.Is(err, remote.ErrNoAPI) {
			break
		}
	}
	return server, role, err
}

func (in *Installer) locate(ctx context.Context, spec *Spec) (string, error) {
	server, role, err := Find(ctx, in.Servers, spec.Source)
	if err != nil {
		return "", err
	} else if role == nil {
		return "", fmt.Errorf("sorry, %s was not found on %s", spec.Source, server)
	}
	dot := strings.LastIndexByte(spec.Source, '.')
	in.Say("- downloading role '%s', owned by %s", spec.Source[dot+1:], spec.Source[:dot])
	releases, err := server.RoleVersions(ctx, role)
	if err != nil {
		return "", err
	}
	var available []string
	for _, release := range releases {
		available = append(available, release.Name)
	}
	switch {
	case len(available) == 0:
		spec.Version = cmp.Or(spec.Version, role.GitHubBranch, "master")
	case spec.Version == "":
		spec.Version = slices.MaxFunc(available, version.Compare)
	case spec.Version != "master" && !slices.Contains(available, spec.Version):
		return "", fmt.Errorf("the specified version (%s) was not found in the list of available versions (%s)", spec.Version, strings.Join(available, ", "))
	}
	return server.RoleArchive(role, releases, spec.Version)
}
