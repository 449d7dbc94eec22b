package apt

import (
	"slices"
	"strconv"
	"strings"

	"playc/modules/internal/packages/dpkg"
)

// Only a pin of 1000 or more makes apt choose a lower version than the installed one. Without such a pin, a package of which no
// list has a higher version is the latest, whichever lists apt uses and however it ranks them. All else is left to apt-cache.

// allNewest reports whether the requests name installed packages and no versions, and the lists show each to be the latest.
func (s session) allNewest(requests []request) bool {
	installed := map[string][]*dpkg.Package{}
	for _, r := range requests {
		p := s.status.Find(r.name)
		if !p.Installed() || r.operator != "" {
			return false
		}
		installed[p.Name] = append(installed[p.Name], p)
	}
	if len(requests) == 0 || s.release() != nil || anyPart("/etc/apt/preferences", mayDowngrade) {
		return false
	}
	lists, ok := s.readableLists()
	return ok && !slices.ContainsFunc(lists, func(list string) bool { return mayHaveNewer(list, installed) })
}

// mayDowngrade reports whether pins have a priority that allows it, or one that is no plain number.
func mayDowngrade(pins string) bool {
	return slices.ContainsFunc(strings.Split(pins, "pin-priority")[1:], func(rest string) bool {
		line, _, _ := strings.Cut(rest, "\n")
		priority, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, ":")))
		return err != nil || priority == 0 || priority >= downgradePriority || priority <= neverPriority
	})
}

// mayHaveNewer is also true of a list that cannot be read.
func mayHaveNewer(list string, installed map[string][]*dpkg.Package) (may bool) {
	ok := readList(list, func(name, entry string) {
		for _, p := range installed[name] {
			version, found := onlyField(entry, "Version")
			may = may || !found || version != p.Version && dpkg.Compare(version, p.Version) >= 0
		}
	})
	return may || !ok
}
