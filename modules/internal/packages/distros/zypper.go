package distros

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var zypperSpec = module.Spec{
	Name:  "community.general.zypper",
	Doc:   "Installs, upgrades and removes SUSE's packages, patterns and patches.",
	Check: true, Diff: true,
	Params: []argspec.Param{
		{Name: "name", Aliases: []string{"pkg"}, Required: true, Type: argspec.List, Elements: argspec.Str,
			Doc: "Packages, with a version or a leading `-` to remove one; files or URLs; `*` for all."},
		{Name: "state", Default: "present", Choices: []string{"absent", "installed", "latest", "present", "removed", "dist-upgrade"}, Doc: "What they are to be."},
		{Name: "type", Default: "package", Choices: []string{"package", "patch", "pattern", "product", "srcpackage", "application"}, Doc: "What the names stand for."},
		{Name: "update_cache", Aliases: []string{"refresh"}, Type: argspec.Bool, Default: false, Doc: "Refresh the repositories first."},
		{Name: "disable_gpg_check", Type: argspec.Bool, Default: false, Doc: "Accept unsigned packages."},
		{Name: "auto_import_keys", Type: argspec.Bool, Default: false, Doc: "Trust new keys of the repositories."},
		{Name: "disable_recommends", Type: argspec.Bool, Default: true, Doc: "Leave out recommended packages."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Install even what is installed, older, or another vendor's."},
		{Name: "force_resolution", Type: argspec.Bool, Default: false, Doc: "Let the solver remove what is in the way."},
		{Name: "oldpackage", Type: argspec.Bool, Default: false, Doc: "Accept a lower version. A name with a version implies it."},
		{Name: "allow_vendor_change", Type: argspec.Bool, Default: false, Doc: "Let dist-upgrade change a package's vendor."},
		{Name: "replacefiles", Type: argspec.Bool, Default: false, Doc: "Overwrite other packages' files."},
		{Name: "clean_deps", Type: argspec.Bool, Default: false, Doc: "Also remove what nothing needs any more."},
		{Name: "skip_post_errors", Type: argspec.Bool, Default: false, Doc: "Go on after a package's script has failed."},
		{Name: "simple_errors", Type: argspec.Bool, Default: false, Doc: "Report zypper's messages in place of its XML."},
		{Name: "quiet", Type: argspec.Bool, Default: true, Doc: "Pass `--quiet`."},
		{Name: "extra_args", Doc: "Further words, after the verb."},
		{Name: "extra_args_precommand", Doc: "Further words, before the verb."},
	},
	Result: &ir.Record{Name: "zypper", Fields: []ir.Field{
		{Name: "name", Type: ir.Strs}, {Name: "state", Type: ir.Str}, {Name: "update_cache", Type: ir.Bool}, {Name: "cmd", Type: ir.Strs},
		{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: "zypper with a local repository",
	Run:           manageSUSE,
}

// The exit codes of zypper that need more than a failure.
const (
	zypperWantsReboot, zypperWantsRestart, zypperNotFound = 102, 103, 104
	zypperSkippedRepository, zypperScriptFailed           = 106, 107
)

// solvable is a package in zypper's XML, with the name of the element that it stands in.
type solvable struct{ name, edition, oldEdition, group string }

// parseZypper reads the little of zypper's XML that matters. encoding/xml would add 200 KB to the agent.
func parseZypper(report string) (solvables []solvable, messages []string, ok bool) {
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&amp;", "&")
	group := ""
	for piece := range strings.SplitSeq(report, "<") {
		tag, text, _ := strings.Cut(piece, ">")
		attribute := func(name string) string {
			_, rest, _ := strings.Cut(tag, " "+name+`="`)
			content, _, _ := strings.Cut(rest, `"`)
			return unescape.Replace(content)
		}
		switch element, _, _ := strings.Cut(tag, " "); {
		case element == "solvable":
			solvables = append(solvables, solvable{attribute("name"), attribute("edition"), attribute("edition-old"), group})
		case element == "message":
			messages = append(messages, unescape.Replace(text))
		case strings.HasPrefix(element, "to-"):
			group = element
		}
	}
	return solvables, messages, strings.Contains(report, "</stream>")
}

func zypperCommand(h *module.Handle, verb string) []string {
	installs := verb != "search" && verb != "remove" && verb != "refresh"
	args := slices.Concat([]string{h.Require("zypper"), "--non-interactive", "--xmlout"}, platform.Flags(h, "quiet", "--quiet"),
		strings.Fields(h.Str("extra_args_precommand")))
	if wrapper := "/usr/sbin/transactional-update"; h.Exists(wrapper) && strings.Contains(platform.Root.Text("/proc/mounts"), " / btrfs ro") {
		args = append([]string{wrapper, "--continue", "--drop-if-no-change", "--quiet", "run"}, args...)
	}
	if installs || verb == "refresh" {
		args = append(args, platform.Flags(h, "disable_gpg_check", "--no-gpg-checks", "auto_import_keys", "--gpg-auto-import-keys")...)
	} else if verb == "search" {
		args = append(args, "--disable-repositories")
	}
	if args = append(args, verb); verb != "patch" && verb != "dist-upgrade" && verb != "refresh" {
		args = append(args, "--type", h.Str("type"))
	}
	if h.Check && verb != "search" {
		args = append(args, "--dry-run")
	}
	if installs {
		args = append(append(args, "--auto-agree-with-licenses"), platform.Flags(h, "disable_recommends", "--no-recommends", "force", "--force",
			"force_resolution", "--force-resolution", "oldpackage", "--oldpackage", "replacefiles", "--replacefiles")...)
	}
	switch verb {
	case "remove":
		args = append(args, platform.Flags(h, "clean_deps", "--clean-deps")...)
	case "dist-upgrade":
		args = append(args, platform.Flags(h, "allow_vendor_change", "--allow-vendor-change")...)
	case "search", "refresh":
		return args
	}
	return append(args, strings.Fields(h.Str("extra_args"))...)
}

// runZypper runs a command, and once more if zypper has upgraded itself on the way.
func runZypper(h *module.Handle, effect module.Effect, args []string) ([]solvable, module.Output) {
	var all []solvable
	for first := true; ; first = false {
		out := h.Run(module.Command{Args: h.Expanded(args...), Effect: effect})
		solvables, messages, whole := parseZypper(out.Stdout)
		if all = append(all, solvables...); h.Bool("simple_errors") && messages != nil {
			out.Stdout = strings.Join(messages, " \n")
		}
		complaint := fmt.Sprintf("Zypper run command failed with return code %d.", out.Code)
		switch searched := effect == module.Reads; {
		case !whole:
			complaint = "Failed to parse zypper xml output: it is cut short"
		case out.Code == 0 || out.Code == zypperWantsReboot || searched && (out.Code == zypperNotFound || out.Code == zypperSkippedRepository):
			return all, out
		case first && (out.Code == zypperWantsRestart || out.Code == zypperScriptFailed && h.Bool("skip_post_errors")):
			continue
		case out.Code == zypperNotFound && messages != nil:
			complaint = messages[len(messages)-1]
		}
		h.Fail(complaint, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr, "cmd", args)
	}
}

// suseRequest is an item of `name` other than a file.
type suseRequest struct {
	name, bound string
	unwanted    bool
}

func parseSUSERequests(h *module.Handle, items []string) (requests []suseRequest, files []string) {
	for _, item := range items {
		if strings.Contains(item, "://") || strings.HasSuffix(item, ".rpm") {
			files = append(files, item)
			continue
		}
		if removes(h) && item[0] == '+' {
			h.Fail("Can not combine '+' prefix with state=remove/absent.")
		}
		r := suseRequest{name: strings.TrimLeft(item, "+-~"), unwanted: removes(h) || item[0] == '-' || item[0] == '~'}
		if at := strings.IndexAny(r.name, "<>="); at >= 0 {
			r.name, r.bound = r.name[:at], r.name[at:]
		}
		requests = append(requests, r)
	}
	return requests, files
}

// planSUSE returns the command that is needed, or nil.
func planSUSE(h *module.Handle, items []string) []string {
	state := h.Str("state")
	if everything := slices.Equal(items, []string{"*"}); !everything && state == "dist-upgrade" {
		h.Fail("Can not dist-upgrade specific packages.")
	} else if everything && h.Str("type") == "patch" && (state == "latest" || state == "dist-upgrade") {
		return zypperCommand(h, "patch")
	} else if everything && (state == "latest" || state == "dist-upgrade") {
		return zypperCommand(h, strings.Replace(state, "latest", "update", 1))
	}
	requests, operands := parseSUSERequests(h, items)
	if removes(h) && operands != nil {
		h.Fail("Can not remove via URL.")
	} else if removes(h) && h.Str("type") == "patch" {
		h.Fail("Can not remove patches.")
	}
	var installed []solvable
	if state != "latest" && requests != nil {
		search := append(zypperCommand(h, "search"), "--match-exact", "--details", "--installed-only")
		for _, r := range requests {
			search = append(search, r.name)
		}
		installed, _ = runZypper(h, module.Reads, search)
	}
	for _, r := range requests {
		there := slices.ContainsFunc(installed, func(s solvable) bool { return s.name == r.name })
		switch {
		case there != r.unwanted && state != "latest" && (r.bound == "" || r.unwanted):
		case removes(h):
			operands = append(operands, r.name+r.bound)
		case r.unwanted:
			operands = append(operands, "-"+r.name+r.bound)
		default:
			if operands = append(operands, "+"+r.name+r.bound); r.bound != "" {
				h.Values().Set("oldpackage", value.True)
			}
		}
	}
	if operands == nil {
		return nil
	} else if removes(h) {
		return append(zypperCommand(h, "remove"), operands...)
	}
	return append(append(zypperCommand(h, "install"), "--"), operands...)
}

func manageSUSE(h *module.Handle) *value.Dict {
	platform.SpeakPlainly(h)
	items := slices.DeleteFunc(h.Strs("name"), func(item string) bool { return item == "" })
	if h.Bool("update_cache") && !h.Check {
		runZypper(h, module.Changes, zypperCommand(h, "refresh"))
	}
	result := module.Fields("name", items, "state", h.Str("state"), "update_cache", h.Bool("update_cache"), "rc", 0)
	var touched []solvable
	if args := planSUSE(h, items); args != nil {
		var out module.Output
		touched, out = runZypper(h, rehearsable(h), args)
		if module.Add(result, "cmd", args, "rc", out.Code); touched != nil {
			module.Add(result, "stdout", out.Stdout, "stderr", out.Stderr)
		}
	}
	if h.Diff {
		module.Add(result, "diff", module.Fields("prepared", summariseSUSE(touched)))
	}
	return module.Add(result, "changed", touched != nil)
}

func summariseSUSE(touched []solvable) string {
	var summary strings.Builder
	for _, kind := range [...][2]string{{"to-install", "installed"}, {"to-remove", "removed"}, {"to-upgrade", "upgraded"}} {
		var names []string
		for _, s := range touched {
			if s.group == kind[0] && s.group == "to-upgrade" {
				names = append(names, s.name+" ("+s.oldEdition+" => "+s.edition+")")
			} else if s.group == kind[0] {
				names = append(names, s.name)
			}
		}
		if names != nil {
			summary.WriteString(kind[1] + ": " + strings.Join(names, ", ") + "\n")
		}
	}
	return summary.String()
}
