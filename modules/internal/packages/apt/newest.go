package apt

import (
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
)

// Only a pin of 1000 or more makes apt choose a lower version than the installed one. Without such a pin, a package of which no
// list has a higher version is the latest, whichever lists apt uses and however it ranks them. All else is left to apt-cache.

// quickLists is how many bytes of lists take as long to read as apt-cache takes with its binary cache. Without that it reads them too.
const quickLists = 4 << 20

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
	if len(requests) == 0 || s.release() != nil || listsDamaged.Load() || !s.choosesPlainly() {
		return false
	}
	lists, quick := s.packageLists()
	return quick && !slices.ContainsFunc(lists, func(list string) bool { return mayHaveNewer(list, installed) })
}

// choosesPlainly reports whether the system's own apt downgrades nothing, and has its files in the usual places.
func (s session) choosesPlainly() bool {
	const readsOnlyLists = "1.2" // before, it looked into a file: source itself
	own := s.status.Find("apt")
	if _, steered := s.Env.Lookup("APT_CONFIG"); steered || !own.Installed() || dpkg.Compare(own.Version, readsOnlyLists) < 0 {
		return false
	}
	return platform.IsStock(s.Which("apt-cache")) && !anyPart("/etc/apt/apt.conf", maySteer) && !anyPart("/etc/apt/preferences", mayDowngrade)
}

// anyPart tests a file and those in its folder NAME.d, in lower case. One that cannot be read counts as a hit.
func anyPart(name string, test func(text string) bool) bool {
	files := []string{name}
	for _, part := range platform.Root.Names(name + ".d") {
		files = append(files, name+".d/"+part)
	}
	return slices.ContainsFunc(files, func(file string) bool {
		text, readable := platform.Root.Raw(file)
		return !readable && platform.Root.Exists(file) || test(strings.ToLower(text))
	})
}

// mayDowngrade reports whether pins have a priority that allows it, or one that is no plain number.
func mayDowngrade(pins string) bool {
	return slices.ContainsFunc(strings.Split(pins, "pin-priority")[1:], func(rest string) bool {
		line, _, _ := strings.Cut(rest, "\n")
		priority, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, ":")))
		return err != nil || priority == 0 || priority >= downgradePriority || priority <= neverPriority
	})
}

// maySteer reports whether some of apt's configuration might move the lists, the pins or dpkg's status, or name a release.
func maySteer(config string) bool {
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if comment := strings.HasPrefix(line, "//") || strings.HasPrefix(line, "# "); comment && !strings.Contains(line, "*/") {
			continue
		}
		for _, harmless := range [...]string{"dir::cache::", "dir::etc::apt-listchanges"} {
			line = strings.ReplaceAll(line, harmless, "")
		}
		if platform.ContainsAny(line, "dir", "#include", "#x-apt", "default-release", "indextargets::deb::packages") {
			return true
		}
	}
	return false
}

// packageLists returns every list of packages that was fetched, and whether reading them is quicker than asking.
func (s session) packageLists() (lists []string, quick bool) {
	entries, err := s.ReadDir(listsFolder)
	var size int64
	for _, entry := range entries {
		if name := listsFolder + "/" + entry.Name(); strings.Contains(entry.Name(), "Packages") && !strings.HasSuffix(name, ".diff_Index") {
			info, err := s.Stat(name)
			if err != nil || !info.IsRegular() {
				return nil, false
			}
			lists, size = append(lists, name), size+info.Size
		}
	}
	return lists, err == nil && (size <= quickLists || !s.Exists("/var/cache/apt/pkgcache.bin"))
}

// mayHaveNewer is also true of a list that is damaged, or packed in another way than apt's default one.
func mayHaveNewer(list string, installed map[string][]*dpkg.Package) (may bool) {
	file, err := os.Open(list)
	if err != nil {
		return true
	}
	defer file.Close()
	var source io.Reader = file
	if path.Ext(list) == ".lz4" {
		if source, err = newPackedList(file); err != nil {
			return true
		}
	} else if !strings.HasSuffix(list, "_Packages") {
		return true
	}
	err = dpkg.Paragraphs(source, func(entry string) { may = may || mayBeNewer(entry, installed) })
	return may || err != nil
}

func mayBeNewer(entry string, installed map[string][]*dpkg.Package) bool {
	if entry = strings.Trim(entry, "\n"); entry == "" {
		return false
	}
	heading, _, _ := strings.Cut(entry, "\n")
	name, named := strings.CutPrefix(heading, "Package: ")
	if !named || strings.Contains(entry, "\r") || strings.Contains(entry, "\nPackage:") {
		return true
	}
	builds := installed[strings.ToLower(strings.TrimSpace(name))]
	if builds == nil {
		return false
	}
	versions := 0
	for field, version := range dpkg.Fields(entry) {
		if !strings.EqualFold(field, "Version") {
			continue
		}
		if versions++; slices.ContainsFunc(builds, func(p *dpkg.Package) bool { return version != p.Version && dpkg.Compare(version, p.Version) >= 0 }) {
			return true
		}
	}
	return versions != 1
}
