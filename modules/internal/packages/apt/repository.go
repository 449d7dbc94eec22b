package apt

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/internal/packages/pgp"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

const sourcesFolder = "/etc/apt/sources.list.d/"

type aptRepositoryArgs struct {
	Repo        string      `is:"required" doc:"A 'deb' or 'deb-src' line, or 'ppa:OWNER/NAME'."`
	State       string      `default:"present" choices:"absent|present" doc:"Whether the line is to be there."`
	Filename    string      `doc:"The file for a new line, without '.list'. By default it is named after the address."`
	Mode        value.Value `doc:"The permissions of that file."`
	Codename    string      `doc:"The release for a PPA. By default the host's."`
	UpdateCache bool        `aliases:"update-cache" default:"true" doc:"Fetch the package lists after a change, and undo it if that fails."`
	retryArgs
	ValidateCerts    bool `default:"true" doc:"Check Launchpad's certificate."`
	InstallPythonApt bool `default:"true" is:"inert" doc:"Has no effect: playc needs no Python library."`
}

var repositorySpec = module.Spec{
	Name:  "ansible.builtin.apt_repository",
	Doc:   "Adds and removes lines of apt's `.list` files.",
	Check: true, Diff: true,
	Result: &ir.Record{Name: "apt_repository", Fields: []ir.Field{
		{Name: "repo", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "sources_added", Type: ir.Strs},
		{Name: "sources_removed", Type: ir.Strs}, {Name: "diff"},
	}},
	TestedAgainst: "apt with a local repository; PPAs with a stand-in for Launchpad",
	Main:          module.Func[aptRepositoryArgs](manageRepository),
}

// sourceOf returns the source on a line with single spaces, or "" if the line has none.
func sourceOf(line string) (source string, enabled bool) {
	line, disabled := strings.CutPrefix(strings.TrimSpace(line), "#")
	line, _, _ = strings.Cut(line, "#")
	if words := strings.Fields(line); len(words) > 1 && (words[0] == "deb" || words[0] == "deb-src") {
		source = strings.Join(words, " ")
	}
	return source, !disabled
}

// listEdit is a file's content before and after. An empty file is no file.
type listEdit struct{ path, before, after string }

// editList removes a source from a file, or enables it where it is commented out. found reports that it is there.
func editList(content, source string, present bool) (edited string, found bool) {
	var out strings.Builder
	for line := range strings.Lines(content) {
		own, enabled := sourceOf(line)
		found = found || own == source
		if own == source && present && !enabled {
			line = strings.TrimLeft(line, "# \t")
		} else if own == source && !present && enabled {
			continue
		}
		out.WriteString(line)
	}
	return out.String(), found
}

// fileNameFor names a file after a source's address, without its scheme and login.
func fileNameFor(source string) string {
	if _, rest, ok := strings.Cut(source, "]"); ok && strings.Contains(source, " [") {
		source = "deb " + rest
	}
	address := append(strings.Fields(source), "", "")[1]
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if _, rest, ok := strings.Cut(address, "@"); ok {
		address = rest
	}
	return strings.Join(strings.FieldsFunc(address, func(r rune) bool { return !isAlphanumeric(r) }), "_")
}

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func manageRepository(h *module.Handle, args *aptRepositoryArgs) *value.Dict {
	repo, present := args.Repo, args.State == "present"
	if repo == "" {
		h.Fail("Please set argument 'repo' to a non-empty value")
	}
	source, enabled := sourceOf(repo)
	name := fileNameFor(source)
	archive, isPPA := parsePPA(args)
	if isPPA {
		source, name = archive.source(), fileNameFor("deb "+repo+"_"+archive.codename)
	} else if source == "" || !enabled {
		h.Fail("Invalid repository string: " + repo)
	}
	var edits []listEdit
	found, home := false, ""
	for _, file := range append([]string{sourcesFile}, h.Glob(sourcesFolder+"*.list")...) {
		before, _ := h.ReadText(file)
		after, here := editList(before, source, present)
		if found = found || here; after != before {
			edits = append(edits, listEdit{file, before, after})
		}
	}
	if present && !found {
		if home = cmp.Or(args.Filename, name) + ".list"; !strings.Contains(home, "/") {
			home = sourcesFolder + home
		}
		before, _ := h.ReadText(home)
		if after, there := editList(before, source, true); !there {
			if after != "" && !strings.HasSuffix(after, "\n") {
				after += "\n"
			}
			edits = append(edits, listEdit{home, before, after + source + "\n"})
		}
	}
	if edits != nil && isPPA && present {
		archive.trust(h, args)
	}
	if edits != nil && !h.Check {
		applyListEdits(h, args, edits, home)
	}
	return describeListEdits(h, args, edits)
}

