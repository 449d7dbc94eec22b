package repos

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyini"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type zypperArgs struct {
	Name              argspec.Opt[string] `doc:"The repository's alias. A .repo file brings its own."`
	Repo              argspec.Opt[string] `doc:"Its address, or that of a .repo file; '*' refreshes all."`
	State             string              `default:"present" choices:"present|absent" doc:"What it is to be."`
	Runrefresh        bool                `default:"false" doc:"Fetch its metadata now."`
	Description       argspec.Opt[string] `doc:"Its name for people."`
	DisableGPGCheck   bool                `default:"false" doc:"Accept unsigned packages from it."`
	Autorefresh       bool                `aliases:"refresh" default:"true" doc:"Let zypper refresh it when it is stale."`
	Priority          argspec.Opt[int]    `doc:"Its priority; a lower number wins."`
	Enabled           bool                `default:"true" doc:"Use it."`
	OverwriteMultiple bool                `default:"false" doc:"Replace both, if the alias and the address belong to two repositories."`
	AutoImportKeys    bool                `default:"false" doc:"Trust its new keys, and refresh it after a change."`
}

var zypperSpec = module.Spec{
	Name: "community.general.zypper_repository",
	Doc:  "Adds, changes and removes zypper's repositories.",
	Result: &ir.Record{Name: "zypper_repository", Fields: []ir.Field{
		{Name: "repodata", Type: ir.Dict}, {Name: "state", Type: ir.Str}, {Name: "runrefresh", Type: ir.Bool},
		{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "zypper with local repositories",
	Main:          module.Func[zypperArgs](manageZypper),
}

type zypper struct {
	*module.Handle
	program    string
	importKeys bool
	want       *value.Dict // the settings, under the names that zypper lists them by
}

func (z *zypper) command(effect module.Effect, args ...string) module.Command {
	return module.Command{Args: z.Expanded(append([]string{z.program, "--quiet", "--non-interactive"}, args...)...), Effect: effect}
}

func (z *zypper) refresh(which ...string) {
	z.MustRun(z.command(module.Changes, slices.Concat(platform.Flag("--gpg-auto-import-keys", z.importKeys), []string{"refresh", "--force"}, which)...))
}

// setting is "" for one that the task leaves open.
func (z *zypper) setting(name string) string {
	if v := z.want.At(name); value.Truth(v) {
		return value.Text(v)
	}
	return ""
}

func manageZypper(h *module.Handle, args *zypperArgs) *value.Dict {
	digit := map[bool]string{false: "0", true: "1"}
	z := &zypper{h, h.Require("zypper"), args.AutoImportKeys, module.Fields("url", args.Repo, "alias", args.Name, "name", args.Description,
		"priority", args.Priority, "enabled", digit[args.Enabled], "gpgcheck", digit[!args.DisableGPGCheck], "autorefresh", digit[args.Autorefresh])}
	address, alias, present := args.Repo.V, args.Name.V, args.State == "present"
	switch isFile, all := strings.HasSuffix(address, ".repo"), address == "*" || alias == "*"; {
	case all && args.Runrefresh:
		z.refresh()
		return module.Fields("changed", false, "runrefresh", true)
	case all:
		h.Fail("repo=* can only be used with the runrefresh option.")
	case present && address == "":
		h.Fail("Module option state=present requires repo")
	case address == "" && alias == "":
		h.Fail("Alias or repo parameter required when state=absent")
	case isFile && alias != "":
		h.Fail("Incompatible option: 'name'. Do not use name when adding .repo files")
	case isFile:
		z.readRepoFile(address)
	case present && alias == "":
		h.Fail("Name required when adding non-repo files.")
	}
	platform.Operands(h, z.setting("alias"), z.setting("url"))
	found, name := z.matching(), cmp.Or(z.setting("alias"), address)
	if len(found) > 1 && !args.OverwriteMultiple {
		h.Failf(`More than one repo matched "%s": "%s". Use overwrite_multiple to allow more than one repo to be overwritten`,
			value.Text(z.want.At("url")), value.Repr(module.Value(found)))
	}
	changed := present && (len(found) != 1 || z.differs(found[0])) || !present && found != nil
	result := module.Fields("changed", changed, "repodata", z.want, "state", args.State)
	if changed && present {
		if out := z.replace(found); out.Code != 0 {
			h.Fail(fmt.Sprintf("Zypper failed with rc %d", out.Code), "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr, "repodata", z.want, "state", args.State)
		}
	} else if changed {
		h.MustRun(z.command(module.Changes, "removerepo", name))
	}
	if present && (args.Runrefresh || changed && z.importKeys) {
		z.refresh("-r", name)
	}
	return result
}

// readRepoFile lays a file's settings over the task's.
func (z *zypper) readRepoFile(address string) {
	var content []byte
	var err error
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		if content, err = web.Get(z.Handle, address, web.Options{Agent: "ansible-httpget", Header: [][2]string{{"Cache-Control", "no-cache"}}}); err != nil {
			z.Fail("Error downloading .repo file from provided URL")
		}
	} else if content, err = z.ReadFile(address); err != nil {
		z.Fail("Error opening .repo file from provided path")
	}
	file, err := pyini.Dialect{}.Parse(string(content))
	if err != nil {
		z.Fail("Invalid format, .repo file could not be parsed")
	}
	sections := slices.DeleteFunc(slices.Clone(file), func(s pyini.Section) bool { return s.Name == pyini.Defaults })
	if len(sections) != 1 {
		z.Failf("Invalid format, .repo file contains %d repositories, expected 1", len(sections))
	}
	module.Add(z.want, "alias", sections[0].Name, "url", nil)
	for _, option := range file.Options(sections[0].Name) {
		if strings.Contains(option.Value, "%") {
			z.Refuse("a % in a .repo file")
		}
		switch option.Name {
		case "baseurl":
			module.Add(z.want, "url", option.Value)
		case "gpgkey":
			z.importKeys = true
		case "name", "enabled", "autorefresh", "gpgcheck":
			module.Add(z.want, option.Name, option.Value)
		}
	}
	if z.want.At("url") == value.None {
		z.Fail("No baseurl found in .repo file")
	}
}

// matching returns the repositories with the alias, and then those with the address.
func (z *zypper) matching() (found []*value.Dict) {
	const noRepositories = 6
	list := z.command(module.Consults, "--xmlout", "repos")
	out := z.Run(list)
	if out.Code == noRepositories {
		return nil
	}
	var listing struct {
		Repos []struct {
			Attributes []xml.Attr `xml:",any,attr"`
			URLs       []string   `xml:"url"`
		} `xml:"repo-list>repo"`
	}
	if out.Code != 0 || xml.Unmarshal([]byte(out.Stdout), &listing) != nil {
		z.Fail(`Failed to execute "`+strings.Join(list.Args, " ")+`"`, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
	}
	var byAddress []*value.Dict
	for _, listed := range listing.Repos {
		has, repo := map[string]string{}, module.Fields()
		for _, attribute := range listed.Attributes {
			has[attribute.Name.Local] = attribute.Value
		}
		has["url"] = append(listed.URLs, has["metalink"])[0]
		for name := range strings.FieldsSeq("alias name priority enabled autorefresh gpgcheck url") {
			module.Add(repo, name, has[name])
		}
		if value.Equal(repo.At("alias"), z.want.At("alias")) {
			found = append(found, repo)
		} else if value.Equal(repo.At("url"), z.want.At("url")) {
			byAddress = append(byAddress, repo)
		}
	}
	return append(found, byAddress...)
}

func (z *zypper) differs(repo *value.Dict) bool {
	for name, v := range repo.All() {
		want, have := z.setting(name), value.Text(v)
		if want != "" && want != have && (name != "url" || z.resolve(want) != z.resolve(have)) {
			return true
		}
	}
	return false
}

// resolve fills in an address's variables, as zypper does when it lists it.
func (z *zypper) resolve(address string) string {
	for _, variable := range [...][2]string{{"$releasever", "%{version}"}, {"$basearch", "%{arch}"}} {
		if strings.Contains(address, variable[0]) {
			out := z.MustRun(module.Command{Args: []string{"rpm", "-q", "--qf", variable[1], "-f", "/etc/os-release"}, Effect: module.Reads})
			address = strings.ReplaceAll(address, variable[0], out.Stdout)
		}
	}
	return strings.TrimRight(address, "/")
}

func (z *zypper) replace(old []*value.Dict) module.Output {
	if isOlder(z.Query(z.program, "--version").Stdout, 1, 12, 25) {
		z.Refuse("a zypper before 1.12.25")
	}
	add := []string{"addrepo", "--check"}
	for _, name := range [...]string{"name", "priority"} {
		if text := z.setting(name); text != "" {
			add = append(add, "--"+name, text)
		}
	}
	address, signed := z.setting("url"), z.setting("gpgcheck") == "1"
	add = slices.Concat(add, platform.Flag("--disable", z.setting("enabled") == "0"), platform.Flag("--gpgcheck", signed), platform.Flag("--no-gpgcheck", !signed),
		platform.Flag("--refresh", z.setting("autorefresh") == "1"), []string{address}, platform.Flag(z.setting("alias"), !strings.HasSuffix(address, ".repo")))
	for _, repo := range old {
		z.MustRun(z.command(module.Changes, "removerepo", value.Text(repo.At("url"))))
	}
	return z.Run(z.command(module.Changes, add...))
}
