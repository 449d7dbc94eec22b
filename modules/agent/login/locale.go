package login

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/modules/module"
)

const localeFolder = "/usr/lib/locale"

var categories = []string{
	"LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES", "LC_PAPER", "LC_NAME", "LC_ADDRESS",
	"LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION",
}

// Locale returns the variables that the reference adds to env. Its Python takes a UTF-8 character set where there
// is no locale, and its modules replace a locale that is not installed. Commands inherit both.
func Locale(env module.Environment) (added []string) {
	all, language := env.Get("LC_ALL"), env.Get("LANG")
	var names []string
	for _, category := range categories {
		names = append(names, cmp.Or(all, env.Get(category), language, "C"))
	}
	if all == "" && env.Get("PYTHONCOERCECLOCALE") != "0" && (names[0] == "C" || names[0] == "POSIX" || !isInstalled(names[0])) {
		if name := firstInstalled("C.UTF-8", "UTF-8"); name != "" {
			added, names = append(added, "LC_CTYPE="+name), names[1:]
		}
	}
	if !slices.ContainsFunc(slices.Compact(names), func(name string) bool { return !isInstalled(name) }) {
		return added
	}
	best, listed := "C", installed()
	for _, name := range []string{"en_US.utf8", "C.utf8"} {
		if slices.Contains(listed, name) {
			best = name
		}
	}
	return append(added, "LANG="+best, "LC_ALL="+best, "LC_MESSAGES="+best)
}

func firstInstalled(names ...string) string {
	if i := slices.IndexFunc(names, isInstalled); i >= 0 {
		return names[i]
	}
	return ""
}

func isInstalled(name string) bool {
	if name == "C" || name == "POSIX" {
		return true
	}
	if _, err := os.Stat(localeFolder + "/" + normal(name) + "/LC_CTYPE"); err == nil {
		return true
	}
	listed := installed()
	// musl has no list, and takes any name.
	return len(listed) == 0 && runtime.GOOS == "linux" || slices.ContainsFunc(listed, func(have string) bool { return normal(have) == normal(name) })
}

// normal spells a locale's character set as glibc stores it.
func normal(name string) string {
	if language, set, found := strings.Cut(name, "."); found {
		return language + "." + strings.ReplaceAll(strings.ToLower(set), "-", "")
	}
	return name
}

var locales struct {
	sync.Mutex
	stamp [2]time.Time
	names []string
	known bool
}

// installed lists the host's locales. The list is kept until their folder or archive changes.
func installed() []string {
	locales.Lock()
	defer locales.Unlock()
	if stamp := [2]time.Time{changeTime(localeFolder), changeTime(localeFolder + "/locale-archive")}; !locales.known || stamp != locales.stamp {
		out, _ := exec.Command("/usr/bin/locale", "-a").Output()
		locales.stamp, locales.names, locales.known = stamp, strings.Fields(string(out)), true
	}
	return locales.names
}
