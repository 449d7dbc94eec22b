package distros

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type zypperArgs struct {
	Name                []string `aliases:"pkg" is:"required" doc:"Packages, with a version or a leading '-' to remove one; files or URLs; '*' for all."`
	State               string   `default:"present" choices:"absent|installed|latest|present|removed|dist-upgrade" doc:"What they are to be."`
	Type                string   `default:"package" choices:"package|patch|pattern|product|srcpackage|application" doc:"What the names stand for."`
	UpdateCache         bool     `aliases:"refresh" default:"false" doc:"Refresh the repositories first."`
	DisableGPGCheck     bool     `default:"false" doc:"Accept unsigned packages."`
	AutoImportKeys      bool     `default:"false" doc:"Trust new keys of the repositories."`
	DisableRecommends   bool     `default:"true" doc:"Leave out recommended packages."`
	Force               bool     `default:"false" doc:"Install even what is installed, older, or another vendor's."`
	ForceResolution     bool     `default:"false" doc:"Let the solver remove what is in the way."`
	Oldpackage          bool     `default:"false" doc:"Accept a lower version. A name with a version implies it."`
	AllowVendorChange   bool     `default:"false" doc:"Let dist-upgrade change a package's vendor."`
	Replacefiles        bool     `default:"false" doc:"Overwrite other packages' files."`
	CleanDeps           bool     `default:"false" doc:"Also remove what nothing needs any more."`
	SkipPostErrors      bool     `default:"false" doc:"Go on after a package's script has failed."`
	SimpleErrors        bool     `default:"false" doc:"Report zypper's messages in place of its XML."`
	Quiet               bool     `default:"true" doc:"Pass '--quiet'."`
	ExtraArgs           string   `doc:"Further words, after the verb."`
	ExtraArgsPrecommand string   `doc:"Further words, before the verb."`
}

