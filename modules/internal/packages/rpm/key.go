package rpm

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/packages/pgp"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type rpmKeyArgs struct {
	Key           string   `is:"required" doc:"The key's URL or file, or for a removal its ID."`
	State         string   `default:"present" choices:"absent|present" doc:"Whether it is to be trusted."`
	Fingerprint   []string `doc:"Fingerprints that a new key must have."`
	ValidateCerts bool     `default:"true" doc:"Check the certificate of its URL."`
}

var keySpec = module.Spec{
	Name:          "ansible.builtin.rpm_key",
	Doc:           "Adds and removes the keys that rpm trusts.",
	Check:         true,
	Result:        &ir.Record{Name: "rpm_key"},
	TestedAgainst: "rpm",
	Main:          module.Func[rpmKeyArgs](manageKey),
}

func manageKey(h *module.Handle, args *rpmKeyArgs) *value.Dict {
	program, source, content := h.Require("rpm"), args.Key, ""
	id, isID := pgp.ParseID(source)
	switch {
	case strings.Contains(source, "://"):
		fetched, err := web.Get(h, source, web.Options{Insecure: !args.ValidateCerts})
		if err != nil {
			h.Failf("failed to fetch key at %s , error was: %v", module.HideCredentials(source), err)
		}
		content = string(fetched)
	case isID:
	case h.IsFile(source):
		content = platform.Content(h, source)
	default:
		h.Fail("Not a valid key " + source)
	}
	keys := pgp.Keys(content)
	if !isID && keys == nil {
		h.Fail("Not a public key: " + module.HideCredentials(source))
	} else if !isID {
		id = keys[0].ID
	}
	trusted := pgp.Keys(h.Query(program, "-q", "gpg-pubkey", "--qf", "%{description}").Stdout)
	present := args.State == "present"
	if slices.ContainsFunc(trusted, func(key pgp.Key) bool { return key.ID == id || strings.HasSuffix(key.Fingerprint, id) }) == present {
		return module.Fields("changed", false)
	}
	argv := []string{program, "--erase", "--allmatches", "gpg-pubkey-" + strings.ToLower(id[len(id)-8:])}
	if present {
		checkFingerprints(h, args, keys)
		// rpm gets the very bytes that were checked.
		argv = []string{program, "--import", h.TempDir() + "/key"}
		h.Must(h.WriteInPlace(argv[2], content, 0o600))
	}
	if !h.Check {
		if out := h.Change(argv...); out.Code != 0 {
			h.Fail(out.Stderr)
		}
	}
	return module.Fields("changed", true)
}

func checkFingerprints(h *module.Handle, args *rpmKeyArgs, keys []pgp.Key) {
	if keys == nil {
		h.Fail("When importing a key, a valid file must be given")
	}
	var actual []string
	for _, key := range keys {
		actual = append(actual, key.Fingerprint)
	}
	for _, wanted := range args.Fingerprint {
		if wanted = strings.ToUpper(strings.ReplaceAll(wanted, " ", "")); wanted != "" && !slices.Contains(actual, wanted) {
			h.Failf("The specified fingerprint, '%s', does not match any key fingerprints in '%s'", wanted, strings.Join(actual, ", "))
		}
	}
}
