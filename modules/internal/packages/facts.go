package packages

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/packages/apt"
	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/packages/rpm"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type packageFactsArgs struct {
	Manager  []string `default:"['auto']" refused:"only the managers of Linux's main families are built in" only:"pkg|pkg5|pkgng|pkg_info|openbsd_pkg|portage" doc:"The managers to ask: auto, apk, apt, pacman or rpm."`
	Strategy string   `default:"first" choices:"first|all" doc:"Stop at the first that has packages, or ask all."`
}

var factsSpec = module.Spec{
	Name:          "ansible.builtin.package_facts",
	Doc:           "Sets the fact `packages`: every installed package, with its version.",
	Check:         true,
	Result:        &ir.Record{Name: "package_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	Facts:         []string{"packages"},
	TestedAgainst: "dpkg, rpm",
	Main:          module.Func[packageFactsArgs](listPackages),
}

// lister reports the packages of one manager, and nothing if it is not there.
type lister struct {
	names []string // the first is its `source`
	list  func(h *module.Handle) []*value.Dict
}

var listers = []lister{
	{[]string{"apk"}, listAlpine},
	{[]string{"apt"}, listDebian},
	{[]string{"pacman"}, listArch},
	{[]string{"rpm", "dnf", "dnf5", "yum", "zypper"}, listRPM},
}

func listPackages(h *module.Handle, args *packageFactsArgs) *value.Dict {
	platform.SpeakPlainly(h)
	var order []int
	for _, name := range args.Manager {
		name = strings.ToLower(name)
		if at := slices.IndexFunc(listers, func(l lister) bool { return slices.Contains(l.names, name) }); at >= 0 {
			order = append(order, at)
		} else if name != "auto" {
			h.Fail("Unsupported package managers requested: " + name)
		}
	}
	if hasAuto := len(order) < len(args.Manager); hasAuto {
		for at := range listers {
			order = append(order, at)
		}
	}
	packages := value.NewDict(512)
	for i, at := range order {
		if slices.Contains(order[:i], at) || packages.Len() > 0 && args.Strategy == "first" {
			continue
		}
		for _, p := range listers[at].list(h) {
			builds, _ := packages.At(value.Text(p.At("name"))).(*value.List)
			packages.Put(p.At("name"), value.NewList(append(builds.Items(), module.Add(p, "source", listers[at].names[0]))...))
		}
	}
	if packages.Len() == 0 {
		h.Fail("Could not detect a supported package manager from the following list: " + value.Repr(value.Strings(args.Manager)))
	}
	return module.Fields("ansible_facts", module.Fields("packages", packages))
}

func listDebian(h *module.Handle) []*value.Dict {
	status, err := dpkg.ReadStatus()
	if err != nil || h.Which("apt-cache") == "" {
		return nil
	}
	var found []*value.Dict
	listed := apt.Listed(h)
	for i := range status.Packages {
		if p := &status.Packages[i]; p.HasFiles() && p.State != "config-files" {
			name := status.NameOf(p)
			found = append(found, module.Fields("name", name, "version", p.Version, "arch", p.Architecture,
				"category", cmp.Or(listed.Sections[name], p.Section), "origin", listed.Origins[name]))
		}
	}
	return found
}

func listRPM(h *module.Handle) []*value.Dict {
	if h.Which("rpm") == "" {
		return nil
	}
	var found []*value.Dict
	for _, p := range rpm.Query(h, "-a") {
		found = append(found, module.Fields("name", p.Name, "version", p.Version, "release", p.Release,
			"epoch", cmp.Or(p.Epoch, "None"), "arch", cmp.Or(p.Arch, "None"))) // as text, which ansible-core 2.20 makes of it
	}
	return found
}

func listAlpine(h *module.Handle) []*value.Dict {
	var found []*value.Dict
	for entry := range strings.SplitSeq(platform.Root.Text("/lib/apk/db/installed"), "\n\n") {
		if fields := maps.Collect(dpkg.Fields(entry)); fields["P"] != "" {
			version, release, _ := strings.Cut(fields["V"], "-")
			found = append(found, module.Fields("name", fields["P"], "version", version, "release", release))
		}
	}
	return found
}

func listArch(*module.Handle) []*value.Dict {
	const database = "/var/lib/pacman/local/"
	var found []*value.Dict
	for _, name := range platform.Root.Names(database) {
		fields := map[string]string{}
		for block := range strings.SplitSeq(platform.Root.Text(database+name+"/desc"), "\n\n") {
			heading, content, _ := strings.Cut(block, "\n")
			fields[heading] = content
		}
		if fields["%NAME%"] == "" {
			continue
		}
		p := module.Fields("name", fields["%NAME%"], "version", fields["%VERSION%"], "arch", fields["%ARCH%"], "provides", nil)
		if provided := strings.Fields(fields["%PROVIDES%"]); len(provided) > 0 {
			for i := range provided {
				provided[i], _, _ = strings.Cut(provided[i], "=")
			}
			module.Add(p, "provides", provided)
		}
		found = append(found, p)
	}
	return found
}
