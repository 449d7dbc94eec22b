package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type knownHostsArgs struct {
	Name     string `aliases:"host" is:"required" doc:"The host, or '[host]:port'."`
	Key      string `doc:"The line for it, with its name."`
	State    string `default:"present" choices:"absent|present" doc:"Whether it should be there. Without 'key', all of the host's keys go."`
	Path     string `type:"path" default:"~/.ssh/known_hosts" doc:"The file."`
	HashHost bool   `default:"false" doc:"Write the name hashed."`
}

var knownHosts = module.Spec{
	Name:  "ansible.builtin.known_hosts",
	Doc:   "Adds or removes a host's SSH key in a known_hosts file.",
	Check: true, Diff: true,
	Result: &ir.Record{Name: "known_hosts", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "host", Type: ir.Str}, {Name: "key"}, {Name: "path", Type: ir.Str}, {Name: "hash_host", Type: ir.Bool},
	}},
	Main: module.Func[knownHostsArgs](runKnownHosts),
}

// hostLine is a line of known_hosts. A comment has no hosts.
type hostLine struct{ marker, hosts, kind, blob string }

func parseHostLine(line string) hostLine {
	words := strings.Fields(line)
	if len(words) > 0 && words[0][0] != '@' {
		words = slices.Insert(words, 0, "")
	}
	if len(words) < 4 || words[1][0] == '#' {
		return hostLine{}
	}
	return hostLine{words[0], words[1], words[2], words[3]}
}

func (l hostLine) hashed() bool { return strings.HasPrefix(l.hosts, "|1|") }

// covers reports whether ssh would use the line for a host.
func (l hostLine) covers(host string) (covered bool) {
	if l.hashed() {
		encoded, _, _ := strings.Cut(l.hosts[3:], "|")
		salt, _ := base64.StdEncoding.DecodeString(encoded)
		return l.hosts == hashHost(host, salt)
	}
	for pattern := range strings.SplitSeq(strings.ToLower(l.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern != "" && pypath.MatchSSH(pattern, host) {
			if covered = true; negated {
				return false
			}
		}
	}
	return covered
}

func hashHost(host string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func runKnownHosts(h *module.Handle, args *knownHostsArgs) *value.Dict {
	host, file, present := strings.ToLower(args.Name), args.Path, args.State == "present"
	text, wanted := wantedHostLine(h, args, host, present)
	before, lines := readLines(h, file)
	if text != "" { // ssh-keygen -R, which serves for a name alone, keeps line ends
		before = platform.UnixLines(before)
		lines = slices.Collect(strings.Lines(before))
	}
	count := len(lines)
	at, same := findHostLine(lines, host, wanted)
	switch {
	case text == "":
		lines = slices.DeleteFunc(lines, func(line string) bool { old := parseHostLine(line); return old.marker == "" && old.covers(host) })
	case at >= 0 && (!present || !same):
		lines = slices.Delete(lines, at, at+1)
	}
	changed, after := len(lines) != count, before
	if present && !same {
		if len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], "\n") {
			text = "\n" + text
		}
		lines, changed = append(lines, text), true
	}
	if changed {
		after = strings.Join(lines, "")
	}
	diff := module.Fields("before_header", file, "after_header", file, "before", before, "after", after)
	if !h.Exists(file) {
		module.Add(diff, "before_header", "/dev/null")
	}
	if changed && !h.Check {
		if text == "" { // what ssh-keygen -R leaves
			_ = h.Remove(file + ".old") // linking fails if it has stayed
			h.Must(h.Link(file, file+".old"))
		}
		h.Must(h.WriteFile(file, after))
	}
	if h.Check && (present || text == "" || at >= 0) {
		return module.Fields("changed", changed, "diff", diff)
	}
	return module.Add(h.Values().Copy(), "changed", changed, "diff", diff)
}

func wantedHostLine(h *module.Handle, args *knownHostsArgs, host string, present bool) (text string, line hostLine) {
	text = args.Key
	switch {
	case text == "" && present:
		h.Fail("No key specified when adding a host")
	case text == "":
		return "", hostLine{}
	case strings.Contains(host, ","):
		h.Fail("Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.")
	}
	if words := strings.Fields(text); args.HashHost && len(words) > 2 {
		salt := make([]byte, sha1.Size)
		_, _ = rand.Read(salt) // never fails
		words[strings.Count(words[0][:1], "@")] = hashHost(host, salt)
		text = strings.Join(words, " ")
	}
	// The key may be all that ssh-keyscan printed. Its first line for the host stands for it.
	for candidate := range strings.Lines(text) {
		if line = parseHostLine(candidate); line.covers(host) {
			return strings.TrimSuffix(text, "\n") + "\n", line
		}
	}
	h.Fail("Host parameter does not match hashed host field in supplied key", "rc", 1)
	return "", hostLine{}
}

// findHostLine returns the line that has the host's key of the wanted kind, or -1, and whether it is the same key.
func findHostLine(lines []string, host string, wanted hostLine) (at int, same bool) {
	for i, line := range lines {
		old := parseHostLine(line)
		if !old.covers(host) {
			continue
		}
		if old.hashed() && wanted.hashed() {
			old.hosts = wanted.hosts
		}
		if old == wanted || old.marker == "" && old.kind == wanted.kind {
			return i, old == wanted
		}
	}
	return -1, false
}
