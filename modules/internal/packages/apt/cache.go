package apt

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const listsFolder = "/var/lib/apt/lists"

// offer is what the repositories have of a package.
type offer struct {
	candidate  string         // what apt would install; "" if nothing
	versions   []string       // newest first
	priorities map[string]int // by version
	installed  string         // the first package list that has the installed version
}

// The priorities that mean something of their own.
const (
	neverPriority     = -32768
	releasePriority   = 990
	downgradePriority = 1000
)

// best is the version to install for a request, or "". As in the reference, asking for a version
// outranks the repositories' priorities, but not a pin that names the package.
func (s session) best(o offer, r request) string {
	chosen := o.candidate
	if r.operator == "=" {
		chosen = ""
		top, current := 0, s.status.Find(r.name)
		for _, version := range o.versions {
			priority := o.priorities[version]
			fixed := priority == neverPriority || priority == releasePriority && s.release() != nil
			if r.admits(version) && !fixed && !s.isPinned(r.name, version, priority) {
				priority = downgradePriority + 1
			}
			if priority > top && (priority >= downgradePriority || !current.Installed() || dpkg.Compare(version, current.Version) >= 0) {
				chosen, top = version, priority
			}
		}
	}
	if chosen == "" || !r.admits(chosen) {
		return ""
	}
	return chosen
}

// isPinned reports whether a pin names the version. It spares a call of apt-cache where nothing hints at one.
func (s session) isPinned(name, version string, priority int) bool {
	if (priority == 100 || priority == 500) && !s.Exists("/etc/apt/preferences") && len(s.Glob("/etc/apt/preferences.d/*")) == 0 {
		return false
	}
	return strings.Contains(s.pins(), " "+s.status.Short(name)+" -> "+version+" ")
}

// readPins has a line "NAME -> VERSION with priority N" for each version that a pin names.
func (s session) readPins() string {
	_, pins, _ := strings.Cut(s.askCache("policy"), "Pinned packages:")
	return pins
}

// listsDamaged outlasts a probe. apt-cache complains of a list only once, and from then on leaves out its packages in silence.
var listsDamaged atomic.Bool

func (s session) askCache(args ...string) string { return s.askCacheAll(args)[0] }

// askCacheAll runs apt-cache for each question, side by side. It is kept from taking an unknown name for a regular expression.
func (s session) askCacheAll(questions ...[]string) (answers []string) {
	var commands [][]string
	for _, args := range questions {
		commands = append(commands, append([]string{s.Require("apt-cache"), "-o", "APT::Cmd::Pattern-Only=true"}, args...))
	}
	outputs := s.QueryAll(commands...)
	out := outputs[0]
	for _, other := range outputs {
		if other.Code != 0 && strings.Contains(other.Stderr, listsFolder+"/") {
			out = other
			listsDamaged.Store(true)
		}
	}
	if listsDamaged.Load() && !s.Check {
		s.NoProbe()
		listsDamaged.Store(false)
		fetched := s.Change(s.Require("apt-get"), "update", "-q")
		if fetched.Code != 0 { // the first try may only clear the way
			fetched = s.Change(s.Require("apt-get"), "update", "-q")
		}
		if fetched.Code != 0 {
			s.Fail("Updating the cache to correct corrupt package lists failed:\n"+out.Stderr+"\n"+fetched.Stdout+fetched.Stderr, "rc", fetched.Code)
		}
		outputs = s.QueryAll(commands...)
	}
	for _, out := range outputs {
		if answers = append(answers, out.Stdout); out.Code != 0 {
			s.Fail(strings.TrimSpace(out.Stderr))
		}
	}
	return answers
}

// offers asks what there is of some packages. Where an installed package provides one of the names, that is likely
// a virtual one, so it also brings those names' providers, and what there is of the installed ones.
func (s session) offers(names []string) (offers map[string]offer, providers map[string][]string) {
	if len(names) == 0 {
		return nil, nil
	}
	policy := slices.Concat(s.release(), []string{"policy"}, names)
	var virtual []string
	for _, name := range names {
		if !s.status.Find(name).HasFiles() {
			for _, p := range s.status.Meeting(dpkg.Relation{Name: name}) {
				virtual, policy = append(virtual, name), append(policy, s.status.NameOf(p))
			}
		}
	}
	if virtual = slices.Compact(virtual); virtual == nil {
		return parsePolicy(s.askCache(policy...)), nil
	}
	answers := s.askCacheAll(policy, append([]string{"showpkg"}, virtual...))
	return parsePolicy(answers[0]), parseProviders(answers[1])
}

// parsePolicy reads `apt-cache policy NAME...`.
func parsePolicy(out string) map[string]offer {
	offers := map[string]offer{}
	name, underInstalled := "", false
	for line := range strings.Lines(out) {
		words, o := strings.Fields(line), offers[name]
		switch {
		case len(words) == 1 && line[0] != ' ':
			name, o = strings.TrimSuffix(words[0], ":"), offer{priorities: map[string]int{}}
		case len(words) < 2:
		case words[0] == "Candidate:" && words[1] != "(none)":
			o.candidate = words[1]
		case words[0] == "***":
			o.add(words[1:])
			underInstalled = true
		case strings.HasPrefix(line, "      "):
			if underInstalled {
				o.installed, underInstalled = strings.Join(words[1:], " "), false
			}
		case strings.HasPrefix(line, "     "):
			o.add(words)
		}
		offers[name] = o
	}
	return offers
}

// add takes a row of the version table: a version and its priority.
func (o *offer) add(row []string) {
	if o.versions = append(o.versions, row[0]); len(row) > 1 && o.priorities != nil {
		o.priorities[row[0]], _ = strconv.Atoi(row[1])
	}
}

// providers lists the packages that provide a virtual one.
func (s session) providers(name string) []string {
	return parseProviders(s.askCache("showpkg", name))[s.status.Short(name)]
}

// parseProviders reads `apt-cache showpkg NAME...`.
func parseProviders(out string) map[string][]string {
	providers := map[string][]string{}
	for _, entry := range strings.Split("\n"+out, "\nPackage: ")[1:] {
		name, _, _ := strings.Cut(entry, "\n")
		_, listing, _ := strings.Cut(entry, "\nReverse Provides:")
		var names []string
		for line := range strings.Lines(listing) {
			if words := strings.Fields(line); len(words) > 1 && !slices.Contains(names, words[0]) {
				names = append(names, words[0])
			}
		}
		providers[name] = names
	}
	return providers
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
	if time.Since(before) <= time.Duration(s.args.CacheValidTime)*time.Second {
		return false, before
	} else if s.Check {
		return true, before
	}
	if complaint := s.update(time.Duration(s.args.LockTimeout) * time.Second); complaint != "" {
		s.Fail(complaint)
	}
	after := listsTime(s.Handle)
	return !after.Equal(before), after
}

// update fetches the package lists, and returns why it could not.
func (s session) update(lockTimeout time.Duration) (complaint string) {
	deadline, retries := time.Now().Add(lockTimeout), s.args.UpdateCacheRetries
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
			return "Failed to update apt cache after " + strconv.Itoa(s.args.UpdateCacheRetries) + " retries: " + reason
		} else {
			s.Warn("Failed to update the cache, and trying again: " + reason)
			// The jitter keeps a fleet from coming back to its mirror all at once.
			delay = time.Duration(min(1<<min(failures-1, 16), s.args.UpdateCacheRetryMaxDelay))*time.Second + rand.N(time.Second)
		}
		platform.Pause(s.Handle, delay)
	}
}
