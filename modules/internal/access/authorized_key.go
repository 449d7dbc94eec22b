package access

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type authorizedKeyArgs struct {
	User          string              `is:"required" doc:"The user."`
	Key           string              `is:"required" doc:"Public keys, one a line, or a URL that gives them."`
	State         string              `default:"present" choices:"absent|present" doc:"Whether the keys should be there."`
	Exclusive     bool                `default:"false" doc:"Remove everything else from the file."`
	KeyOptions    argspec.Opt[string] `doc:"Options to put before each key."`
	Comment       argspec.Opt[string] `doc:"The comment to put after each key."`
	Path          string              `type:"path" doc:"The file. By default, the user's ~/.ssh/authorized_keys."`
	ManageDir     bool                `default:"true" doc:"Make the file's folder, and keep it private to the user."`
	Follow        bool                `default:"false" doc:"Write through a link."`
	ValidateCerts bool                `default:"true" doc:"Check the certificate of a URL's server."`
}

var authorizedKey = module.Spec{
	Name:  "ansible.posix.authorized_key",
	Doc:   "Adds or removes the SSH keys that may log in as a user.",
	Check: true, Diff: true,
	Result: &ir.Record{Name: "authorized_key", Open: true, Fields: []ir.Field{{Name: "keyfile", Type: ir.Str}, {Name: "key", Type: ir.Str}, {Name: "user", Type: ir.Str}}},
	Main:   module.Func[authorizedKeyArgs](runAuthorizedKey),
}

// keyLine is a line of authorized_keys. One without a kind is no key, and has its whole text as blob.
type keyLine struct{ options, kind, blob, comment string }

func parseKeyLine(line string) keyLine {
	words := strings.Fields(strings.ReplaceAll(line, `\#`, "#"))
	at := slices.IndexFunc(words, isKeyKind)
	if at < 0 || at+1 == len(words) || words[0][0] == '#' {
		return keyLine{blob: line}
	}
	return keyLine{strings.Join(words[:at], " "), words[at], words[at+1], strings.Join(words[at+2:], " ")}
}

