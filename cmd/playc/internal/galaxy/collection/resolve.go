package collection

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/cmd/playc/internal/galaxy/remote"
	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/value"
	"playc/modules/module"
)

// maxTries bounds the search for versions that fit together.
const maxTries = 10_000

// candidate is one version of a collection that could be chosen.
type candidate struct {
	name, version string
	local         *Collection // nil for one on a server
	installed     bool
	server        *remote.Server
	release       *remote.Release
}

func (c *candidate) String() string { return c.name + ":" + c.version }

// demand is a requirement with its name known.
type demand struct {
	name, versions string
	server         string
	only           *candidate // from a file, folder, URL or repository
	by             *candidate // nil for the user's own
	moving         bool       // a repository can change without a new version
}

func (d demand) allows(c *candidate) bool {
	if d.only != nil && c != d.only && (c.version != d.only.version || c.local == nil) {
		return false
	}
	return version.Within(c.version, d.versions)
}

// conflict says that no version meets some demands. Only another choice for a culprit can help.
type conflict struct {
	demands  []demand
	culprits []string
}

func (c *conflict) Error() string {
	var b strings.Builder
	b.WriteString("Failed to resolve the requested dependencies map. Could not satisfy the following requirements:")
	for _, d := range c.demands {
		if d.by == nil {
			fmt.Fprintf(&b, "\n* %s:%s (direct request)", d.name, d.versions)
		} else {
			fmt.Fprintf(&b, "\n* %s:%s (dependency of %s)", d.name, d.versions, d.by)
		}
	}
	return b.String()
}

// resolver chooses the newest versions that fit, and goes back to the choice at fault when none does.
type resolver struct {
	*Installer
	ctx       context.Context
	installed map[string]*candidate // those that may stay
	offered   map[string][]*candidate
	obtained  map[Requirement][]demand
	tries     int
}

func (r *resolver) demands(requirement Requirement, by *candidate) ([]demand, error) {
	if requirement.Kind == "galaxy" {
		return []demand{{name: requirement.Name, versions: requirement.Range, server: requirement.Source, by: by}}, nil
	}
	if r.obtained[requirement] == nil {
		collections, err := r.obtain(r.ctx, requirement)
		if err != nil {
			return nil, err
		}
		for _, c := range collections {
			if requirement.Kind != "git" && !version.Within(c.Version, requirement.Range) {
				return nil, fmt.Errorf("%s holds %s, which is not within %s", remote.Redacted(requirement.Source), c, requirement.Range)
			}
			only := &candidate{name: c.Name, version: c.Version, local: c}
			r.obtained[requirement] = append(r.obtained[requirement], demand{name: c.Name, versions: c.Version, only: only, moving: requirement.Kind == "git"})
		}
	}
	found := slices.Clone(r.obtained[requirement])
	for i := range found {
		found[i].by = by
	}
	return found, nil
}

// needs returns what a candidate depends on.
func (r *resolver) needs(c *candidate) (all []demand, err error) {
	if c.local == nil && c.release == nil {
		if c.release, err = c.server.Release(r.ctx, c.name, c.version); err != nil {
			return nil, err
		}
	}
	var ranges map[string]string
	if c.local != nil {
		ranges = c.local.dependencies()
	} else {
		ranges = c.release.Metadata.Dependencies
	}
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		if r.NoDeps {
			break
		}
		requirement, err := Parse(module.Fields("name", name, "version", value.String(ranges[name])))
		var more []demand
		if err == nil {
			more, err = r.demands(requirement, c)
		}
		if err != nil {
			return nil, fmt.Errorf("in the dependencies of %s: %w", c, err)
		}
		all = append(all, more...)
	}
	return all, nil
}

// onServers lists a collection's versions, the newest first, and among equals in the servers' order.
func (r *resolver) onServers(d demand) ([]*candidate, error) {
	key := d.name + " " + d.server
	if offered, ok := r.offered[key]; ok || r.Offline {
		return offered, nil
	}
	var offered []*candidate
	var failures []error
	for _, server := range r.Servers(d.server) {
		versions, err := server.Versions(r.ctx, d.name)
		if err != nil && !errors.Is(err, remote.ErrNoAPI) {
			failures = append(failures, err)
		}
		for _, v := range versions {
			if version.IsSemantic(v) {
				offered = append(offered, &candidate{name: d.name, version: v, server: server})
			}
		}
	}
	if err := errors.Join(failures...); err != nil && offered == nil {
		return nil, err
	} else if err != nil {
		r.warnf("Skipping a Galaxy server for %s: %v", d.name, err)
	}
	slices.SortStableFunc(offered, func(a, b *candidate) int { return version.Compare(b.version, a.version) })
	r.offered[key] = offered
	return offered, nil
}

// candidates offers the choices for a collection in order of preference, until try returns false.
// No server is asked while what is installed will do.
func (r *resolver) candidates(wanted []demand, try func(*candidate) bool) error {
	pre, installed := r.Pre, r.installed[wanted[0].name]
	for _, d := range wanted {
		if pre = pre || version.IsPinned(d.versions); d.only != nil {
			try(d.only)
			return nil
		}
	}
	if installed != nil && !r.Upgrade && !try(installed) {
		return nil
	}
	offered, err := r.onServers(wanted[0])
	if installed != nil && r.Upgrade {
		at := slices.IndexFunc(append(slices.Clip(offered), installed), func(c *candidate) bool { return version.Compare(c.version, installed.version) <= 0 })
		offered = slices.Insert(slices.Clone(offered), at, installed)
	}
	for _, c := range offered {
		if (pre || c.installed || !version.IsPreRelease(c.version)) && !try(c) {
			break
		}
	}
	return err
}

// solve extends chosen until it meets every demand, and what its own members demand.
func (r *resolver) solve(chosen []*candidate, demands []demand) ([]*candidate, error) {
	var open string
	for _, d := range demands {
		at := slices.IndexFunc(chosen, func(c *candidate) bool { return c.name == d.name })
		if at >= 0 && !d.allows(chosen[at]) {
			failure := conflictOver(d.name, demands)
			failure.culprits = append(failure.culprits, d.name)
			return nil, failure
		} else if at < 0 && open == "" {
			open = d.name
		}
	}
	if open == "" {
		return chosen, nil
	}
	failure := conflictOver(open, demands)
	wanted := failure.demands
	var solution []*candidate
	var outcome error = failure
	err := r.candidates(wanted, func(c *candidate) bool {
		if slices.ContainsFunc(wanted, func(d demand) bool { return !d.allows(c) }) {
			return true
		}
		needs, err := r.needs(c)
		if r.tries++; r.tries > maxTries {
			err = fmt.Errorf("no set of versions was found in %d tries; narrow the ranges", maxTries)
		}
		if err == nil {
			solution, err = r.solve(append(slices.Clip(chosen), c), slices.Concat(demands, needs))
		}
		deeper, ok := errors.AsType[*conflict](err)
		if !ok || !slices.Contains(deeper.culprits, open) {
			outcome = err
			return false
		}
		failure.demands = deeper.demands
		failure.culprits = slices.Compact(slices.Sorted(slices.Values(append(failure.culprits, deeper.culprits...))))
		return true
	})
	if err != nil {
		return nil, err
	}
	return solution, outcome
}

func conflictOver(name string, demands []demand) *conflict {
	c := &conflict{}
	for _, d := range demands {
		if d.name != name {
			continue
		}
		if c.demands = append(c.demands, d); d.by != nil {
			c.culprits = append(c.culprits, d.by.name)
		}
	}
	return c
}
