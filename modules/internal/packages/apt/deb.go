package apt

import (
	"maps"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/web"
	"playc/modules/module"
)

// installFiles serves `deb`: apt-get brings what the files depend on, and dpkg installs them.
func (s session) installFiles() *value.Dict {
	if s.args.State != "present" {
		s.Fail("deb only supports state=present")
	}
	files := strings.Split(s.args.Deb, ",")
	if strings.Contains(s.args.Deb, "://") {
		files = []string{web.Download(s.Handle, s.args.Deb, web.Options{})}
	}
	var wanted []string
	var coming []*dpkg.Package
	var needs [][]dpkg.Relation
	for _, file := range files {
		if strings.HasPrefix(file, "-") {
			file = "./" + file
		}
		if control := s.readControl(file); s.isNew(control) {
			if !s.args.Force {
				s.refuseClash(control)
			}
			wanted, coming = append(wanted, file), append(coming, packageOf(control))
			relations := control["Pre-Depends"] + "," + control["Depends"]
			if s.args.InstallRecommends.V {
				relations += "," + control["Recommends"]
			}
			needs = append(needs, s.forArchitecture(dpkg.ParseRelations(relations), control["Architecture"])...)
		}
	}
	if wanted == nil {
		return module.Fields("changed", false, "stdout", "", "stderr", "", "diff", "")
	}
	result := module.Fields("stdout", "", "stderr", "")
	if missing := s.missing(needs, coming); missing != nil {
		s.install(s.parseRequests(missing), result)
		s.mark("auto", slices.DeleteFunc(missing, s.isVirtual))
	}
	args := []string{s.Require("dpkg")}
	for option := range strings.SplitSeq(s.args.DpkgOptions, ",") {
		args = append(args, "--"+option)
	}
	if s.Check {
		args = append(args, "--simulate")
	}
	if s.args.Force {
		args = append(args, "--force-all")
	}
	args = append(append(args, "-i"), wanted...)
	out := s.transact(args)
	module.Add(result, "stdout", value.Text(result.At("stdout"))+out.Stdout, "stderr", value.Text(result.At("stderr"))+out.Stderr)
	if out.Code != 0 {
		s.Fail(shlex.Join(args...)+" failed", "stdout", result.At("stdout"), "stderr", result.At("stderr"))
	}
	if diff, ok := result.At("diff").(*value.Dict); !ok {
		result.Set("diff", summary(out.Stdout))
	} else if diff.Has("prepared") {
		module.Add(diff, "prepared", value.Text(diff.At("prepared"))+"\n\n"+out.Stdout)
	}
	return result.Set("changed", value.True)
}

func (s session) readControl(file string) map[string]string {
	out := s.Query(s.Require("dpkg-deb"), "--field", file, "Package", "Version", "Architecture",
		"Pre-Depends", "Depends", "Recommends", "Provides", "Conflicts", "Breaks", "Replaces")
	if out.Code != 0 {
		s.Fail("Unable to install package: " + strings.TrimSpace(out.Stderr))
	}
	return maps.Collect(dpkg.Fields(strings.ReplaceAll(out.Stdout, "\n ", " ")))
}

// forArchitecture names a foreign architecture in each need that only a package of that architecture can meet.
func (s session) forArchitecture(needs [][]dpkg.Relation, architecture string) [][]dpkg.Relation {
	suffix := s.status.Short(":" + architecture)
	if suffix == "" || needs == nil {
		return needs
	}
	ask := []string{s.Require("apt-cache"), "show", "--no-all-versions", "--"}
	for _, r := range slices.Concat(needs...) {
		ask = append(ask, r.Name+suffix)
	}
	bound := map[string]bool{}
	for paragraph := range strings.SplitSeq(s.Query(ask...).Stdout, "\n\n") {
		fields := maps.Collect(dpkg.Fields(paragraph))
		bound[fields["Package"]] = fields["Architecture"] == architecture && fields["Multi-Arch"] != "foreign"
	}
	for _, alternatives := range needs {
		for i, r := range alternatives {
			if bound[r.Name] {
				alternatives[i].Name += suffix
			}
		}
	}
	return needs
}

// isNew reports whether a file holds another version than the installed one.
func (s session) isNew(control map[string]string) bool {
	installed := s.status.Find(control["Package"] + ":" + control["Architecture"])
	if !installed.Installed() {
		return true
	}
	order := dpkg.Compare(control["Version"], installed.Version)
	if order < 0 && !s.args.AllowDowngrade && !s.args.Force {
		s.Fail("A later version is already installed")
	}
	return order != 0
}

// missing picks, for each need that nothing meets, the first alternative that a repository has.
func (s session) missing(needs [][]dpkg.Relation, coming []*dpkg.Package) []string {
	needs = slices.DeleteFunc(needs, func(alternatives []dpkg.Relation) bool {
		return slices.ContainsFunc(alternatives, func(r dpkg.Relation) bool {
			return s.status.Satisfies(r) || slices.ContainsFunc(coming, func(p *dpkg.Package) bool {
				return s.status.Meets(p, r) || p.Name == r.Name && r.Admits(p.Version) // of a foreign architecture too
			})
		})
	})
	var names, chosen []string
	for _, r := range slices.Concat(needs...) {
		names = append(names, s.status.Short(r.Name))
	}
	offers, _ := s.offers(names)
	for _, alternatives := range needs {
		at := slices.IndexFunc(alternatives, func(r dpkg.Relation) bool {
			if candidate := offers[s.status.Short(r.Name)].candidate; candidate != "" {
				return r.Admits(candidate)
			}
			return s.providers(r.Name) != nil
		})
		if at < 0 && s.args.Force {
			continue
		} else if at < 0 {
			s.Failf("Dependency is not satisfiable: %s\n", alternatives[0])
		}
		name := s.status.Short(alternatives[at].Name)
		if s.status.Find(name).Installed() {
			name += "=" + offers[name].candidate
		}
		chosen = append(chosen, name)
	}
	return chosen
}

// isVirtual reports whether dpkg still has no package of that name, which is so for an upgrade's NAME=VERSION too.
func (s session) isVirtual(name string) bool {
	status, err := dpkg.ReadStatus()
	return err != nil || !status.Find(name).Installed()
}
