package rpm

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyini"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var repositorySpec = module.Spec{
	Name:  "ansible.builtin.yum_repository",
	Doc:   "Writes and removes a section of a `.repo` file. Most parameters are the options of dnf.conf(5).",
	Check: true, Diff: true, Files: true,
	Params: repositoryParams, Older: []module.Amendment{{Under: ir.YumOptions, Params: keepCache}},
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "present", Needs: []string{"baseurl", "mirrorlist", "metalink"}, Any: true},
		{Param: "state", Value: "present", Needs: []string{"description"}},
	}},
	Result:        &ir.Record{Name: "yum_repository", Fields: []ir.Field{{Name: "repo", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "diff", Type: ir.Dict}}},
	TestedAgainst: "dnf with a local repository",
	Run:           manageRepository,
}

const yumOnly = "Is written, but only the old yum reads it."

var keepCache = []argspec.Param{{Name: "keepcache", Choices: []string{"0", "1"}, Doc: yumOnly}}

// ownParams counts the parameters, at the start of repositoryParams, that are no option of a repository.
const ownParams = 4

var repositoryParams = []argspec.Param{
	{Name: "name", Required: true, Doc: "The repository's ID."},
	{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether it is to be there."},
	{Name: "file", Doc: "The file, without `.repo`. By default the ID."},
	{Name: "reposdir", Type: argspec.Path, Default: "/etc/yum.repos.d", Doc: "The file's folder."},
	{Name: "description", Doc: "Its name for people."},
	{Name: "baseurl", Type: argspec.List, Elements: argspec.Str, Doc: "Its addresses."},
	{Name: "mirrorlist", Doc: "The address of a list of mirrors."},
	{Name: "metalink", Doc: "The address of a metalink file."},
	{Name: "enabled", Type: argspec.Bool, Doc: "Whether it is used."},
	{Name: "gpgcheck", Type: argspec.Bool, Doc: "Check the packages' signatures."},
	{Name: "repo_gpgcheck", Type: argspec.Bool, Doc: "Check the metadata's signature."},
	{Name: "gpgkey", Type: argspec.List, Elements: argspec.Str, Doc: "The addresses of its keys."},
	{Name: "exclude", Aliases: []string{"excludepkgs"}, Type: argspec.List, Elements: argspec.Str, Doc: "Packages not to take from it."},
	{Name: "includepkgs", Type: argspec.List, Elements: argspec.Str, Doc: "The only packages to take from it."},
	{Name: "priority", Doc: "Its rank: the lowest number wins."},
	{Name: "cost", Doc: "Its rank among those of equal priority."},
	{Name: "module_hotfixes", Type: argspec.Bool, Doc: "Let its packages override module streams."},
	{Name: "enablegroups", Type: argspec.Bool, Doc: "Use its package groups."},
	{Name: "skip_if_unavailable", Type: argspec.Bool, Doc: "Go on without it if it is down."},
	{Name: "metadata_expire", Doc: "How long its metadata stays fresh."},
	{Name: "countme", Type: argspec.Bool, Doc: "Let the server count this host once a week."},
	{Name: "username", Doc: "The user to log in as."},
	{Name: "password", NoLog: true, Doc: "That user's password."},
	{Name: "proxy", Doc: "A proxy's address."},
	{Name: "proxy_username", Doc: "The user for the proxy."},
	{Name: "proxy_password", NoLog: true, Doc: "That user's password."},
	{Name: "sslverify", Aliases: []string{"validate_certs"}, Type: argspec.Bool, Doc: "Check the server's certificate."},
	{Name: "sslcacert", Aliases: []string{"ca_cert"}, Doc: "The authorities to check it against."},
	{Name: "sslclientcert", Aliases: []string{"client_cert"}, Doc: "The client's certificate."},
	{Name: "sslclientkey", Aliases: []string{"client_key"}, Doc: "The client's key."},
	{Name: "ip_resolve", Choices: []string{"4", "6", "IPv4", "IPv6", "whatever"}, Doc: "The IP version to use."},
	{Name: "timeout", Doc: "Seconds to wait for a connection."},
	{Name: "retries", Doc: "How often to try a download."},
	{Name: "bandwidth", Doc: "The line's speed, for `throttle`."},
	{Name: "throttle", Doc: "The highest rate of download."},
	{Name: "deltarpm_percentage", Doc: "The largest delta worth taking."},
	{Name: "s3_enabled", Type: argspec.Bool, Doc: "It lives on S3, for the plugin of that name."},
	{Name: "include", Doc: yumOnly},
	{Name: "failovermethod", Choices: []string{"roundrobin", "priority"}, Doc: yumOnly},
	{Name: "async", Type: argspec.Bool, Doc: yumOnly},
	{Name: "deltarpm_metadata_percentage", Doc: yumOnly},
	{Name: "gpgcakey", Doc: yumOnly},
	{Name: "http_caching", Choices: []string{"all", "packages", "none"}, Doc: yumOnly},
	{Name: "keepalive", Type: argspec.Bool, Doc: yumOnly},
	{Name: "metadata_expire_filter", Choices: []string{"never", "read-only:past", "read-only:present", "read-only:future"}, Doc: yumOnly},
	{Name: "mirrorlist_expire", Doc: yumOnly},
	{Name: "protect", Type: argspec.Bool, Doc: yumOnly},
	{Name: "ssl_check_cert_permissions", Type: argspec.Bool, Doc: yumOnly},
	{Name: "ui_repoid_vars", Doc: yumOnly},
}

func manageRepository(h *module.Handle) *value.Dict {
	id, dir := h.Str("name"), h.Str("reposdir")
	if !h.IsDir(dir) {
		h.Failf("Repo directory '%s' does not exist.", dir)
	}
	file := strings.TrimSuffix(dir, "/") + "/" + cmp.Or(h.Str("file"), id) + ".repo"
	sections, err := pyini.Dialect{}.Parse(platform.Content(h, file))
	if err != nil {
		h.Failf("cannot read %s: %v", file, err)
	}
	before := canonical(sections)
	sections = slices.DeleteFunc(sections, func(s pyini.Section) bool { return s.Name == id })
	if h.Str("state") == "present" {
		sections = append(sections, pyini.Section{Name: id, Options: repositoryOptions(h)})
	}
	after := canonical(sections)
	changed := before != after
	if changed && len(sections) > 0 {
		platform.Save(h, file, sections.String(), h.Attributes())
	} else if changed && !h.Check {
		h.Must(h.Remove(file))
	}
	changed = h.IsFile(file) && h.SetAttributes(file, h.Attributes(), nil) || changed
	return module.Fields("changed", changed, "repo", id, "state", h.Str("state"), "diff", module.TextDiff(file, before, after))
}

func repositoryOptions(h *module.Handle) []pyini.Option {
	var options []pyini.Option
	for _, param := range slices.Concat(repositoryParams[ownParams:], keepCache) {
		if !h.Values().Has(param.Name) {
			continue
		}
		option := pyini.Option{Name: param.Name, Value: h.Str(param.Name)}
		switch {
		case !h.Given(param.Name):
			continue
		case param.Name == "description":
			option.Name = "name"
		case param.Name == "baseurl" || param.Name == "gpgkey":
			option.Value = strings.Join(h.Strs(param.Name), "\n")
		case param.Type == argspec.List:
			option.Value = strings.Join(h.Strs(param.Name), " ")
		case param.Type == argspec.Bool && h.Bool(param.Name):
			option.Value = "1"
		case param.Type == argspec.Bool:
			option.Value = "0"
		}
		options = append(options, option)
	}
	return sorted(options)
}

func sorted(options []pyini.Option) []pyini.Option {
	return slices.SortedFunc(slices.Values(options), func(a, b pyini.Option) int { return strings.Compare(a.Name, b.Name) })
}

// canonical is a text that two files share if they mean the same.
func canonical(file pyini.File) string {
	file = slices.SortedFunc(slices.Values(file), func(a, b pyini.Section) int { return strings.Compare(a.Name, b.Name) })
	for i := range file {
		file[i].Options = sorted(file[i].Options)
	}
	return strings.ReplaceAll(file.String(), "\n\t", "\n")
}
