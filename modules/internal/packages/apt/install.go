package apt

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/ir/value/shlex"
	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// request is one item of `package`. Its operator is "", "=" or ">=".
type request struct{ name, operator, version string }

func (r request) String() string { return r.name + r.operator + r.version }

func (r request) admits(version string) bool {
	switch r.operator {
	case "=":
		return pypath.Match(r.version, version)
	case ">=":
		return dpkg.Compare(version, r.version) >= 0
	}
	return true
}

func (s session) parseRequests(items []string) []request {
	var requests []request
	for _, item := range items {
		item = strings.TrimSpace(item)
		platform.Operands(s.Handle, item)
		if strings.Count(item, "=") > 1 {
			s.Fail("invalid package spec: " + item)
		}
		r := request{name: item}
		for _, operator := range []string{"=", ">="} {
			if name, version, ok := strings.Cut(item, operator); ok {
				r = request{name, operator, version}
			}
		}
		if !strings.ContainsAny(r.name, "*?[]!") {
			requests = append(requests, r)
			continue
		}
		for _, name := range s.expand(r.name) {
			requests = append(requests, request{name: name})
		}
	}
	return requests
}

// expand lists the packages that match a pattern. For a removal the installed ones are enough.
func (s session) expand(pattern string) []string {
	var names []string
	keep := func(name string) {
		if strings.Contains(name, ":") == strings.Contains(pattern, ":") && pypath.Match(pattern, name) {
			names = append(names, name)
		}
	}
	for i := range s.status.Packages {
		if p := &s.status.Packages[i]; p.Installed() || p.HasFiles() && s.args.State == "absent" {
			keep(s.status.NameOf(p))
		}
	}
	if names == nil || s.args.State != "absent" {
		for name := range strings.FieldsSeq(s.askCache("pkgnames")) {
			keep(name)
		}
	}
	if names == nil {
		s.Failf("No package(s) matching '%s' available", pattern)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// settled reports whether dpkg's status alone shows that a request needs nothing.
func (s session) settled(r request) bool {
	p := s.status.Find(r.name)
	if !p.Installed() || s.args.State == "latest" {
		return false
	}
	// A wildcard may match a newer version as well.
	return r.admits(p.Version) && (r.operator != "=" || r.version == p.Version)
}

// install adds to result, which a failure of apt keeps too.
func (s session) install(requests []request, result *value.Dict) *value.Dict {
	verb := "install"
	var targets, names []string
	if s.args.State == "build-dep" {
		verb = "build-dep"
		for _, r := range requests {
			targets = append(targets, r.String())
		}
	} else {
		targets, names = s.plan(requests, result)
	}
	if result.Set("changed", value.False); targets != nil {
		args := slices.Concat(s.command("apt-get", s.installFlags()...), []string{verb}, targets)
		out := s.transact(args)
		if s.report(shlex.Join(args...), out, result); verb == "build-dep" && didNothing(out.Stdout) {
			result.Set("changed", value.False)
		}
	}
	s.mark("manual", automaticAmong(names))
	return result
}

func (s session) installFlags() []string {
	flags := append(s.release(), slices.Concat(platform.Flag("--only-upgrade", s.args.OnlyUpgrade),
		platform.Flag("--force-yes", s.args.Force), platform.Flag("--auto-remove", s.args.Autoremove),
		platform.Flag("--no-remove", s.args.FailOnAutoremove),
		platform.Flag("--allow-unauthenticated", s.args.AllowUnauthenticated),
		platform.Flag("--allow-downgrades", s.args.AllowDowngrade), platform.Flag("--allow-change-held-packages", s.args.AllowChangeHeldPackages))...)
	if s.args.State == "fixed" {
		flags = append(flags, "--fix-broken")
	}
	if s.args.InstallRecommends.Given {
		flags = append(flags, "-o", "APT::Install-Recommends="+strconv.FormatBool(s.args.InstallRecommends.V))
	}
	return flags
}

// plan gives the operands for apt-get, and the names of all that was asked for.
func (s session) plan(requests []request, result *value.Dict) (targets, names []string) {
	var open []request
	for _, r := range requests {
		if names = append(names, s.status.Short(r.name)); !s.settled(r) {
			open = append(open, r)
		}
	}
	if s.allNewest(open) {
		return nil, names
	}
	var openNames []string
	for _, r := range open {
		openNames = append(openNames, r.name)
	}
	offers, provided := s.offers(openNames)
	for _, r := range open {
		offer := offers[s.status.Short(r.name)]
		if len(offer.versions) == 0 {
			providers, known := provided[s.status.Short(r.name)]
			if !known {
				providers = s.providers(r.name)
			}
			if len(providers) == 1 && s.status.Find(providers[0]).Installed() {
				r.name = providers[0]
				if s.settled(r) {
					continue
				}
				if offer, known = offers[r.name]; !known {
					others, _ := s.offers(providers)
					offer = others[r.name]
				}
			} else if len(providers) > 0 {
				if !s.args.OnlyUpgrade {
					targets = append(targets, r.String())
				}
				continue
			} else {
				s.Failf("No package matching '%s' is available", r.name)
			}
		}
		switch p, best := s.status.Find(r.name), s.best(offer, r); {
		case !p.Installed() && s.args.OnlyUpgrade:
		case p.Installed() && r.admits(p.Version) && (best == "" || best == p.Version):
		case best == "":
			s.FailWith(result, "no available installation candidate for "+r.String())
		default:
			targets = append(targets, r.name+"="+best)
		}
	}
	return targets, names
}

// automaticAmong picks the packages that apt would remove once nothing needs them.
func automaticAmong(names []string) []string {
	var automatic []string
	states := platform.Root.Text("/var/lib/apt/extended_states")
	for _, name := range names {
		base, _, _ := strings.Cut(name, ":")
		_, entry, _ := strings.Cut(states, "Package: "+base+"\n")
		if entry, _, _ = strings.Cut(entry, "\n\n"); strings.Contains(entry, "Auto-Installed: 1") {
			automatic = append(automatic, name)
		}
	}
	return automatic
}

func (s session) mark(how string, names []string) {
	if len(names) == 0 || s.Check {
		return
	}
	command := append([]string{s.Which("apt-mark"), how}, names...)
	if command[0] == "" {
		s.Warn("Could not find apt-mark binary, so the packages were not marked as " + how + ".")
	} else if out := s.Change(command...); out.Code != 0 {
		s.Fail("Command "+value.Repr(value.String(shlex.Join(command...)))+" failed.", "stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code)
	}
}

func (s session) remove(requests []request) *value.Dict {
	var targets []string
	for _, r := range requests {
		if p := s.status.Find(r.name); p.Installed() && r.admits(p.Version) || p.HasFiles() && s.args.Purge {
			targets = append(targets, r.name)
		}
	}
	if targets == nil {
		return module.Fields("changed", false)
	}
	flags := slices.Concat(platform.Flag("--purge", s.args.Purge), platform.Flag("--force-yes", s.args.Force),
		platform.Flag("--auto-remove", s.args.Autoremove), platform.Flag("--allow-change-held-packages", s.args.AllowChangeHeldPackages))
	out := s.transact(slices.Concat(s.command("apt-get", flags...), []string{"-q", "remove"}, targets))
	return s.report("apt-get remove "+strings.Join(targets, " "), out, module.Fields())
}
