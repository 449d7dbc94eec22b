package vcs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"playc/modules/module"
)

// remoteRef returns the commit of one of the remote's refs, or "". One question answers for the whole task.
func (c *checkout) remoteRef(name string) string {
	if c.refs == nil {
		c.refs = map[string]string{}
		wanted := []string{"ls-remote", c.repo, "HEAD", "refs/heads/" + c.version, "refs/tags/" + c.version, "refs/tags/" + c.version + "^{}"}
		if c.version == "HEAD" && strings.HasPrefix(name, "refs/heads/") {
			wanted = append(wanted, name)
		}
		for line := range strings.Lines(c.h.MustRun(c.command(module.Consults, wanted...)).Stdout) {
			commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
			c.refs[ref] = commit
		}
	}
	return c.refs[name]
}

func (c *checkout) isBranch() bool {
	return c.version != "HEAD" && c.remoteRef("refs/heads/"+c.version) != ""
}
func (c *checkout) isTag() bool {
	return c.version != "HEAD" && c.remoteRef("refs/tags/"+c.version) != ""
}

// remoteHead is the commit that the version stands for at the remote.
func (c *checkout) remoteHead() string {
	if c.version != "HEAD" {
		return cmp.Or(c.remoteRef("refs/heads/"+c.version), c.remoteRef("refs/tags/"+c.version+"^{}"), c.remoteRef("refs/tags/"+c.version), c.version)
	}
	ref := "HEAD"
	if c.dest != "" && c.h.Exists(c.gitDir+"/config") {
		ref = "refs/heads/" + c.headBranch()
	}
	commit := c.remoteRef(ref)
	if commit == "" {
		c.h.Fail("Could not determine remote revision for HEAD", "stdout", "", "stderr", "", "rc", 0)
	}
	return commit
}

// headBranch is the branch that is checked out or, if none is, the remote's main one.
func (c *checkout) headBranch() string {
	if branch, ok := strings.CutPrefix(c.ask("symbolic-ref", "--quiet", "HEAD"), "refs/heads/"); ok {
		return branch
	}
	remotes := "refs/remotes/" + c.remote + "/"
	branch, ok := strings.CutPrefix(c.ask("symbolic-ref", "--quiet", remotes+"HEAD"), remotes)
	if !ok {
		c.h.Failf("Failed to checkout branch: %s is on no branch, and does not know the remote's HEAD. Name a version", c.dest)
	}
	return branch
}

func (c *checkout) clone() {
	h, refspec := c.h, c.h.Word(c.args.Refspec)
	args := []string{"clone", "--origin", c.remote}
	if c.bare {
		args = []string{"clone", "--bare"}
	}
	named := c.isBranch() || c.isTag()
	shallow := c.depth != nil && (c.version == "HEAD" || refspec != "" || named)
	if shallow {
		args = append(args, c.depth...)
	} else if c.depth != nil {
		h.Warn("Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.")
	}
	if c.args.SingleBranch {
		args = append(args, "--single-branch")
	}
	if named && (shallow && refspec == "" || c.args.SingleBranch) {
		args = append(args, "--branch", c.version)
	}
	if reference := h.Word(c.args.Reference); reference != "" {
		args = append(args, "--reference", reference)
	}
	if separate := c.args.SeparateGitDir; separate != "" {
		args = append(args, "--separate-git-dir="+h.RealPath(separate))
	}
	clone := c.command(module.Changes, append(args, c.repo, c.dest)...)
	if clone.Dir = path.Dir(c.dest); !h.Exists(clone.Dir) {
		h.MustRun(module.Command{Args: []string{"mkdir", "-p", clone.Dir}, Umask: c.umask})
	}
	if h.MustRun(clone); c.bare && c.remote != "origin" {
		h.MustRun(c.command(module.Changes, "remote", "add", c.remote, c.repo))
	}
	if refspec != "" {
		h.MustRun(c.command(module.Changes, slices.Concat([]string{"fetch"}, c.depth, []string{c.remote, refspec})...))
	}
	if c.bare {
		c.verify()
	}
}

func (c *checkout) fetch() {
	args, refspecs := []string{"fetch"}, c.shallowRefspecs()
	switch {
	case refspecs != nil:
		args = append(args, c.depth...)
	case c.bare:
		refspecs = append([]string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}, strings.Fields(c.h.Word(c.args.Refspec))...)
	default:
		args, refspecs = append(args, "--tags"), strings.Fields(c.h.Word(c.args.Refspec))
	}
	if c.args.Force {
		args = append(args, "--force")
	}
	c.change("Failed to download remote objects and refs: ", append(append(args, c.remote), refspecs...)...)
}

