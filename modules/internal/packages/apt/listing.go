package apt

import (
	"slices"
	"strings"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Listing is what the repositories say of each installed package's version.
type Listing struct {
	Origins  map[string]string
	Sections map[string]string // which may override the package's own
}

var listings platform.Memo[Listing]

// Listed asks apt-cache again only when the lists, the sources or the installed packages have changed.
func Listed(h *module.Handle) Listing {
	s := newSession(h, &aptArgs{})
	inputs := slices.Concat([]string{listsFolder}, parts(sourcesFile), parts("/etc/apt/apt.conf"))
	listing, _ := listings.Get(dpkg.StatusFile, func() (Listing, error) { return s.list(), nil }, inputs...)
	return listing
}

func (s session) list() (listing Listing) {
	if len(s.Glob(listsFolder+"/*Packages*")) == 0 {
		return listing
	}
	show, policy, differs := []string{"show"}, []string{"policy"}, s.otherSections()
	for i := range s.status.Packages {
		p := &s.status.Packages[i]
		if policy = append(policy, s.status.NameOf(p)); p.Installed() && (differs == nil || differs[p.Name]) {
			show = append(show, s.status.NameOf(p)+"="+p.Version)
		}
	}
	var questions [][]string
	hasOrigins := len(s.Glob(listsFolder+"/*Release")) > 0
	if hasOrigins {
		questions = append(questions, []string{"policy"}, policy)
	}
	if len(show) > 1 {
		questions = append(questions, show)
	} else if !hasOrigins {
		return listing
	}
	answers := s.askCacheAll(questions...)
	if hasOrigins {
		listing.Origins = parseOrigins(answers[0], parsePolicy(answers[1]))
	}
	if listing.Sections = map[string]string{}; len(show) > 1 {
		for _, p := range slices.Backward(dpkg.ParseStatus(answers[len(answers)-1]).Packages) {
			listing.Sections[s.status.NameOf(&p)] = p.Section
		}
	}
	return listing
}

// otherSections names the installed packages to which some list may give another section than their own.
// It is nil if the lists cannot be read, or not quickly.
func (s session) otherSections() map[string]bool {
	lists, ok := s.readableLists()
	installed, differs := map[string][]*dpkg.Package{}, map[string]bool{}
	for i := range s.status.Packages {
		p := &s.status.Packages[i]
		installed[p.Name] = append(installed[p.Name], p)
	}
	for _, list := range lists {
		ok = ok && readList(list, func(name, entry string) {
			if builds := installed[name]; builds != nil {
				section, _ := onlyField(entry, "Section")
				differs[name] = differs[name] || slices.ContainsFunc(builds, func(p *dpkg.Package) bool { return p.Section != section })
			}
		})
	}
	if !ok {
		return nil
	}
	return differs
}

// parseOrigins joins the packages with the lists that a bare `apt-cache policy` describes.
func parseOrigins(lists string, offers map[string]offer) map[string]string {
	byList, list := map[string]string{}, ""
	for line := range strings.Lines(lists) {
		words := strings.Fields(line)
		if _, origin, ok := strings.Cut(strings.Replace(line, "release ", ",", 1), ",o="); ok {
			byList[list], _, _ = strings.Cut(strings.TrimSpace(origin), ",")
		} else if len(words) > 1 {
			list = strings.Join(words[1:], " ")
		}
	}
	origins := map[string]string{}
	for name, offer := range offers {
		origins[name] = byList[offer.installed]
	}
	return origins
}
