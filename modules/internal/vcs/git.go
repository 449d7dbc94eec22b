package vcs

import (
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type gitArgs struct {
	Repo             string      `aliases:"name" is:"required" doc:"The repository's address."`
	Dest             string      `type:"path" doc:"The folder of the checkout."`
	Version          string      `default:"HEAD" doc:"A branch, a tag or a commit."`
	Remote           string      `default:"origin" doc:"The name of the remote."`
	Refspec          string      `doc:"A further refspec to fetch."`
	Reference        string      `doc:"A repository to borrow objects from."`
	Force            bool        `default:"false" doc:"Throw local changes away."`
	Depth            int         `doc:"Fetch only this much history."`
	SingleBranch     bool        `default:"false" doc:"Clone only one branch."`
	Clone            bool        `default:"true" doc:"Clone if there is no checkout."`
	Update           bool        `default:"true" doc:"Fetch into a checkout that is there."`
	Bare             bool        `default:"false" doc:"Keep no working tree."`
	SeparateGitDir   string      `type:"path" doc:"Keep the repository here, apart from the working tree."`
	Recursive        bool        `default:"true" doc:"Update submodules too."`
	TrackSubmodules  bool        `default:"false" doc:"Take each submodule's latest commit."`
	VerifyCommit     bool        `default:"false" doc:"Check the version's signature."`
	GPGAllowlist     []string    `aliases:"gpg_whitelist" default:"[]" doc:"The fingerprints that may have signed it."`
	AcceptHostkey    bool        `default:"false" doc:"Accept any SSH host key."`
	AcceptNewhostkey bool        `default:"false" doc:"Accept the key of an unknown SSH host."`
	KeyFile          string      `type:"path" doc:"The SSH key to use."`
	SSHOpts          string      `doc:"More options for ssh."`
	Executable       string      `type:"path" doc:"The git program."`
	Umask            value.Value `doc:"The umask for git, as octal text."`
	Archive          string      `type:"path" doc:"Also write the version to this .zip, .tar, .tar.gz or .tgz file."`
	ArchivePrefix    string      `doc:"What to put before each name in it."`
}

var gitSpec = module.Spec{
	Name:  "ansible.builtin.git",
	Doc:   "Clones a git repository, and keeps the checkout at a version.",
	Check: true, Diff: true, TestedAgainst: "git",
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"separate_git_dir", "bare"}, {"accept_hostkey", "accept_newhostkey"}},
		RequiredBy:        []argspec.Requirement{{Param: "archive_prefix", Needs: []string{"archive"}}},
	},
	Result: &ir.Record{Name: "git", Fields: []ir.Field{
		{Name: "before"}, {Name: "after", Type: ir.Str}, {Name: "remote_url_changed", Type: ir.Bool}, {Name: "submodules_changed", Type: ir.Bool},
		{Name: "git_dir_before", Type: ir.Str}, {Name: "git_dir_now", Type: ir.Str},
	}},
	Main: module.Func[gitArgs](runGit),
}

// checkout is one task's work on one repository.
type checkout struct {
	h                           *module.Handle
	args                        *gitArgs
	program, umask              string
	repo, dest, remote, version string
	gitDir                      string
	bare                        bool
	depth                       []string          // the option, if there is a depth
	refs                        map[string]string // the remote's, once they have been asked for
	result                      *value.Dict
}

func runGit(h *module.Handle, args *gitArgs) *value.Dict {
	c := newCheckout(h, args)
	if c.dest == "" || !h.Exists(c.gitDir+"/config") {
		if h.Check || !args.Clone {
			return c.report("", c.remoteHead(), true)
		}
		c.clone()
		return c.finish("", true)
	}
	before := c.head()
	if module.Add(c.result, "before", before); args.Update {
		return c.update(before)
	}
	module.Add(c.result, "after", before)
	c.archive()
	return c.result
}

