package apt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/packages/pgp"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

var keySpec = module.Spec{
	Name:  "ansible.builtin.apt_key",
	Doc:   "Adds and removes the keys that apt trusts, with apt-key.",
	Check: true,
	Params: []argspec.Param{
		{Name: "id", Doc: "The key's ID or fingerprint. With it, a key that is there is not fetched."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the key is to be trusted."},
		{Name: "url", Doc: "Where to fetch it."},
		{Name: "data", Doc: "The key as text."},
		{Name: "file", Type: argspec.Path, Doc: "Its file on the host."},
		{Name: "keyserver", Doc: "The key server to ask for it."},
		{Name: "keyring", Type: argspec.Path, Doc: "The keyring to keep it in."},
		{Name: "validate_certs", Type: argspec.Bool, Default: true, Doc: "Check the certificate of `url`."},
	},
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"data", "file", "keyserver", "url"}}},
	Result: &ir.Record{Name: "apt_key", Fields: []ir.Field{
		{Name: "id"}, {Name: "key_id", Type: ir.Str}, {Name: "short_id", Type: ir.Str}, {Name: "fp", Type: ir.Str},
		{Name: "before", Type: ir.Strs}, {Name: "after", Type: ir.Strs},
	}},
	TestedAgainst: "apt-key, gpg",
	Run:           manageKey,
}

// validIDs lists the keys in a file that have not expired, so that an expired one is fetched again.
func validIDs(file string) []string {
	var ids []string
	for _, key := range pgp.Keys(file) {
		if key.Expires.IsZero() || key.Expires.After(time.Now()) {
			ids = append(ids, key.ID)
		}
	}
	return ids
}

// trustedIDs lists the last digits of each key in a keyring or, with "", in all of apt's.
func trustedIDs(h *module.Handle, keyring string, digits int) []string {
	keyrings := []string{keyring}
	if keyring == "" {
		keyrings = append([]string{"/etc/apt/trusted.gpg"}, h.Glob("/etc/apt/trusted.gpg.d/*.[ga][ps][gc]")...)
	}
	var ids []string
	for _, name := range keyrings {
		content, _ := h.ReadText(name)
		for _, id := range validIDs(content) {
			if id = id[len(id)-digits:]; !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func keyContent(h *module.Handle) string {
	switch {
	case h.Str("url") != "":
		content, err := web.Get(h, h.Str("url"), web.Options{Insecure: !h.Bool("validate_certs")})
		if err != nil {
			h.Failf("Failed to download key at %s: %v", module.HideCredentials(h.Str("url")), err)
		}
		return string(content)
	case h.Str("file") != "":
		content, err := h.ReadText(h.Str("file"))
		if err != nil {
			h.Failf("Unable to extract key from '%s': %s", h.Str("file"), module.ErrorText(err))
		}
		return content
	}
	return h.Str("data")
}

func manageKey(h *module.Handle) *value.Dict {
	platform.SpeakPlainly(h)
	command := append([]string{h.Require("apt-key")}, platform.Options(h, "keyring", "--keyring")...)
	given, content := h.Str("id"), ""
	if given == "" {
		if h.Str("keyserver") != "" {
			h.Fail("Missing key_id, required with keyserver.")
		}
		content = keyContent(h)
		ids := validIDs(content)
		if ids == nil {
			h.Fail("Unable to extract key: give an id, or a url, file or data that holds a public key that has not expired")
		}
		given = ids[0]
	}
	result := module.Fields("changed", false, "id", given)
	id, ok := pgp.ParseID(given)
	if !ok {
		h.FailWith(result, "Invalid key_id")
	}
	listed, present := id[max(0, len(id)-16):], h.Str("state") == "present"
	before := trustedIDs(h, h.Str("keyring"), len(listed))
	module.Add(result, "short_id", id[len(id)-8:], "fp", listed, "key_id", id, "before", before)
	if slices.Contains(before, listed) == present {
		return result
	} else if result.Set("changed", value.True); h.Check {
		return result
	}
	complaint := "failed to add the key"
	switch {
	case !present:
		complaint = "the key was not removed"
		h.MustRun(module.Command{Args: append(command, "del", id[len(id)-8:])})
	case h.Str("keyserver") != "":
		receiveKey(h, command, h.Word("keyserver"), id)
	default:
		if content == "" {
			content = keyContent(h)
		}
		if content == "" {
			h.FailWith(result, "No key to add: give one of url, file, data and keyserver")
		}
		h.MustRun(module.Command{Args: append(command, "add", "-"), Stdin: content})
	}
	after := trustedIDs(h, h.Str("keyring"), len(listed))
	if module.Add(result, "after", after); slices.Contains(after, listed) != present {
		h.FailWith(result, "apt-key did not return an error, but "+complaint+" (check that the id is correct and *not* a subkey)")
	}
	return result
}

// receiveKey tries several times, since key servers are often down.
func receiveKey(h *module.Handle, aptKey []string, server, id string) {
	args := append(aptKey, "adv", "--no-tty", "--keyserver", server)
	proxy := cmp.Or(h.Env.Get("HTTPS_PROXY"), h.Env.Get("https_proxy"), h.Env.Get("HTTP_PROXY"), h.Env.Get("http_proxy"))
	if proxy != "" && !strings.Contains(proxy, "@") {
		args = append(args, "--keyserver-options", "http-proxy="+proxy)
	} else if proxy != "" {
		// A proxy's password stays out of the arguments.
		options := h.TempDir() + "/gpg.conf"
		h.Must(h.WriteInPlace(options, "keyserver-options http-proxy="+proxy+"\n", 0o600))
		args = append(args, "--options", options)
	}
	var out module.Output
	for range 5 {
		if out = h.Change(append(args, "--recv", id)...); out.Code == 0 {
			return
		}
	}
	h.Fail("Error fetching key "+id+" from keyserver: "+server, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
}
