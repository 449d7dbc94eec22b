package vcs

import (
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var subversion = module.Spec{
	Name:  "ansible.builtin.subversion",
	Doc:   "Checks out or exports a Subversion repository. A password needs svn 1.10 or later.",
	Check: true, TestedAgainst: "svn",
	Params: []argspec.Param{
		{Name: "repo", Aliases: []string{"name", "repository"}, Required: true, Doc: "The repository's address."},
		{Name: "dest", Type: argspec.Path, Doc: "The folder of the working copy."},
		{Name: "revision", Aliases: []string{"rev", "version"}, Default: "HEAD", Doc: "The revision to have."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Throw local changes away."},
		{Name: "in_place", Type: argspec.Bool, Default: false, Doc: "Check out over a folder that is no working copy."},
		{Name: "export", Type: argspec.Bool, Default: false, Doc: "Export the files, with no working copy."},
		{Name: "checkout", Type: argspec.Bool, Default: true, Doc: "Check out if there is no working copy."},
		{Name: "update", Type: argspec.Bool, Default: true, Doc: "Update one that is there."},
		{Name: "switch", Type: argspec.Bool, Default: true, Doc: "Switch it to `repo` first."},
		{Name: "username", Doc: "The user to log in as."},
		{Name: "password", NoLog: true, Doc: "That user's password."},
		{Name: "validate_certs", Type: argspec.Bool, Default: false, Doc: "Refuse a certificate from an unknown authority."},
		{Name: "executable", Type: argspec.Path, Doc: "The svn program."},
	},
	Result: &ir.Record{Name: "subversion", Fields: []ir.Field{{Name: "before"}, {Name: "after"}}},
	Run:    runSubversion,
}

const localChanges = "ERROR: modified files exist in the repository."

type svn struct {
	h                    *module.Handle
	repo, dest, revision string
}

func runSubversion(h *module.Handle) *value.Dict {
	s := svn{h, h.Str("repo"), h.Str("dest"), h.Str("revision")}
	export, checkout, update := h.Bool("export"), h.Bool("checkout"), h.Bool("update")
	noOptions(h, "repo", "dest")
	switch fresh := export || !h.Exists(s.dest); {
	case !export && !checkout && !update:
		return module.Fields("changed", false, "after", s.info("Revision", s.repo))
	case s.dest == "":
		h.Fail("the destination directory must be specified unless checkout=no, update=no, and export=no")
	case fresh && h.Check:
		return module.Fields("changed", true)
	case export:
		s.fetch("export", h.Bool("force"))
		return module.Fields("changed", true)
	case fresh && !checkout:
		return module.Fields("changed", false)
	case fresh:
		s.fetch("checkout", false)
	case h.Run(s.command(module.Consults, "info", s.dest)).Code == 0:
		return s.update()
	case !h.Bool("in_place"):
		h.Failf("ERROR: %s folder already exists, but its not a subversion repository.", s.dest)
	case h.Check:
		return module.Fields("changed", true)
	default:
		if s.fetch("checkout", true); h.Bool("force") && s.modified() {
			s.run(module.Changes, "revert", "-R", s.dest)
		}
	}
	return module.Fields("changed", true, "before", nil, "after", s.position())
}

func (s svn) command(effect module.Effect, args ...string) module.Command {
	h := s.h
	c := module.Command{Args: []string{h.Str("executable"), "--non-interactive", "--no-auth-cache"}, Effect: effect, Env: []string{"LC_ALL=", "LC_MESSAGES=C", "LANG=C.UTF-8"}}
	if c.Args[0] == "" {
		c.Args[0] = h.Require("svn")
	}
	if !h.Bool("validate_certs") {
		c.Args = append(c.Args, "--trust-server-cert")
	}
	if user := h.Str("username"); user != "" {
		c.Args = append(c.Args, "--username", user)
	}
	if password := h.Str("password"); password != "" {
		c.Args, c.Stdin = append(c.Args, "--password-from-stdin"), password+"\n"
	}
	c.Args = h.Expanded(append(c.Args, args...)...)
	return c
}

func (s svn) run(effect module.Effect, args ...string) string {
	return s.h.MustRun(s.command(effect, args...)).Stdout
}

func (s svn) fetch(verb string, force bool) {
	args := []string{verb, "-r", s.revision, s.repo, s.dest}
	if force {
		args = append(args, "--force")
	}
	s.run(module.Changes, args...)
}

// info returns one whole line of svn info, such as "Revision: 3".
func (s svn) info(field string, args ...string) string {
	for line := range strings.Lines(s.run(module.Consults, append([]string{"info"}, args...)...)) {
		if strings.HasPrefix(line, field+":") {
			return strings.TrimSpace(line)
		}
	}
	return "Unable to get " + field
}

func (s svn) position() []string { return []string{s.info("Revision", s.dest), s.info("URL", s.dest)} }

func (s svn) modified() bool {
	return anyLine(s.run(module.Consults, "status", "--quiet", "--ignore-externals", s.dest), func(line string) bool { return line[0] != '?' && line[0] != 'X' })
}

func (s svn) update() *value.Dict {
	h := s.h
	if !h.Bool("update") {
		return module.Fields("changed", false)
	}
	before, changed := s.position(), s.modified()
	if changed && !h.Bool("force") {
		h.Fail(localChanges)
	}
	if h.Check {
		after := s.info("Revision", "-r", s.revision, s.dest)
		have, _ := strconv.Atoi(strings.TrimPrefix(before[0], "Revision: "))
		want, _ := strconv.Atoi(strings.TrimPrefix(after, "Revision: "))
		return module.Fields("changed", have < want, "before", before[0], "after", after)
	}
	report := ""
	if h.Bool("switch") {
		report = s.run(module.Changes, "switch", "--revision", s.revision, s.repo, s.dest)
	}
	if changed {
		s.run(module.Changes, "revert", "-R", s.dest)
	}
	report += s.run(module.Changes, "update", "-r", s.revision, s.dest)
	touched := anyLine(report, func(line string) bool {
		return len(line) > 1 && strings.Contains("ABDUCGE", line[:1]) && line[1] == ' '
	})
	return module.Fields("changed", changed || touched, "before", before, "after", s.position())
}

func anyLine(text string, test func(line string) bool) bool {
	for line := range strings.Lines(text) {
		if test(line) {
			return true
		}
	}
	return false
}
