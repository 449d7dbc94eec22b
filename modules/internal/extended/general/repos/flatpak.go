package repos

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type flatpakArgs struct {
	Name           []string `is:"required" doc:"Applications, by id, by reference or by the address of a .flatpakref file."`
	Remote         string   `default:"flathub" doc:"The repository that has them."`
	Method         string   `default:"system" choices:"user|system" doc:"For whom they are installed."`
	State          string   `default:"present" choices:"absent|present|latest" doc:"What they are to be."`
	NoDependencies bool     `default:"false" doc:"Leave out the runtimes that they need."`
	Executable     string   `type:"path" default:"flatpak" doc:"The program."`
}

var flatpakSpec = module.Spec{
	Name:  "community.general.flatpak",
	Doc:   "Installs, updates and removes Flatpak applications.",
	Check: true,
	Result: &ir.Record{Name: "flatpak", Fields: []ir.Field{
		{Name: "command", Type: ir.Str}, {Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "flatpak with a local repository",
	Main:          module.Func[flatpakArgs](manageFlatpak),
}

type flatpak struct {
	*module.Handle
	program, scope string
	result         *value.Dict // tells of the last command
}

func (f *flatpak) run(effect module.Effect, args ...string) string {
	argv := append([]string{f.program}, args...)
	if module.Add(f.result, "command", strings.Join(argv, " ")); effect == module.Changes && f.Check {
		return ""
	}
	out := f.MustRun(module.Command{Args: f.Expanded(argv...), Effect: effect, Env: []string{"LANGUAGE=C", "LC_ALL=C"}})
	module.Add(f.result, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
	return out.Stdout
}

func (f *flatpak) change(args ...[]string) {
	if isOlder(f.run(module.Reads, "--version"), 1, 2) {
		f.Refuse("a flatpak before 1.2")
	}
	words := slices.Concat(args...)
	if out := f.run(module.Changes, words...); words[0] != "update" || !strings.Contains(out, "Nothing to do.") {
		f.result.Set("changed", value.True)
	}
}

func manageFlatpak(h *module.Handle, args *flatpakArgs) *value.Dict {
	f := &flatpak{h, h.Which(args.Executable), "--" + args.Method, module.Fields("changed", false)}
	if f.program == "" {
		h.Failf("Executable '%s' was not found on the system.", args.Executable)
	}
	platform.Operands(h, append(args.Name, args.Remote)...)
	listing := strings.ToLower(f.run(module.Consults, "list", f.scope))
	var installed, addresses, missing []string
	for _, name := range args.Name {
		switch id := flatpakID(name); {
		case isListed(listing, strings.ToLower(id)):
			installed = append(installed, id)
		case isAddress(name):
			addresses = append(addresses, name)
		default:
			missing = append(missing, name)
		}
	}
	options := append([]string{f.scope, "--noninteractive"}, platform.Flag("--no-deps", args.NoDependencies)...)
	if args.State == "absent" {
		if installed != nil {
			f.change([]string{"uninstall", "--noninteractive", f.scope}, f.spelt(installed))
		}
		return f.result
	}
	if args.State == "latest" && installed != nil {
		f.change([]string{"update"}, options, f.spelt(installed))
	}
	if addresses != nil {
		f.change([]string{"install"}, options, addresses)
	}
	if missing != nil {
		f.change([]string{"install"}, options, []string{args.Remote}, missing)
	}
	return f.result
}

// isListed does not take a whole id for the start of a longer one, as the reference does. Other names may be any part of a line.
func isListed(listing, id string) bool {
	if strings.Count(id, ".") < 2 || strings.Contains(id, "/") {
		return strings.Contains(listing, id)
	}
	return slices.Contains(strings.Fields(strings.ReplaceAll(listing, "/", " ")), id)
}

// spelt returns the ids of installed applications in their own case.
func (f *flatpak) spelt(ids []string) (exact []string) {
	applications := strings.Fields(f.run(module.Consults, "list", f.scope, "--app", "--columns=application"))
	for _, id := range ids {
		at := slices.IndexFunc(applications, func(other string) bool { return strings.EqualFold(id, other) })
		if at < 0 {
			f.FailWith(f.result, "Flatpak removal failed: Could not match any installed flatpaks to the name `"+id+"`. If you used a URL, try using the reverse DNS name of the flatpak")
		}
		exact = append(exact, applications[at])
	}
	return exact
}

func isAddress(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")
}

// flatpakID finds the id in an address, or in a reference such as app/org.gnome.Maps/x86_64/stable.
func flatpakID(name string) string {
	if isAddress(name) {
		file := path.Base(web.PathOf(name))
		return strings.TrimSuffix(file, path.Ext(file))
	}
	isOdd := func(word string) bool {
		return word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	}
	for part := range strings.SplitSeq(name, "/") {
		if words := strings.Split(part, "."); len(words) > 1 && pystr.IsLower(words[0]) && !slices.ContainsFunc(words[1:], isOdd) {
			return part
		}
	}
	return name
}