func applyListEdits(h *module.Handle, args *aptRepositoryArgs, edits []listEdit, home string) {
	write := func(file, content string, how module.Replacement) {
		if content == "" {
			h.Must(h.Remove(file))
			return
		}
		h.Must(h.MkdirAll(path.Dir(file), 0o755))
		h.Must(h.Replace(h.RealPath(file), strings.NewReader(content), how))
	}
	for _, edit := range edits {
		var how module.Replacement
		if edit.path == home {
			how.Attributes.Mode = module.ModeText(args.Mode)
		}
		write(edit.path, edit.after, how)
	}
	if !args.UpdateCache {
		return
	}
	if complaint := newSession(h, &aptArgs{retryArgs: args.retryArgs}).update(time.Minute); complaint != "" {
		for _, edit := range edits {
			write(edit.path, edit.before, module.Replacement{})
		}
		h.Fail(complaint)
	}
}

// describeListEdits shows only the files that come or go, as ansible-core 2.20 does.
func describeListEdits(h *module.Handle, args *aptRepositoryArgs, edits []listEdit) *value.Dict {
	var added, removed []string
	var diffs []*value.Dict
	for _, edit := range edits {
		diff := module.TextDiff(edit.path, edit.before, edit.after)
		if edit.before == "" {
			added, diffs = append(added, edit.path), append(diffs, module.Add(diff, "before_header", "/dev/null"))
		} else if edit.after == "" {
			removed, diffs = append(removed, edit.path), append(diffs, module.Add(diff, "after_header", "/dev/null"))
		}
	}
	if !h.Diff {
		diffs = nil
	}
	return module.Fields("changed", edits != nil, "repo", args.Repo, "sources_added", added, "sources_removed", removed,
		"state", args.State, "diff", diffs)
}

// ppa is one of Launchpad's personal archives.
type ppa struct{ owner, name, codename string }

func parsePPA(args *aptRepositoryArgs) (ppa, bool) {
	rest, ok := strings.CutPrefix(args.Repo, "ppa:")
	if !ok {
		return ppa{}, false
	}
	owner, name, _ := strings.Cut(rest, "/")
	system := platform.Root.Settings("/etc/os-release")
	return ppa{owner, cmp.Or(name, "ppa"), cmp.Or(args.Codename, system["UBUNTU_CODENAME"], system["VERSION_CODENAME"])}, true
}

func (p ppa) source() string {
	return "deb https://ppa.launchpadcontent.net/" + p.owner + "/" + p.name + "/ubuntu " + p.codename + " main"
}

// trust gives apt the archive's signing key, which Launchpad names.
func (p ppa) trust(h *module.Handle, args *aptRepositoryArgs) {
	answer, err := web.Get(h, "https://api.launchpad.net/1.0/~"+p.owner+"/+archive/"+p.name,
		web.Options{Header: [][2]string{{"Accept", "application/json"}}, Insecure: !args.ValidateCerts})
	if err != nil {
		h.Failf("failed to fetch PPA information, error was: %v", err)
	}
	decoded, _ := pyjson.Decode(string(answer))
	info, _ := decoded.(*value.Dict)
	fingerprint := value.Text(info.At("signing_key_fingerprint"))
	if len(fingerprint) < 40 {
		h.Fail("Launchpad names no signing key for " + args.Repo)
	}
	if h.Check || slices.Contains(trustedIDs(h, "", 16), fingerprint[len(fingerprint)-16:]) {
		return
	}
	if aptKey := h.Which("apt-key"); aptKey != "" {
		receiveKey(h, []string{aptKey}, "hkp://keyserver.ubuntu.com:80", fingerprint)
		return
	}
	answer, err = web.Get(h, "https://keyserver.ubuntu.com/pks/lookup?op=get&options=mr&search=0x"+fingerprint, web.Options{Insecure: !args.ValidateCerts})
	if err != nil {
		h.Failf("Unable to get required signing key %s: %v", fingerprint, err)
	}
	key := pgp.Extract(string(answer), fingerprint)
	if key == nil {
		h.Failf("Unable to get required signing key %s: the key server sent another", fingerprint)
	}
	platform.Save(h, "/etc/apt/trusted.gpg.d/"+fileNameFor("deb "+args.Repo)+".gpg", string(key), module.Attributes{Mode: "0644"})
}
