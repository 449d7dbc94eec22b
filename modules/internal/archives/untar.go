package archives

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"playc/modules/internal/platform"
	"playc/modules/module"
)

// tarball drives the host's GNU tar, since extra_opts may be any of its options.
type tarball struct {
	h                  *module.Handle
	args               *unarchiveArgs
	program, src, dest string
	gzipped            bool
	names              []string
}

func openTar(h *module.Handle, args *unarchiveArgs, src, dest string, gzipped bool) *tarball {
	t := &tarball{h: h, args: args, program: cmp.Or(h.Which("gtar"), h.Which("tar")), src: src, dest: dest, gzipped: gzipped}
	if t.program == "" {
		noHandler(h, src, "Unable to find required 'gtar' or 'tar' binary in the path")
	}
	out := h.Run(t.command("--list"))
	if out.Code != 0 && !strings.Contains(h.Query(t.program, "--version").Stdout, "GNU") {
		noHandler(h, src, `Command "`+t.program+`" is not GNU tar. GNU tar required.`)
	} else if out.Code != 0 {
		noHandler(h, src, `Command "`+t.program+`" could not handle archive: Unable to list files in the archive: `+out.Stderr)
	}
	excluded := h.Expanded(t.excludes()...)
	for line := range strings.Lines(out.Stdout) {
		name := strings.TrimSuffix(line, "\n")
		if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(name, `"`, `\"`) + `"`); err == nil {
			name = plain
		}
		if name = strings.TrimPrefix(name, "/"); !matchesAny(excluded, name) {
			t.names = append(t.names, name)
		}
	}
	if t.names == nil {
		noHandler(h, src, `Command "`+t.program+`" found no files in archive. Empty archive files are not supported.`)
	}
	return t
}

func (t *tarball) members() []string          { return t.names }
func (t *tarball) replacesLinks() bool        { return true }
func (t *tarball) extraction() module.Command { return t.command("--extract") }

func (t *tarball) handler() string {
	if t.gzipped {
		return "TgzArchive"
	}
	return "TarArchive"
}

func (t *tarball) excludes() []string {
	patterns := t.args.Exclude
	for i := range patterns {
		patterns[i] = strings.TrimRight(patterns[i], "/")
	}
	return patterns
}

func (t *tarball) command(operation string) module.Command {
	h, args := t.h, []string{t.program, operation, "-C", t.dest}
	if t.gzipped {
		args = append(args, "-z")
	}
	if extra := t.args.ExtraOpts; len(extra) > 0 {
		args = append(append(args, "--show-transformed-names"), extra...)
	}
	if wanted := h.Attributes(); operation != "--list" {
		args = slices.Concat(args, platform.Flag("--owner="+wanted.Owner, wanted.Owner != ""), platform.Flag("--group="+wanted.Group, wanted.Group != ""),
			platform.Flag("--keep-newer-files", t.args.KeepNewer))
	}
	for _, pattern := range t.excludes() {
		args = append(args, "--exclude="+pattern)
	}
	if args = append(args, "-f", t.src); len(t.args.Include) > 0 {
		args = append(append(args, "--"), t.args.Include...)
	}
	c := module.Command{Args: h.Expanded(args...), Dir: t.dest, Env: []string{"LC_ALL=C", "LANGUAGE=C"}, Effect: module.Consults}
	if operation == "--extract" {
		c.Effect = module.Changes
	}
	return c
}

func (t *tarball) compare() (current bool, differences string) {
	signs := []string{"Mod time differs", "Warning: Cannot stat", "Invalid owner", "Invalid group", "Symlink differs", "Contents differ", "Size differs"}
	// What the task sets itself, or an ordinary user cannot restore, is no reason to unpack again.
	wanted, isRoot := t.h.Attributes(), os.Getuid() == 0
	signs = slices.Concat(signs, platform.Flag("Uid differs", wanted.Owner == "" && isRoot), platform.Flag("Gid differs", wanted.Group == "" && isRoot),
		platform.Flag("Mode differs", !wanted.HasMode()))
	out := t.h.Run(t.command("--diff"))
	for line := range strings.Lines(out.Stdout + out.Stderr) {
		// --strip-components leaves the top folders without a name.
		if !strings.Contains(line, ": : Warning") && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, ": "+sign) }) {
			return false, ""
		}
	}
	return true, ""
}
