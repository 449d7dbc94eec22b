package rpm

import (
	"slices"
	"strings"
)

// plan is a transaction, as the table of dnf or dnf5 shows it.
type plan struct {
	coming, going   []Package
	replacing       []Package // those of coming that take the place of another version
	downgraded      []string
	switchesModules bool
}

// parsePlan reads the table. A row is name, architecture, version, repository and size,
// and a long name pushes the rest onto the next line.
func parsePlan(out string) plan {
	var p plan
	var heading, row []string
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "Transaction Summary"):
			return p
		case len(words) == 0 || words[0] == "replacing":
		case line[0] != ' ':
			heading, row = nil, nil
			if title, ok := strings.CutSuffix(strings.TrimSpace(line), ":"); ok {
				heading = strings.Fields(title)
			}
			if slices.Contains(heading, "module") || slices.Contains(heading, "modules") {
				heading, p.switchesModules = nil, true
			} else if len(heading) > 1 && strings.EqualFold(heading[len(heading)-1], "groups") {
				heading = nil
			}
		case len(heading) > 0:
			if row = append(row, words...); len(row) >= 5 {
				p.add(heading[0], row)
				row = nil
			}
		}
	}
	return p
}

func (p *plan) add(verb string, row []string) {
	build := Package{Name: row[0], Arch: row[1]}
	build.Version, build.Release, _ = strings.Cut(row[2], "-")
	if epoch, version, ok := strings.Cut(build.Version, ":"); ok {
		build.Epoch, build.Version = epoch, version
	}
	switch verb {
	case "Removing":
		p.going = append(p.going, build)
	case "Installing":
		p.coming = append(p.coming, build)
	case "Upgrading", "Downgrading":
		if p.coming, p.replacing = append(p.coming, build), append(p.replacing, build); verb == "Downgrading" {
			p.downgraded = append(p.downgraded, build.Name)
		}
	}
}

// addReplaced counts the versions that make way, which the table leaves out.
func (p *plan) addReplaced(installed []Package) {
	for _, old := range installed {
		if slices.ContainsFunc(p.replacing, func(build Package) bool { return build.Name == old.Name && build.Arch == old.Arch }) {
			p.going = append(p.going, old)
		}
	}
}
