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

var gitSpec = module.Spec{
	Name:  "ansible.builtin.git",
	Doc:   "Clones a git repository, and keeps the checkout at a version.",
	Check: true, Diff: true, TestedAgainst: "git",
	Params: []argspec.Param{
		{Name: "repo", Aliases: []string{"name"}, Required: true, Doc: "The repository's address."},
		{Name: "dest", Type: argspec.Path, Doc: "The folder of the checkout."},
		{Name: "version", Default: "HEAD", Doc: "A branch, a tag or a commit."},
		{Name: "remote", Default: "origin", Doc: "The name of the remote."},
		{Name: "refspec", Doc: "A further refspec to fetch."},
		{Name: "reference", Doc: "A repository to borrow objects from."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Throw local changes away."},
		{Name: "depth", Type: argspec.Int, Doc: "Fetch only this much history."},
		{Name: "single_branch", Type: argspec.Bool, Default: false, Doc: "Clone only one branch."},
		{Name: "clone", Type: argspec.Bool, Default: true, Doc: "Clone if there is no checkout."},
		{Name: "update", Type: argspec.Bool, Default: true, Doc: "Fetch into a checkout that is there."},
		{Name: "bare", Type: argspec.Bool, Default: false, Doc: "Keep no working tree."},
		{Name: "separate_git_dir", Type: argspec.Path, Doc: "Keep the repository here, apart from the working tree."},
		{Name: "recursive", Type: argspec.Bool, Default: true, Doc: "Update submodules too."},
		{Name: "track_submodules", Type: argspec.Bool, Default: false, Doc: "Take each submodule's latest commit."},
		{Name: "verify_commit", Type: argspec.Bool, Default: false, Doc: "Check the version's signature."},
		{Name: "gpg_allowlist", Aliases: []string{"gpg_whitelist"}, Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "The fingerprints that may have signed it."},
		{Name: "accept_hostkey", Type: argspec.Bool, Default: false, Doc: "Accept any SSH host key."},
		{Name: "accept_newhostkey", Type: argspec.Bool, Default: false, Doc: "Accept the key of an unknown SSH host."},
		{Name: "key_file", Type: argspec.Path, Doc: "The SSH key to use."},
		{Name: "ssh_opts", Doc: "More options for ssh."},
		{Name: "executable", Type: argspec.Path, Doc: "The git program."},
		{Name: "umask", Type: argspec.Raw, Doc: "The umask for git, as octal text."},
		{Name: "archive", Type: argspec.Path, Doc: "Also write the version to this .zip, .tar, .tar.gz or .tgz file."},
		{Name: "archive_prefix", Doc: "What to put before each name in it."},
	},
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"separate_git_dir", "bare"}, {"accept_hostkey", "accept_newhostkey"}},
		RequiredBy:        []argspec.Requirement{{Param: "archive_prefix", Needs: []string{"archive"}}},
	},
	Result: &ir.Record{Name: "git", Fields: []ir.Field{
		{Name: "before"}, {Name: "after", Type: ir.Str}, {Name: "remote_url_changed", Type: ir.Bool}, {Name: "submodules_changed", Type: ir.Bool},
		{Name: "git_dir_before", Type: ir.Str}, {Name: "git_dir_now", Type: ir.Str},
	}},
	Run: runGit,
}

// checkout is one task's work on one repository.
type checkout struct {
	h                           *module.Handle
	program, umask              string
	repo, dest, remote, version string
	gitDir                      string
	bare                        bool
	depth                       []string          // the option, if there is a depth
	refs                        map[string]string // the remote's, once they have been asked for
	result                      *value.Dict
}

func runGit(h *module.Handle) *value.Dict {
	c := newCheckout(h)
	if c.dest == "" || !h.Exists(c.gitDir+"/config") {
		if h.Check || !h.Bool("clone") {
			return c.report("", c.remoteHead(), true)
		}
		c.clone()
		return c.finish("", true)
	}
	before := c.head()
	if module.Add(c.result, "before", before); h.Bool("update") {
		return c.update(before)
	}
	module.Add(c.result, "after", before)
	c.archive()
	return c.result
}

func newCheckout(h *module.Handle) *checkout {
	noOptions(h, "repo", "version", "remote", "refspec")
	// A name that was read from a file still has its line break.
	word := func(param string) string {
		text := strings.TrimSpace(h.Word(param))
		platform.Operands(h, text)
		return text
	}
	c := &checkout{
		h: h, program: h.Str("executable"), repo: word("repo"), remote: word("remote"), version: word("version"),
		bare: h.Bool("bare"), result: module.Fields("changed", false),
	}
	if c.program == "" {
		c.program = h.Require("git")
	}
	if mask, isText := h.Arg("umask").(value.Str); h.Given("umask") && !isText {
		h.Fail("umask must be defined as a quoted octal integer")
	} else if _, err := strconv.ParseUint(mask.Text, 8, 12); isText && err != nil {
		h.Fail("umask must be an octal integer", "details", err.Error())
	}
	if strings.HasPrefix(h.Env.ExpandHome(h.Str("repo")), "/") {
		c.repo = "file://" + c.repo
	}
	if c.umask = h.Str("umask"); h.Int("depth") != 0 {
		c.depth = []string{"--depth", h.Str("depth")}
	}
	h.Env = append(h.Env, "LC_ALL=C", "LANGUAGE=C", "GIT_SSH_COMMAND="+sshCommand(h))
	if h.Str("dest") != "" {
		c.dest = h.Abs(h.Str("dest"))
		c.findGitDir()
	} else if h.Bool("clone") {
		h.Fail("the destination directory must be specified unless clone=no")
	}
	module.Add(c.result, "before", nil)
	return c
}

func sshCommand(h *module.Handle) string {
	command := "ssh"
	if program := h.Env.Get("GIT_SSH"); program != "" {
		command = program
	} else if line := h.Env.Get("GIT_SSH_COMMAND"); line != "" {
		command = line
	}
	// ssh heeds the first value of an option, so the author's own come first.
	command += " " + h.Env.Get("GIT_SSH_OPTS") + " " + h.Str("ssh_opts") + " -o BatchMode=yes"
	if h.Bool("accept_hostkey") {
		command += " -o StrictHostKeyChecking=no"
	} else if h.Bool("accept_newhostkey") {
		command += " -o StrictHostKeyChecking=accept-new"
	}
	if key := h.Str("key_file"); key != "" {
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
	wanted := h.RealPath(h.Str("separate_git_dir"))
	if h.Str("separate_git_dir") == "" || !h.Exists(c.gitDir) || wanted == h.RealPath(c.gitDir) {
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
	if notice := "Local modifications exist in the destination: " + c.dest; modified && !h.Bool("force") {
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
		if c.h.Bool("recursive") && c.updateSubmodules() {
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