var zypperSpec = module.Spec{
	Name:  "community.general.zypper",
	Doc:   "Installs, upgrades and removes SUSE's packages, patterns and patches.",
	Check: true, Diff: true,
	Result: &ir.Record{Name: "zypper", Fields: []ir.Field{
		{Name: "name", Type: ir.Strs}, {Name: "state", Type: ir.Str}, {Name: "update_cache", Type: ir.Bool}, {Name: "cmd", Type: ir.Strs},
		{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: "zypper with a local repository",
	Main:          module.Func[zypperArgs](manageSUSE),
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

func zypperCommand(h *module.Handle, args *zypperArgs, verb string) []string {
	installs := verb != "search" && verb != "remove" && verb != "refresh"
	argv := slices.Concat([]string{h.Require("zypper"), "--non-interactive", "--xmlout"}, platform.Flag("--quiet", args.Quiet),
		strings.Fields(args.ExtraArgsPrecommand))
	if wrapper := "/usr/sbin/transactional-update"; h.Exists(wrapper) && strings.Contains(platform.Root.Text("/proc/mounts"), " / btrfs ro") {
		argv = append([]string{wrapper, "--continue", "--drop-if-no-change", "--quiet", "run"}, argv...)
	}
	if installs || verb == "refresh" {
		argv = append(argv, slices.Concat(platform.Flag("--no-gpg-checks", args.DisableGPGCheck),
			platform.Flag("--gpg-auto-import-keys", args.AutoImportKeys))...)
	} else if verb == "search" {
		argv = append(argv, "--disable-repositories")
	}
	if argv = append(argv, verb); verb != "patch" && verb != "dist-upgrade" && verb != "refresh" {
		argv = append(argv, "--type", args.Type)
	}
	if h.Check && verb != "search" {
		argv = append(argv, "--dry-run")
	}
	if installs {
		argv = append(append(argv, "--auto-agree-with-licenses"), slices.Concat(platform.Flag("--no-recommends", args.DisableRecommends), platform.Flag("--force", args.Force), platform.Flag("--force-resolution", args.ForceResolution), platform.Flag("--oldpackage", args.Oldpackage), platform.Flag("--replacefiles", args.Replacefiles))...)
	}
	switch verb {
	case "remove":
		argv = append(argv, platform.Flag("--clean-deps", args.CleanDeps)...)
	case "dist-upgrade":
		argv = append(argv, platform.Flag("--allow-vendor-change", args.AllowVendorChange)...)
	case "search", "refresh":
		return argv
	}
	return append(argv, strings.Fields(args.ExtraArgs)...)
}

// runZypper runs a command, and once more if zypper has upgraded itself on the way.
func runZypper(h *module.Handle, args *zypperArgs, effect module.Effect, argv []string) ([]solvable, module.Output) {
	var all []solvable
	for first := true; ; first = false {
		out := h.Run(module.Command{Args: h.Expanded(argv...), Effect: effect})
		solvables, messages, whole := parseZypper(out.Stdout)
		if all = append(all, solvables...); args.SimpleErrors && messages != nil {
			out.Stdout = strings.Join(messages, " \n")
		}
		complaint := fmt.Sprintf("Zypper run command failed with return code %d.", out.Code)
		switch searched := effect == module.Reads; {
		case !whole:
			complaint = "Failed to parse zypper xml output: it is cut short"
		case out.Code == 0 || out.Code == zypperWantsReboot || searched && (out.Code == zypperNotFound || out.Code == zypperSkippedRepository):
			return all, out
		case first && (out.Code == zypperWantsRestart || out.Code == zypperScriptFailed && args.SkipPostErrors):
			continue
		case out.Code == zypperNotFound && messages != nil:
			complaint = messages[len(messages)-1]
		}
		h.Fail(complaint, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr, "cmd", argv)
	}
}

// suseRequest is an item of `name` other than a file.
type suseRequest struct {
	name, bound string
	unwanted    bool
}

func parseSUSERequests(h *module.Handle, args *zypperArgs, items []string) (requests []suseRequest, files []string) {
	for _, item := range items {
		if strings.Contains(item, "://") || strings.HasSuffix(item, ".rpm") {
			files = append(files, item)
			continue
		}
		if removes(args.State) && item[0] == '+' {
			h.Fail("Can not combine '+' prefix with state=remove/absent.")
		}
		r := suseRequest{name: strings.TrimLeft(item, "+-~"), unwanted: removes(args.State) || item[0] == '-' || item[0] == '~'}
		if at := strings.IndexAny(r.name, "<>="); at >= 0 {
			r.name, r.bound = r.name[:at], r.name[at:]
		}
		requests = append(requests, r)
	}
	return requests, files
}

// planSUSE returns the command that is needed, or nil.
func planSUSE(h *module.Handle, args *zypperArgs, items []string) []string {
	state := args.State
	if everything := slices.Equal(items, []string{"*"}); !everything && state == "dist-upgrade" {
		h.Fail("Can not dist-upgrade specific packages.")
	} else if everything && args.Type == "patch" && (state == "latest" || state == "dist-upgrade") {
		return zypperCommand(h, args, "patch")
	} else if everything && (state == "latest" || state == "dist-upgrade") {
		return zypperCommand(h, args, strings.Replace(state, "latest", "update", 1))
	}
	requests, operands := parseSUSERequests(h, args, items)
	if removes(args.State) && operands != nil {
		h.Fail("Can not remove via URL.")
	} else if removes(args.State) && args.Type == "patch" {
		h.Fail("Can not remove patches.")
	}
	var installed []solvable
	if state != "latest" && requests != nil {
		search := append(zypperCommand(h, args, "search"), "--match-exact", "--details", "--installed-only")
		for _, r := range requests {
			search = append(search, r.name)
		}
		installed, _ = runZypper(h, args, module.Reads, search)
	}
	for _, r := range requests {
		there := slices.ContainsFunc(installed, func(s solvable) bool { return s.name == r.name })
		switch {
		case there != r.unwanted && state != "latest" && (r.bound == "" || r.unwanted):
		case removes(args.State):
			operands = append(operands, r.name+r.bound)
		case r.unwanted:
			operands = append(operands, "-"+r.name+r.bound)
		default:
			if operands = append(operands, "+"+r.name+r.bound); r.bound != "" {
				args.Oldpackage = true
				h.Values().Set("oldpackage", value.True)
			}
		}
	}
	if operands == nil {
		return nil
	} else if removes(args.State) {
		return append(zypperCommand(h, args, "remove"), operands...)
	}
	return append(append(zypperCommand(h, args, "install"), "--"), operands...)
}

func manageSUSE(h *module.Handle, args *zypperArgs) *value.Dict {
	platform.SpeakPlainly(h)
	items := slices.DeleteFunc(args.Name, func(item string) bool { return item == "" })
	if args.UpdateCache && !h.Check {
		runZypper(h, args, module.Changes, zypperCommand(h, args, "refresh"))
	}
	result := module.Fields("name", items, "state", args.State, "update_cache", args.UpdateCache, "rc", 0)
	var touched []solvable
	if argv := planSUSE(h, args, items); argv != nil {
		var out module.Output
		touched, out = runZypper(h, args, rehearsable(h), argv)
		if module.Add(result, "cmd", argv, "rc", out.Code); touched != nil {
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
