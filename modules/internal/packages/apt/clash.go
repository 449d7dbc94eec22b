package apt

import (
	"fmt"
	"slices"
	"strings"

	"playc/modules/internal/packages/dpkg"
)

// newcomer is the package in a .deb, beside those that are installed.
type newcomer struct {
	dpkg.Package
	status   *dpkg.Status
	replaces string
	leaving  []*dpkg.Package // its old version, and those that it displaces
}

func packageOf(control map[string]string) *dpkg.Package {
	return &dpkg.Package{
		Name: control["Package"], Version: control["Version"], Architecture: control["Architecture"],
		Provides: control["Provides"], Conflicts: control["Conflicts"], Breaks: control["Breaks"],
	}
}

// refuseClash fails before any change if a .deb cannot live beside what is installed. dpkg does
// not look at what depends on the old version, and finds other clashes only after it has unpacked.
func (s session) refuseClash(control map[string]string) {
	n := newcomer{status: s.status, replaces: control["Replaces"], Package: *packageOf(control)}
	if s.status.NameOf(&n.Package) != n.Name &&
		!slices.Contains(strings.Fields(s.Query(s.Require("dpkg"), "--print-foreign-architectures").Stdout), n.Architecture) {
		s.Failf("Wrong architecture '%s' -- Run dpkg --add-architecture to add it and update afterwards", n.Architecture)
	}
	for i := range s.status.Packages {
		if p := &s.status.Packages[i]; p.Installed() && (s.status.NameOf(p) == s.status.NameOf(&n.Package) || n.displaces(p)) {
			n.leaving = append(n.leaving, p)
		}
	}
	for _, clash := range []func(*dpkg.Package) string{n.rejects, n.starves, n.isRejectedBy} {
		for i := range s.status.Packages {
			if p := &s.status.Packages[i]; p.Installed() && p.Name != n.Name {
				if complaint := clash(p); complaint != "" {
					s.Fail(complaint)
				}
			}
		}
	}
}

// naming returns the first relation of a field that a package meets.
func (n *newcomer) naming(field string, p *dpkg.Package) (dpkg.Relation, bool) {
	for _, r := range slices.Concat(dpkg.ParseRelations(field)...) {
		if n.status.Meets(p, r) {
			return r, true
		}
	}
	return dpkg.Relation{}, false
}

// displaces reports whether dpkg would remove p in favour of the newcomer.
func (n *newcomer) displaces(p *dpkg.Package) bool {
	_, conflicts := n.naming(n.Conflicts, p)
	_, replaces := n.naming(n.replaces, &dpkg.Package{Name: p.Name, Version: p.Version, Architecture: p.Architecture})
	return conflicts && replaces
}

func (n *newcomer) rejects(p *dpkg.Package) (complaint string) {
	if _, named := n.naming(n.Conflicts+","+n.Breaks, p); named && !n.displaces(p) {
		return "Conflicts with the installed package '" + n.status.NameOf(p) + "'"
	}
	return ""
}

func (n *newcomer) isRejectedBy(p *dpkg.Package) (complaint string) {
	r, named := n.naming(p.Conflicts+","+p.Breaks, &n.Package)
	// The reference lets a mutual conflict through only here.
	if !named || n.displaces(p) && r.Name == n.Name && n.Architecture == "all" {
		return ""
	}
	return fmt.Sprintf("Breaks existing package '%s' conflict: %s (%s %s)", n.status.NameOf(p), r.Name, r.Operator, r.Version)
}

// starves finds a need of p that the new version falls outside, or that only a package on its way out has met.
func (n *newcomer) starves(p *dpkg.Package) (complaint string) {
	own := n.status.NameOf(&n.Package)
	stays := func(q *dpkg.Package) bool { return !slices.Contains(n.leaving, q) }
	if !stays(p) || n.status.NameOf(p) != p.Name && own == n.Name && n.Architecture != "all" {
		return "" // a foreign package's needs are of its own architecture
	}
	for _, alternatives := range dpkg.ParseRelations(p.PreDepends + "," + p.Depends) {
		stillMet := func(r dpkg.Relation) bool {
			return n.status.Meets(&n.Package, r) || slices.ContainsFunc(n.status.Meeting(r), stays)
		}
		for _, r := range alternatives {
			outside := n.status.Short(r.Name) == own && !r.Admits(n.Version)
			wasMet := slices.ContainsFunc(n.leaving, func(q *dpkg.Package) bool { return n.status.Meets(q, r) })
			if outside || wasMet && !slices.ContainsFunc(alternatives, stillMet) {
				return fmt.Sprintf("Breaks existing package '%s' dependency %s (%s %s)", n.status.NameOf(p), r.Name, r.Operator, r.Version)
			}
		}
	}
	return ""
}