func newCheckout(h *module.Handle, args *gitArgs) *checkout {
	noOptions(h, "repo", args.Repo, "version", args.Version, "remote", args.Remote, "refspec", args.Refspec)
	// A name that was read from a file still has its line break.
	word := func(given string) string {
		text := strings.TrimSpace(h.Word(given))
		platform.Operands(h, text)
		return text
	}
	c := &checkout{
		h: h, args: args, program: args.Executable, repo: word(args.Repo), remote: word(args.Remote), version: word(args.Version),
		bare: args.Bare, result: module.Fields("changed", false),
	}
	if c.program == "" {
		c.program = h.Require("git")
	}
	mask, isText := args.Umask.(value.Str)
	if args.Umask != value.None && !isText {
		h.Fail("umask must be defined as a quoted octal integer")
	} else if _, err := strconv.ParseUint(mask.Text, 8, 12); isText && err != nil {
		h.Fail("umask must be an octal integer", "details", err.Error())
	}
	if strings.HasPrefix(h.Env.ExpandHome(args.Repo), "/") {
		c.repo = "file://" + c.repo
	}
	if c.umask = mask.Text; args.Depth != 0 {
		c.depth = []string{"--depth", strconv.Itoa(args.Depth)}
	}
	h.Env = append(h.Env, "LC_ALL=C", "LANGUAGE=C", "GIT_SSH_COMMAND="+sshCommand(h, args))
	if args.Dest != "" {
		c.dest = h.Abs(args.Dest)
		c.findGitDir()
	} else if args.Clone {
		h.Fail("the destination directory must be specified unless clone=no")
	}
	module.Add(c.result, "before", nil)
	return c
}

func sshCommand(h *module.Handle, args *gitArgs) string {
	command := "ssh"
	if program := h.Env.Get("GIT_SSH"); program != "" {
		command = program
	} else if line := h.Env.Get("GIT_SSH_COMMAND"); line != "" {
		command = line
	}
	// ssh heeds the first value of an option, so the author's own come first.
	command += " " + h.Env.Get("GIT_SSH_OPTS") + " " + args.SSHOpts + " -o BatchMode=yes"
	if args.AcceptHostkey {
		command += " -o StrictHostKeyChecking=no"
	} else if args.AcceptNewhostkey {
		command += " -o StrictHostKeyChecking=accept-new"
	}
	if key := args.KeyFile; key != "" {
		command += " -i " + shlex.Join(key) + " -o IdentitiesOnly=yes"
	}
	return command
}

// findGitDir follows a .git file, and moves the repository if separate_git_dir wants it elsewhere.
func (c *checkout) findGitDir() {
	h := c.h
	if c.gitDir = c.dest; !c.bare {
		c.gitDir += "/.git"
	}
	if pointer, err := h.ReadText(c.gitDir); err == nil {
		target, valid := strings.CutPrefix(strings.TrimSpace(pointer), "gitdir: ")
		if c.gitDir = target; !strings.HasPrefix(target, "/") {
			c.gitDir = c.dest + "/" + target
		}
		if !valid || !h.IsDir(c.gitDir) {
			h.Fail("Current repo does not have a valid reference to a separate Git dir or it refers to the invalid path", "details", c.gitDir+" is not a directory")
		}
	}
	wanted := h.RealPath(c.args.SeparateGitDir)
	if c.args.SeparateGitDir == "" || !h.Exists(c.gitDir) || wanted == h.RealPath(c.gitDir) {
		return
	}
	if module.Add(c.result, "changed", true); h.Check {
		return
	} else if h.Exists(wanted) {
		h.Failf("Separate-git-dir path %s already exists.", wanted)
	}
	h.MustRun(module.Command{Args: []string{"mv", "--", c.gitDir, wanted}}) // which crosses file systems
	h.Must(h.WriteFile(c.dest+"/.git", "gitdir: "+wanted))
	module.Add(c.result, "git_dir_before", c.gitDir, "git_dir_now", wanted)
	c.gitDir = wanted
}

