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

type yumRepositoryArgs struct {
	Name     string `is:"required" doc:"The repository's ID."`
	State    string `default:"present" choices:"present|absent" doc:"Whether it is to be there."`
	File     string `doc:"The file, without '.repo'. By default the ID."`
	Reposdir string `type:"path" default:"/etc/yum.repos.d" doc:"The file's folder."`
	repositoryOptions
}

// repositoryOptions are written to the repository's section.
type repositoryOptions struct {
	Description                string   `doc:"Its name for people."`
	Baseurl                    []string `doc:"Its addresses."`
	Mirrorlist                 string   `doc:"The address of a list of mirrors."`
	Metalink                   string   `doc:"The address of a metalink file."`
	Enabled                    bool     `doc:"Whether it is used."`
	Gpgcheck                   bool     `doc:"Check the packages' signatures."`
	RepoGpgcheck               bool     `doc:"Check the metadata's signature."`
	Gpgkey                     []string `doc:"The addresses of its keys."`
	Exclude                    []string `aliases:"excludepkgs" doc:"Packages not to take from it."`
	Includepkgs                []string `doc:"The only packages to take from it."`
	Priority                   string   `doc:"Its rank: the lowest number wins."`
	Cost                       string   `doc:"Its rank among those of equal priority."`
	ModuleHotfixes             bool     `doc:"Let its packages override module streams."`
	Enablegroups               bool     `doc:"Use its package groups."`
	SkipIfUnavailable          bool     `doc:"Go on without it if it is down."`
	MetadataExpire             string   `doc:"How long its metadata stays fresh."`
	Countme                    bool     `doc:"Let the server count this host once a week."`
	Username                   string   `doc:"The user to log in as."`
	Password                   string   `is:"secret" doc:"That user's password."`
	Proxy                      string   `doc:"A proxy's address."`
	ProxyUsername              string   `doc:"The user for the proxy."`
	ProxyPassword              string   `is:"secret" doc:"That user's password."`
	Sslverify                  bool     `aliases:"validate_certs" doc:"Check the server's certificate."`
	Sslcacert                  string   `aliases:"ca_cert" doc:"The authorities to check it against."`
	Sslclientcert              string   `aliases:"client_cert" doc:"The client's certificate."`
	Sslclientkey               string   `aliases:"client_key" doc:"The client's key."`
	IPResolve                  string   `choices:"4|6|IPv4|IPv6|whatever" doc:"The IP version to use."`
	Timeout                    string   `doc:"Seconds to wait for a connection."`
	Retries                    string   `doc:"How often to try a download."`
	Bandwidth                  string   `doc:"The line's speed, for 'throttle'."`
	Throttle                   string   `doc:"The highest rate of download."`
	DeltarpmPercentage         string   `doc:"The largest delta worth taking."`
	S3Enabled                  bool     `doc:"It lives on S3, for the plugin of that name."`
	Include                    string   `doc:"Is written, but only the old yum reads it."`
	Failovermethod             string   `choices:"roundrobin|priority" doc:"Is written, but only the old yum reads it."`
	Async                      bool     `doc:"Is written, but only the old yum reads it."`
	DeltarpmMetadataPercentage string   `doc:"Is written, but only the old yum reads it."`
	Gpgcakey                   string   `doc:"Is written, but only the old yum reads it."`
	HTTPCaching                string   `choices:"all|packages|none" doc:"Is written, but only the old yum reads it."`
	Keepalive                  bool     `doc:"Is written, but only the old yum reads it."`
	MetadataExpireFilter       string   `choices:"never|read-only:past|read-only:present|read-only:future" doc:"Is written, but only the old yum reads it."`
	MirrorlistExpire           string   `doc:"Is written, but only the old yum reads it."`
	Protect                    bool     `doc:"Is written, but only the old yum reads it."`
	SSLCheckCertPermissions    bool     `doc:"Is written, but only the old yum reads it."`
	UIRepoidVars               string   `doc:"Is written, but only the old yum reads it."`
}

type olderOptions struct {
	Keepcache string `choices:"0|1" doc:"Is written, but only the old yum reads it."`
}

var repositorySpec = module.Spec{
	Name:  "ansible.builtin.yum_repository",
	Doc:   "Writes and removes a section of a `.repo` file. Most parameters are the options of dnf.conf(5).",
	Check: true, Diff: true, Files: true,
	Older: []module.Amendment{{Under: ir.YumOptions, Adds: module.Takes[olderOptions]{}}},
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "present", Needs: []string{"baseurl", "mirrorlist", "metalink"}, Any: true},
		{Param: "state", Value: "present", Needs: []string{"description"}},
	}},
	Result:        &ir.Record{Name: "yum_repository", Fields: []ir.Field{{Name: "repo", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "diff", Type: ir.Dict}}},
	TestedAgainst: "dnf with a local repository",
	Main:          module.Func[yumRepositoryArgs](manageRepository),
}

func manageRepository(h *module.Handle, args *yumRepositoryArgs) *value.Dict {
	id, dir := args.Name, args.Reposdir
	if !h.IsDir(dir) {
		h.Failf("Repo directory '%s' does not exist.", dir)
	}
	file := strings.TrimSuffix(dir, "/") + "/" + cmp.Or(args.File, id) + ".repo"
	sections, err := pyini.Dialect{}.Parse(platform.Content(h, file))
	if err != nil {
		h.Failf("cannot read %s: %v", file, err)
	}
	before := canonical(sections)
	sections = slices.DeleteFunc(sections, func(s pyini.Section) bool { return s.Name == id })
	if args.State == "present" {
		sections = append(sections, pyini.Section{Name: id, Options: optionsOf(h.Values())})
	}
	after := canonical(sections)
	changed := before != after
	if changed && len(sections) > 0 {
		attributes := h.Attributes()
		if h.IsLink(file) { // they are then the link's own
			attributes = module.Attributes{}
		}
		platform.Save(h, file, sections.String(), attributes)
	} else if changed && !h.Check {
		h.Must(h.Remove(file))
	}
	changed = h.IsFile(file) && h.SetAttributes(file, h.Attributes(), nil) || changed
	return module.Fields("changed", changed, "repo", id, "state", args.State, "diff", module.TextDiff(file, before, after))
}

func optionsOf(args *value.Dict) []pyini.Option {
	var options []pyini.Option
	for _, param := range slices.Concat(argspec.Of[repositoryOptions](), argspec.Of[olderOptions]()) {
		name, separator := param.Name, " "
		switch name {
		case "description":
			name = "name"
		case "baseurl", "gpgkey":
			separator = "\n"
		}
		if given := args.At(param.Name); given != value.None {
			options = append(options, pyini.Option{Name: name, Value: platform.SettingText(given, "1", "0", separator)})
		}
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
