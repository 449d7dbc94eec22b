package apt

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
)

// The fetched lists hold all that apt-cache can know, and perhaps more. So they can show that there is nothing to ask it.

// quickLists is how many bytes of lists take as long to read as apt-cache takes with its binary cache. Without that it reads them too.
const quickLists = 4 << 20

const (
	sourcesFile = "/etc/apt/sources.list"
	binaryCache = "/var/cache/apt/pkgcache.bin"
)

// readableLists returns every list of packages. It reports false if apt may have others, or if asking it is quicker.
func (s session) readableLists() (lists []string, ok bool) {
	const readsOnlyLists = "1.2" // before, apt looked into a file: source itself
	own := s.status.Find("apt")
	if _, steered := s.Env.Lookup("APT_CONFIG"); steered || listsDamaged.Load() || !own.Installed() || dpkg.Compare(own.Version, readsOnlyLists) < 0 ||
		!platform.IsStock(s.Which("apt-cache")) || anyPart("/etc/apt/apt.conf", maySteer) {
		return nil, false
	}
	// Sources that apt has not read yet may be malformed, which fails the task.
	if !lastChange(append(parts(sourcesFile), sourcesFile+".d")...).Before(lastChange(listsFolder, listsFolder+"/partial", binaryCache)) {
		return nil, false
	}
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
	return lists, err == nil && (size <= quickLists || !s.Exists(binaryCache))
}

func lastChange(files ...string) (last time.Time) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// parts are one of apt's files, and those in its folder NAME.d.
func parts(name string) []string {
	files := []string{name}
	for _, part := range platform.Root.Names(name + ".d") {
		files = append(files, name+".d/"+part)
	}
	return files
}

// anyPart tests the parts' text in lower case. One that cannot be read counts as a hit.
func anyPart(name string, test func(text string) bool) bool {
	return slices.ContainsFunc(parts(name), func(file string) bool {
		text, readable := platform.Root.Raw(file)
		return !readable && platform.Root.Exists(file) || test(strings.ToLower(text))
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

// readList calls visit with each package's name and entry, which hold only until it returns.
// It reports false for a list that is damaged, oddly written, or packed in another way than apt's default one.
func readList(list string, visit func(name, entry string)) (ok bool) {
	file, err := os.Open(list)
	if err != nil {
		return false
	}
	defer file.Close()
	var source io.Reader = file
	if path.Ext(list) == ".lz4" {
		if source, err = newPackedList(file); err != nil {
			return false
		}
	} else if !strings.HasSuffix(list, "_Packages") {
		return false
	}
	ok = true
	err = dpkg.Paragraphs(source, func(entry string) {
		if entry = strings.Trim(entry, "\n"); entry == "" {
			return
		}
		heading, _, _ := strings.Cut(entry, "\n")
		name, named := strings.CutPrefix(heading, "Package: ")
		if ok = ok && named && !strings.Contains(entry, "\r") && !strings.Contains(entry, "\nPackage:"); ok {
			visit(strings.ToLower(strings.TrimSpace(name)), entry)
		}
	})
	return ok && err == nil
}

// onlyField returns a field that an entry has exactly once.
func onlyField(entry, wanted string) (content string, found bool) {
	for name, text := range dpkg.Fields(entry) {
		if strings.EqualFold(name, wanted) && found {
			return "", false
		} else if strings.EqualFold(name, wanted) {
			content, found = text, true
		}
	}
	return content, found
}