// shallowRefspecs names just what a shallow fetch needs. It is nil where the version calls for everything.
func (c *checkout) shallowRefspecs() []string {
	branch := "refs/heads/" + c.version
	switch {
	case c.depth == nil:
	case c.h.Word(c.args.Refspec) != "":
		return []string{c.h.Word(c.args.Refspec)}
	case c.version == "HEAD":
		return []string{c.headBranch()}
	case c.isBranch():
		tracking := []string{"+" + branch + ":refs/remotes/" + c.remote + "/" + c.version}
		if c.ask("symbolic-ref", "--quiet", "HEAD") == branch {
			return tracking
		}
		return append(tracking, "+"+branch+":"+branch)
	case c.isTag():
		return []string{"+refs/tags/" + c.version + ":refs/tags/" + c.version}
	}
	return nil
}

func (c *checkout) switchVersion() {
	branch, failure := c.version, "Failed to checkout "+c.version
	if c.version == "HEAD" {
		branch = c.headBranch()
		failure = "Failed to checkout branch " + branch
	}
	tracking := c.remote + "/" + branch
	switch local := "refs/heads/" + branch; {
	case c.version != "HEAD" && !c.isBranch():
		c.change(failure, "checkout", "--force", c.version)
	case c.version != "HEAD" && c.depth == nil && c.ask("rev-parse", "--quiet", "--verify", local) == "":
		c.change(failure, "checkout", "--track", "-b", branch, tracking)
	default:
		if c.depth != nil && c.ask("rev-parse", "--quiet", "--verify", local) == "" {
			c.change("Failed to fetch branch from remote: "+branch, "fetch", c.depth[0], c.depth[1], c.remote, "+"+local+":"+local, "+"+local+":refs/remotes/"+tracking)
		}
		c.change("Failed to checkout branch "+branch, "checkout", "--force", branch, "--")
		c.change(failure, "reset", "--hard", tracking, "--")
	}
	c.verify()
}

func (c *checkout) verify() {
	h, verb := c.h, "verify-commit"
	if !c.args.VerifyCommit {
		return
	} else if c.ask("cat-file", "-t", "refs/tags/"+c.version) == "tag" {
		verb = "verify-tag"
	}
	out := h.Run(c.command(module.Consults, verb, "--raw", c.version))
	details := module.Fields("stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code)
	if out.Code != 0 {
		h.FailWith(details, `Failed to verify GPG signature of commit/tag "`+c.version+`"`)
	}
	fingerprint := "None"
	for line := range strings.Lines(out.Stderr) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "[GNUPG:]" && fields[1] == "VALIDSIG" {
			fingerprint = fields[2]
			break
		}
	}
	if allowed := c.args.GPGAllowlist; len(allowed) > 0 && !slices.Contains(allowed, fingerprint) {
		h.FailWith(details, `The gpg_allowlist does not include the public key "`+fingerprint+`" for this commit`)
	}
}

// updateSubmodules brings them to their commits, and reports whether any was elsewhere.
func (c *checkout) updateSubmodules() bool {
	h := c.h
	if !h.Exists(c.dest + "/.gitmodules") {
		return false
	}
	// Each line starts with a space, unless its submodule is missing or at another commit.
	status := h.MustRun(c.command(module.Reads, "submodule", "status")).Stdout
	behind := strings.Contains("\n"+status, "\n-") || !c.args.TrackSubmodules && strings.Count("\n"+status, "\n ") != strings.Count(status, "\n")
	if !behind && !c.args.TrackSubmodules {
		return false
	}
	h.MustRun(c.command(module.Changes, "submodule", "sync"))
	args := []string{"submodule", "update", "--init", "--recursive"}
	if c.args.TrackSubmodules {
		args = append(args, "--remote")
	}
	if c.args.Force {
		args = append(args, "--force")
	}
	c.change("Failed to init/update submodules: ", args...)
	return behind || status != h.MustRun(c.command(module.Reads, "submodule", "status")).Stdout
}

// archive writes the version to a file. As in the reference, that alone then decides whether the task changed.
func (c *checkout) archive() {
	h, dest := c.h, c.args.Archive
	if dest == "" {
		return
	} else if module.Add(c.result, "changed", true); h.Check {
		return
	}
	format := map[string]string{".zip": "zip", ".gz": "tar.gz", ".tar": "tar", ".tgz": "tgz"}[path.Ext(dest)]
	if format == "" {
		h.Fail("Unable to get file extension from archive file name : "+dest,
			"details", "Please specify archive as filename with extension. File extension can be one of ['tar', 'tar.gz', 'zip', 'tgz']")
	}
	made := h.TempDir() + "/archive"
	if out := h.Run(c.command(module.Consults, "archive", "--format", format, "--output", made, "--prefix="+h.Word(c.args.ArchivePrefix), c.version)); out.Code != 0 {
		h.Fail("Failed to perform archive operation", "details", "Git archive command failed to create archive "+dest+" using "+c.dest+" directory.Error: "+out.Stderr)
	}
	fresh, _ := h.Digest(made, "sha1")
	if old, _ := h.Digest(dest, "sha1"); old == fresh {
		module.Add(c.result, "changed", false)
		return
	}
	file, err := h.Open(made)
	h.Must(err)
	defer file.Close()
	info, _ := h.Stat(made)
	h.Must(h.Replace(dest, file, module.Replacement{Attributes: module.Attributes{Mode: module.FormatMode(info.Perm())}}))
}