func (c *checkout) command(effect module.Effect, args ...string) module.Command {
	command := module.Command{Args: append([]string{c.program}, args...), Effect: effect, Umask: c.umask}
	if c.h.IsDir(c.dest) {
		command.Dir = c.dest
	}
	if effect != module.Changes {
		command.Env = []string{"GIT_OPTIONAL_LOCKS=0"} // or status would rewrite the index
	}
	return command
}

// ask returns what a reading command prints.
func (c *checkout) ask(args ...string) string {
	return strings.TrimRight(c.h.Run(c.command(module.Reads, args...)).Stdout, "\n")
}

// change runs a command that must succeed.
func (c *checkout) change(failure string, args ...string) {
	command := c.command(module.Changes, args...)
	if out := c.h.Run(command); out.Code != 0 {
		if strings.HasSuffix(failure, ": ") {
			failure += module.HideCredentials(out.Stdout + " " + out.Stderr)
		}
		c.h.Fail(failure, "stdout", out.Stdout, "stderr", module.HideCredentials(out.Stderr), "rc", out.Code, "cmd", command.String())
	}
}

func (c *checkout) head() string { return c.ask("rev-parse", "HEAD") }

func (c *checkout) update(before string) *value.Dict {
	h := c.h
	h.NoProbe() // the remote has to be asked in any case
	modified := !c.bare && c.ask("status", "--porcelain", "--untracked-files=no") != ""
	if notice := "Local modifications exist in the destination: " + c.dest; modified && !c.args.Force {
		h.FailWith(c.result, notice+" (force=no).")
	} else if modified && !h.Check {
		h.MustRun(c.command(module.Changes, "reset", "--hard", "HEAD"))
		module.Add(c.result, "msg", notice)
	}
	address := c.ask("ls-remote", "--get-url", c.remote)
	moved := strings.TrimRight(address, "/") != strings.TrimRight(c.repo, "/")
	if module.Add(c.result, "remote_url_changed", moved); h.Check {
		after := c.remoteHead()
		return c.report(before, after, before != after || moved)
	}
	if moved {
		c.change("Failed to set a new url "+module.HideCredentials(c.repo)+" for "+c.remote+": ", "remote", "set-url", c.remote, c.repo)
	}
	c.fetch()
	return c.finish(before, modified || moved)
}

// finish moves the working tree and its submodules to the version.
func (c *checkout) finish(before string, changed bool) *value.Dict {
	if !c.bare {
		c.switchVersion()
		if c.args.Recursive && c.updateSubmodules() {
			changed = true
			module.Add(c.result, "submodules_changed", true)
		}
	}
	after := c.head()
	c.report(before, after, changed || before != after)
	c.archive()
	return c.result
}

func (c *checkout) report(before, after string, changed bool) *value.Dict {
	if module.Add(c.result, "after", after); changed {
		module.Add(c.result, "changed", true)
	}
	if c.h.Diff && before == "" {
		module.Add(c.result, "diff", module.Fields("prepared", ">> Newly checked out "+after))
	} else if c.h.Diff && before != after {
		module.Add(c.result, "diff", module.Fields("prepared", c.diff(before, after)))
	}
	return c.result
}

func (c *checkout) diff(before, after string) string {
	h, args := c.h, []string{"diff", before, after}
	if h.Check {
		// The new commits are fetched into a throwaway clone, so that the checkout stays as it is.
		scratch := h.TempDir() + "/preview"
		h.Run(c.command(module.Consults, "clone", "--quiet", "--bare", "--shared", c.dest, scratch))
		h.Run(c.command(module.Consults, "--git-dir", scratch, "fetch", "--quiet", c.repo, "+refs/heads/*:refs/preview/*", "+refs/tags/*:refs/tags/*"))
		args = append([]string{"--git-dir", scratch}, args...)
	}
	switch out := h.Run(c.command(module.Reads, args...)); {
	case out.Code != 0:
		return ">> Failed to get proper diff between " + before + " and " + after + ":\n>> " + out.Stderr
	case out.Stdout == "":
		return ">> No visual differences between " + before + " and " + after
	default:
		return out.Stdout
	}
}
