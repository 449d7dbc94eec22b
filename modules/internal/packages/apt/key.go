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

type aptKeyArgs struct {
	ID            string              `doc:"The key's ID or fingerprint. With it, a key that is there is not fetched."`
	State         string              `default:"present" choices:"absent|present" doc:"Whether the key is to be trusted."`
	URL           string              `doc:"Where to fetch it."`
	Data          string              `doc:"The key as text."`
	File          string              `type:"path" doc:"Its file on the host."`
	Keyserver     string              `doc:"The key server to ask for it."`
	Keyring       argspec.Opt[string] `type:"path" doc:"The keyring to keep it in."`
	ValidateCerts bool                `default:"true" doc:"Check the certificate of 'url'."`
}

var keySpec = module.Spec{
	Name:  "ansible.builtin.apt_key",
	Doc:   "Adds and removes the keys that apt trusts, with apt-key.",
	Check: true,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"data", "file", "keyserver", "url"}}},
	Result: &ir.Record{Name: "apt_key", Fields: []ir.Field{
		{Name: "id"}, {Name: "key_id", Type: ir.Str}, {Name: "short_id", Type: ir.Str}, {Name: "fp", Type: ir.Str},
		{Name: "before", Type: ir.Strs}, {Name: "after", Type: ir.Strs},
	}},
	TestedAgainst: "apt-key, gpg",
	Main:          module.Func[aptKeyArgs](manageKey),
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

func keyContent(h *module.Handle, args *aptKeyArgs) string {
	switch {
	case args.URL != "":
		content, err := web.Get(h, args.URL, web.Options{Insecure: !args.ValidateCerts})
		if err != nil {
			h.Failf("Failed to download key at %s: %v", module.HideCredentials(args.URL), err)
		}
		return string(content)
	case args.File != "":
		content, err := h.ReadText(args.File)
		if err != nil {
			h.Failf("Unable to extract key from '%s': %s", args.File, module.ErrorText(err))
		}
		return content
	}
	return args.Data
}

func manageKey(h *module.Handle, args *aptKeyArgs) *value.Dict {
	platform.SpeakPlainly(h)
	command := append([]string{h.Require("apt-key")}, platform.Option("--keyring", args.Keyring)...)
	given, content := args.ID, ""
	if given == "" {
		if args.Keyserver != "" {
			h.Fail("Missing key_id, required with keyserver.")
		}
		content = keyContent(h, args)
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
	listed, present := id[max(0, len(id)-16):], args.State == "present"
	before := trustedIDs(h, args.Keyring.V, len(listed))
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
	case args.Keyserver != "":
		receiveKey(h, command, h.Word(args.Keyserver), id)
	default:
		if content == "" {
			content = keyContent(h, args)
		}
		if content == "" {
			h.FailWith(result, "No key to add: give one of url, file, data and keyserver")
		}
		h.MustRun(module.Command{Args: append(command, "add", "-"), Stdin: content})
	}
	after := trustedIDs(h, args.Keyring.V, len(listed))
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
	if out.Code == 2 && strings.Contains(out.Stdout, "not found on keyserver") {
		h.Failf("Key %s not found on keyserver %s", id, server)
	}
	h.Fail("Error fetching key "+id+" from keyserver: "+server, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
}