func isKeyKind(word string) bool {
	kind := strings.TrimSuffix(strings.TrimSuffix(word, "@openssh.com"), "-cert-v01")
	return slices.Contains([]string{"ssh-rsa", "ssh-dss", "ssh-ed25519", "ssh-xmss", "rsa-sha2-256", "rsa-sha2-512", "sk-ssh-ed25519",
		"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "sk-ecdsa-sha2-nistp256", "webauthn-sk-ecdsa-sha2-nistp256"}, kind)
}

func (k keyLine) String() string {
	if k.kind == "" {
		return k.blob
	}
	return strings.TrimPrefix(k.options+" ", " ") + k.kind + " " + k.blob + " " + k.comment + "\n"
}

// equals ignores the order of the options.
func (k keyLine) equals(other keyLine) bool {
	sorted := func(options string) string { return strings.Join(slices.Sorted(strings.SplitSeq(options, ",")), ",") }
	k.options, other.options = sorted(k.options), sorted(other.options)
	return k == other
}

func runAuthorizedKey(h *module.Handle, args *authorizedKeyArgs) *value.Dict {
	wanted, user, file := wantedKeys(h, args), h.LookupUser(args.User), args.Path
	switch {
	case user == nil && !h.Check:
		h.Failf("Failed to lookup user %s: \"getpwnam(): name not found: '%s'\"", args.User, args.User)
	case user == nil && file == "":
		h.Fail("Either user must exist or you must provide full path to key file in check mode")
	case file == "":
		file = path.Join(user.Home, ".ssh/authorized_keys")
	}
	before, lines := readLines(h, file)
	keys := make([]keyLine, len(lines))
	for i, line := range lines {
		keys[i] = parseKeyLine(platform.UnixLines(line))
	}
	result := module.Add(h.Values().Copy(), "keyfile", file)
	keys, changed := mergeKeys(keys, wanted, args.State == "present", args.Exclusive)
	if !changed {
		return result
	}
	var after strings.Builder
	for _, key := range keys {
		after.WriteString(key.String())
	}
	target := file
	if args.Follow {
		target = h.RealPath(file)
	}
	if h.Diff {
		result.Set("diff", module.Add(module.TextDiff(file, platform.UnixLines(before), after.String()), "after_header", target))
	}
	if !h.Check {
		writeKeys(h, args, user, path.Dir(file), target, after.String())
	}
	return module.Add(result, "changed", true)
}

func wantedKeys(h *module.Handle, args *authorizedKeyArgs) (keys []keyLine) {
	text := args.Key
	if file, local := strings.CutPrefix(text, "file://"); local && strings.HasPrefix(file, "/") && !h.Exists(file) {
		h.Fail("Path to a key file not found: " + file)
	} else if local && h.IsDir(file) {
		h.Fail("Path to a key is a directory and must be a file: " + file)
	}
	if strings.HasPrefix(text, "http") || strings.HasPrefix(text, "file") {
		content, err := web.Get(h, text, web.Options{Insecure: !args.ValidateCerts})
		if err != nil {
			h.Fail("Error getting key from: "+module.HideCredentials(text), "exception", err.Error())
		}
		text = string(content)
	}
	if strings.ContainsAny(strings.TrimSpace(args.KeyOptions.V)+strings.TrimSpace(args.Comment.V), "\r\n") {
		h.Fail("key_options and comment must each be one line")
	}
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		key := parseKeyLine(line)
		if line[0] == '#' {
			continue
		} else if key.kind == "" {
			h.Fail("invalid key specified: " + line)
		}
		if args.KeyOptions.Given {
			key.options = strings.Trim(args.KeyOptions.V, ", \r\n")
		}
		if args.Comment.Given {
			key.comment = strings.TrimSpace(args.Comment.V)
		}
		keys = append(keys, key)
	}
	return keys
}

func mergeKeys(keys, wanted []keyLine, present, exclusive bool) (merged []keyLine, changed bool) {
	remove := func(unwanted func(keyLine) bool) {
		count := len(keys)
		keys = slices.DeleteFunc(keys, unwanted)
		changed = changed || len(keys) != count
	}
	for _, key := range wanted {
		// sshd admits a key by any of its lines, so one with other options must go too.
		rival := func(old keyLine) bool { old.comment = key.comment; return old.blob == key.blob && !old.equals(key) }
		if !present || !slices.ContainsFunc(lastOfEach(keys), key.equals) || slices.ContainsFunc(keys, rival) {
			if remove(func(old keyLine) bool { return old.blob == key.blob }); present {
				keys, changed = append(keys, key), true
			}
		}
	}
	if present && exclusive {
		remove(func(old keyLine) bool { return !slices.ContainsFunc(wanted, old.equals) })
	}
	return lastOfEach(keys), changed
}

// lastOfEach keeps only the last line of a key that is there more than once, as the reference does.
func lastOfEach(keys []keyLine) (kept []keyLine) {
	last := map[string]int{}
	for i, key := range keys {
		last[key.blob] = i
	}
	for i, key := range keys {
		if key.kind == "" || last[key.blob] == i {
			kept = append(kept, key)
		}
	}
	return kept
}

// writeKeys works in a folder that the user controls, so it changes no owner or mode through a link.
func writeKeys(h *module.Handle, args *authorizedKeyArgs, user *module.User, dir, file, content string) {
	private := module.Attributes{Owner: strconv.Itoa(user.UID), Group: strconv.Itoa(user.GID), Mode: "0700"}
	if args.ManageDir {
		if !h.Exists(dir) {
			if err := h.Mkdir(dir, 0o700); err != nil {
				h.Failf("Failed to create directory %s : %s", dir, module.ErrorText(err))
			}
			h.RestoreLabel(dir)
		}
		h.SetAttributes(dir, private, nil)
	} else if !h.Exists(path.Dir(file)) {
		h.Must(h.MkdirAll(path.Dir(file), 0o777))
	}
	if private.Mode = "0600"; os.Geteuid() != 0 {
		private.Owner, private.Group = "", ""
	}
	h.Must(h.Replace(file, strings.NewReader(content), module.Replacement{Attributes: private}))
}
