package vcs

import (
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type subversionArgs struct {
	Repo          string `aliases:"name repository" is:"required" doc:"The repository's address."`
	Dest          string `type:"path" doc:"The folder of the working copy."`
	Revision      string `aliases:"rev version" default:"HEAD" doc:"The revision to have."`
	Force         bool   `default:"false" doc:"Throw local changes away."`
	InPlace       bool   `default:"false" doc:"Check out over a folder that is no working copy."`
	Export        bool   `default:"false" doc:"Export the files, with no working copy."`
	Checkout      bool   `default:"true" doc:"Check out if there is no working copy."`
	Update        bool   `default:"true" doc:"Update one that is there."`
	Switch        bool   `default:"true" doc:"Switch it to 'repo' first."`
	Username      string `doc:"The user to log in as."`
	Password      string `is:"secret" doc:"That user's password."`
	ValidateCerts bool   `default:"false" doc:"Refuse a certificate from an unknown authority."`
	Executable    string `type:"path" doc:"The svn program."`
}

var subversion = module.Spec{
	Name:  "ansible.builtin.subversion",
	Doc:   "Checks out or exports a Subversion repository. A password needs svn 1.10 or later.",
	Check: true, TestedAgainst: "svn",
	Result: &ir.Record{Name: "subversion", Fields: []ir.Field{{Name: "before"}, {Name: "after"}}},
	Main:   module.Func[subversionArgs](runSubversion),
}

const localChanges = "ERROR: modified files exist in the repository."

type svn struct {
	h                    *module.Handle
	args                 *subversionArgs
	repo, dest, revision string
}

func runSubversion(h *module.Handle, args *subversionArgs) *value.Dict {
	s := svn{h, args, args.Repo, args.Dest, args.Revision}
	export, checkout, update := args.Export, args.Checkout, args.Update
	noOptions(h, "repo", args.Repo, "dest", args.Dest)
	switch fresh := export || !h.Exists(s.dest); {
	case !export && !checkout && !update:
		return module.Fields("changed", false, "after", s.info("Revision", s.repo))
	case s.dest == "":
		h.Fail("the destination directory must be specified unless checkout=no, update=no, and export=no")
	case fresh && h.Check:
		return module.Fields("changed", true)
	case export:
		s.fetch("export", args.Force)
		return module.Fields("changed", true)
	case fresh && !checkout:
		return module.Fields("changed", false)
	case fresh:
		s.fetch("checkout", false)
	case h.Run(s.command(module.Consults, "info", s.dest)).Code == 0:
		return s.update()
	case !args.InPlace:
		h.Failf("ERROR: %s folder already exists, but its not a subversion repository.", s.dest)
	case h.Check:
		return module.Fields("changed", true)
	default:
		if s.fetch("checkout", true); args.Force && s.modified() {
			s.run(module.Changes, "revert", "-R", s.dest)
		}
	}
	return module.Fields("changed", true, "before", nil, "after", s.position())
}

func (s svn) command(effect module.Effect, args ...string) module.Command {
	h := s.h
	c := module.Command{Args: []string{s.args.Executable, "--non-interactive", "--no-auth-cache"}, Effect: effect, Env: []string{"LC_ALL=", "LC_MESSAGES=C", "LANG=C.UTF-8"}}
	if c.Args[0] == "" {
		c.Args[0] = h.Require("svn")
	}
	if !s.args.ValidateCerts {
		c.Args = append(c.Args, "--trust-server-cert")
	}
	if user := s.args.Username; user != "" {
		c.Args = append(c.Args, "--username", user)
	}
	if password := s.args.Password; password != "" {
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
	if !s.args.Update {
		return module.Fields("changed", false)
	}
	before, changed := s.position(), s.modified()
	if changed && !s.args.Force {
		h.Fail(localChanges)
	}
	if h.Check {
		after := s.info("Revision", "-r", s.revision, s.dest)
		have, _ := strconv.Atoi(strings.TrimPrefix(before[0], "Revision: "))
		want, _ := strconv.Atoi(strings.TrimPrefix(after, "Revision: "))
		return module.Fields("changed", have < want, "before", before[0], "after", after)
	}
	report := ""
	if s.args.Switch {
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
