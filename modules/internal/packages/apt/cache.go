package apt

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const listsFolder = "/var/lib/apt/lists"

// offer is what the repositories have of a package.
type offer struct {
	candidate string   // what apt would install; "" if nothing
	versions  []string // newest first
	installed string   // the first package list that has the installed version
}

// best is the version to install for a request, or "".
func (o offer) best(r request) string {
	if r.operator == "=" {
		if at := slices.IndexFunc(o.versions, r.admits); at >= 0 {
			return o.versions[at]
		}
	} else if o.candidate != "" && r.admits(o.candidate) {
		return o.candidate
	}
	return ""
}

// askCache runs apt-cache, which is kept from taking an unknown name for a regular expression.
func (s session) askCache(args ...string) string {
	command := append([]string{s.Require("apt-cache"), "-o", "APT::Cmd::Pattern-Only=true"}, args...)
	return s.MustRun(module.Command{Args: command, Effect: module.Reads}).Stdout
}

func (s session) offers(names []string) map[string]offer {
	if len(names) == 0 {
		return nil
	}
	return parsePolicy(s.askCache(slices.Concat(s.release(), []string{"policy"}, names)...))
}

// parsePolicy reads `apt-cache policy NAME...`.
func parsePolicy(out string) map[string]offer {
	offers := map[string]offer{}
	name, underInstalled := "", false
	for line := range strings.Lines(out) {
		words, o := strings.Fields(line), offers[name]
		switch {
		case len(words) == 1 && line[0] != ' ':
			name, o = strings.TrimSuffix(words[0], ":"), offer{}
		case len(words) < 2:
		case words[0] == "Candidate:" && words[1] != "(none)":
			o.candidate = words[1]
		case words[0] == "***":
			o.versions, underInstalled = append(o.versions, words[1]), true
		case strings.HasPrefix(line, "      "):
			if underInstalled {
				o.installed, underInstalled = strings.Join(words[1:], " "), false
			}
		case strings.HasPrefix(line, "     "):
			o.versions = append(o.versions, words[0])
		}
		offers[name] = o
	}
	return offers
}

// providers lists the packages that provide a virtual one.
func (s session) providers(name string) []string {
	out := s.askCache("showpkg", name)
	if !strings.HasPrefix(out, "Package: "+s.status.Short(name)+"\n") {
		return nil
	}
	_, listing, _ := strings.Cut(out, "\nReverse Provides:")
	var names []string
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) > 1 && !slices.Contains(names, words[0]) {
			names = append(names, words[0])
		}
	}
	return names
}

// listsTime is when the package lists were last fetched.
func listsTime(h *module.Handle) time.Time {
	for _, stamp := range []string{"/var/lib/apt/periodic/update-success-stamp", listsFolder} {
		if info, err := h.Stat(stamp); err == nil {
			return info.Modified
		}
	}
	return time.Unix(0, 0)
}

func (s session) updateIfStale() (updated bool, at time.Time) {
	before := listsTime(s.Handle)
	if time.Since(before) <= time.Duration(s.Int("cache_valid_time"))*time.Second {
		return false, before
	} else if s.Check {
		return true, before
	}
	if complaint := s.update(time.Duration(s.Int("lock_timeout")) * time.Second); complaint != "" {
		s.Fail(complaint)
	}
	after := listsTime(s.Handle)
	return !after.Equal(before), after
}

// update fetches the package lists, and returns why it could not.
func (s session) update(lockTimeout time.Duration) (complaint string) {
	deadline, retries := time.Now().Add(lockTimeout), s.Int("update_cache_retries")
	for failures := 0; ; {
		out := s.Change(s.Require("apt-get"), "update", "-q")
		// apt-get only warns of a server that it cannot reach.
		if out.Code == 0 && !strings.Contains(out.Stderr, "Some index files failed to download") {
			return ""
		}
		reason, delay := strings.TrimSpace(out.Stderr), time.Second
		if platform.ContainsAny(reason, "Could not get lock", "Could not open lock") {
			if strings.Contains(reason, "Permission denied") || time.Now().After(deadline) {
				return "Failed to lock apt for exclusive operation: " + reason
			}
		} else if failures++; failures >= retries {
			return "Failed to update apt cache after " + s.Str("update_cache_retries") + " retries: " + reason
		} else {
			s.Warn("Failed to update the cache, and trying again: " + reason)
			// The jitter keeps a fleet from coming back to its mirror all at once.
			delay = time.Duration(min(1<<min(failures-1, 16), s.Int("update_cache_retry_max_delay")))*time.Second + rand.N(time.Second)
		}
		platform.Pause(s.Handle, delay)
	}
}

var originMemos platform.Memo[*platform.Memo[map[string]string]]

// Origins maps each installed package to the Origin of the repository that offers its version.
// apt-cache is asked again only when the lists or the installed packages have changed.
func Origins(h *module.Handle) map[string]string {
	s := newSession(h)
	memo, _ := originMemos.Get(listsFolder, func() (*platform.Memo[map[string]string], error) { return new(platform.Memo[map[string]string]), nil })
	origins, _ := memo.Get(dpkg.StatusFile, func() (map[string]string, error) { return s.origins(), nil })
	return origins
}

func (s session) origins() map[string]string {
	if len(s.Glob(listsFolder+"/*Release")) == 0 {
		return nil
	}
	byList, list := map[string]string{}, ""
	for line := range strings.Lines(s.askCache("policy")) {
		words := strings.Fields(line)
		if _, origin, ok := strings.Cut(strings.Replace(line, "release ", ",", 1), ",o="); ok {
			byList[list], _, _ = strings.Cut(strings.TrimSpace(origin), ",")
		} else if len(words) > 1 {
			list = strings.Join(words[1:], " ")
		}
	}
	args := []string{"policy"}
	for i := range s.status.Packages {
		args = append(args, s.status.NameOf(&s.status.Packages[i]))
	}
	origins := map[string]string{}
	for name, offer := range parsePolicy(s.askCache(args...)) {
		origins[name] = byList[offer.installed]
	}
	return origins
}
