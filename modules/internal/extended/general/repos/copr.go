package repos

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type coprArgs struct {
	Host        string   `default:"copr.fedorainfracloud.org" doc:"The Copr server."`
	Protocol    string   `default:"https" doc:"How to reach it."`
	Name        string   `is:"required" doc:"The project, as 'owner/project' or '@group/project'."`
	State       string   `default:"enabled" choices:"enabled|disabled|absent" doc:"What its repository is to be."`
	Chroot      string   `doc:"The build to use, such as 'epel-9-x86_64'. By default the host's own."`
	Includepkgs []string `doc:"Take only these packages from it."`
	Excludepkgs []string `doc:"Never take these."`
}

var coprSpec = module.Spec{
	Name:  "community.general.copr",
	Doc:   "Enables, disables and removes the repository of a Copr project.",
	Check: true,
	Result: &ir.Record{Name: "copr", Fields: []ir.Field{
		{Name: "repo", Type: ir.Str}, {Name: "repo_filename", Type: ir.Str}, {Name: "info", Type: ir.Str},
	}},
	TestedAgainst: "a stand-in for Copr's server",
	Main:          module.Func[coprArgs](manageCopr),
}

var repoFolders = []string{"/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d"}

type copr struct {
	*module.Handle
	*coprArgs
	owner, project, id, file string
}

func manageCopr(h *module.Handle, args *coprArgs) *value.Dict {
	parts := strings.Split(args.Name, "/")
	if os.Geteuid() != 0 {
		h.Fail("This command has to be run under the root user.")
	} else if len(parts) != 2 || slices.Contains(parts, "") {
		h.Failf("name must be owner/project or @group/project, not '%s'", args.Name)
	} else if strings.Contains(args.Host, "/") {
		h.Failf("host must be a server's name, not '%s'", args.Host)
	} else if h.Which("dnf") == "" {
		h.Refuse("a host without dnf")
	}
	c := &copr{Handle: h, coprArgs: args, owner: parts[0], project: parts[1]}
	if group, ok := strings.CutPrefix(c.owner, "@"); ok {
		c.owner = "group_" + group
	}
	c.id = strings.Join([]string{"copr", args.Host, c.owner, c.project}, ":")
	c.file = repoFolders[max(0, slices.IndexFunc(repoFolders, h.Exists))] + "/_" + c.id + ".repo"
	result := module.Fields("changed", false, "msg", args.State, "repo", args.Host+"/"+c.owner+"/"+c.project, "repo_filename", path.Base(c.file))
	switch args.State {
	case "enabled":
		if content := c.withFilters(c.download()); platform.Content(h, c.file) != content {
			c.save(content)
			module.Add(result, "changed", true, "info", "Please note that this repository is not part of the main distribution")
		}
	case "disabled":
		module.Add(result, "changed", c.disable())
	default:
		file := c.definedIn()
		if module.Add(result, "changed", file != ""); file != "" && !h.Check {
			h.Must(h.Remove(file))
		}
	}
	return result
}

func (c *copr) save(content string) {
	if !c.Check {
		c.Must(c.MkdirAll(path.Dir(c.file), 0o755))
		platform.Save(c.Handle, c.file, content, module.Attributes{Mode: "0644"})
	}
}

func sectionsOf(content string) (names []string) {
	for line := range strings.Lines(content) {
		if heading, ok := strings.CutPrefix(line, "["); ok {
			name, _, _ := strings.Cut(heading, "]")
			names = append(names, name)
		}
	}
	return names
}

// definedIn returns the file that has the repository, or "".
func (c *copr) definedIn() string {
	hasOldID := false
	for _, folder := range repoFolders {
		for _, file := range c.Glob(folder + "/*.repo") {
			sections := sectionsOf(platform.Content(c.Handle, file))
			if slices.Contains(sections, c.id) {
				return file
			}
			hasOldID = hasOldID || strings.Contains(file, "_copr") && slices.Contains(sections, c.owner+"-"+c.project)
		}
	}
	if hasOldID {
		c.Refuse("a repository with Copr's old kind of id")
	}
	return ""
}

func (c *copr) disable() (changed bool) {
	file := c.definedIn()
	if file == "" && c.Check {
		return true
	}
	offered, have := c.download(), platform.Content(c.Handle, c.file)
	if file != "" && file != c.file || len(sectionsOf(offered)) != 1 || len(sectionsOf(have)) > 1 || !strings.Contains(offered, "\nenabled=1\n") {
		c.Refuse("disabling a repository that is not alone in its own file")
	}
	off := func(content string) string { return strings.Replace(content, "\nenabled=1\n", "\nenabled=0\n", 1) }
	if have == off(offered) {
		return false
	} else if have != offered {
		offered = c.withFilters(offered)
	}
	c.save(strings.TrimSuffix(off(offered), "\n") + "\n")
	return true
}

func (c *copr) withFilters(content string) string {
	add := func(option string, packages []string) {
		if len(packages) > 0 {
			content = strings.TrimRight(content, "\n") + "\n" + option + "=" + strings.Join(packages, ",") + "\n"
		}
	}
	add("includepkgs", c.Includepkgs)
	add("excludepkgs", c.Excludepkgs)
	return content
}

func (c *copr) chroot() string {
	if c.Chroot != "" {
		return c.Chroot
	}
	release, machine := map[string]string{}, platform.Uname().Machine
	for line := range strings.Lines(platform.Root.Text("/etc/os-release")) {
		name, text, _ := strings.Cut(line, "=")
		release[name] = strings.Trim(text, "\"' \n")
	}
	if release["ID"] == "" || release["ID"] == "ol" || release["VERSION_ID"] == "" || !slices.Contains([]string{"x86_64", "aarch64"}, machine) {
		c.Refuse("finding this host's chroot")
	}
	return release["ID"] + "-" + release["VERSION_ID"] + "-" + machine
}

// download fetches the .repo file. Enterprise Linux falls back on the builds of its relatives.
func (c *copr) download() string {
	chroot := c.chroot()
	parts := strings.Split(chroot, "-")
	if len(parts) < 3 {
		c.Failf("chroot must be distribution-version-architecture, not '%s'", chroot)
	}
	version, architecture := strings.Join(parts[1:len(parts)-1], "-"), parts[len(parts)-1]
	builds := []string{parts[0] + "-" + version}
	if version == "stream-8" || version == "stream-9" {
		version = strings.TrimPrefix(version, "stream-")
	}
	switch parts[0] {
	case "rhel":
		builds = append(builds, "centos-stream-8", "epel-"+version)
	case "centos":
		builds = append(builds, "epel-"+version)
	}
	status := 0
	for _, build := range builds {
		response, err := web.Open(c.Handle, fmt.Sprintf("%s://%s/coprs/%s/repo/%s/dnf.repo?arch=%s", c.Protocol, c.Host, c.Name, build, architecture), web.Options{})
		c.Must(err)
		content, err := module.ReadAll(response.Body)
		response.Body.Close()
		if c.Must(err); response.OK() && len(content) > 0 {
			return string(content)
		}
		status = response.Status
	}
	if status == http.StatusNotFound {
		c.Failf("Chroot %s does not exist in %s", chroot, c.Name)
	}
	c.Fail("This repository does not have any builds yet so you cannot enable it now.")
	return ""
}
