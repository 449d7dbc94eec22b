package apt

import (
	"net/url"
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/packages/pgp"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

const keyringsFolder = "/etc/apt/keyrings/"

type deb822Args struct {
	sourceFields
	State               string      `default:"present" choices:"present|absent" doc:"Whether the file is to be there."`
	Mode                value.Value `default:"0644" doc:"The file's permissions."`
	InstallPythonDebian bool        `default:"false" is:"inert" doc:"Has no effect: playc needs no Python library."`
}

// sourceFields are in the order in which they are written.
type sourceFields struct {
	AllowDowngradeToInsecure bool     `doc:"Accept a repository that is no longer signed."`
	AllowInsecure            bool     `doc:"Accept an unsigned repository."`
	AllowWeak                bool     `doc:"Accept weak signatures."`
	Architectures            []string `doc:"The architectures to fetch."`
	ByHash                   bool     `doc:"Fetch indexes by their hash."`
	CheckDate                bool     `doc:"Refuse a release from the future."`
	CheckValidUntil          bool     `doc:"Refuse a release that has expired."`
	Components               []string `doc:"The components, such as main."`
	DateMaxFuture            int      `doc:"Seconds by which a release may lie in the future."`
	Enabled                  bool     `doc:"Whether apt uses the repository."`
	InreleasePath            string   `doc:"Another place for the InRelease file."`
	Languages                []string `doc:"The translations to fetch."`
	Name                     string   `is:"required" doc:"The repository's name, from which its file's is made."`
	Pdiffs                   bool     `doc:"Update indexes by their differences."`
	SignedBy                 string   `doc:"A key's URL, file, fingerprint or text."`
	Suites                   []string `doc:"The suites, such as stable."`
	Targets                  []string `doc:"The kinds of index to fetch."`
	Trusted                  bool     `doc:"Trust it whatever its signatures."`
	Types                    []string `default:"['deb']" choices:"deb|deb-src" doc:"Binaries, sources or both."`
	Uris                     []string `doc:"Its addresses."`
}

var deb822Spec = module.Spec{
	Name:          "ansible.builtin.deb822_repository",
	Doc:           "Writes and removes one of apt's `.sources` files. Most parameters are the fields of sources.list(5).",
	Check:         true,
	Result:        &ir.Record{Name: "deb822_repository", Open: true, Fields: []ir.Field{{Name: "repo"}, {Name: "dest", Type: ir.Str}, {Name: "key_filename"}}},
	TestedAgainst: "its files, and a local web server for keys",
	Main:          module.Func[deb822Args](manageSources),
}

func slugOf(name string) string {
	var slug strings.Builder
	inGap := false
	for _, r := range strings.ToLower(name) {
		gap := r == '_' || unicode.IsSpace(r)
		if gap && !inGap {
			slug.WriteByte('-')
		} else if isAlphanumeric(r) || r == '-' {
			slug.WriteRune(r)
		}
		inGap = gap
	}
	return slug.String()
}

func fieldName(param string) string {
	switch param {
	case "name":
		return "X-Repolib-Name"
	case "uris":
		return "URIs"
	}
	words := strings.Split(param, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "-")
}

// fieldText is what follows a field's colon.
func fieldText(text string) string {
	if text == "" {
		return ""
	} else if !strings.Contains(text, "\n") {
		return " " + text
	}
	var block strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if line = strings.TrimSpace(line); line == "" {
			line = "."
		}
		block.WriteString("\n    " + line)
	}
	return block.String()
}

func manageSources(h *module.Handle, args *deb822Args) *value.Dict {
	slug := slugOf(args.Name)
	file, changed := sourcesFolder+slug+".sources", false
	if args.State == "absent" {
		for _, name := range []string{file, keyringsFolder + slug + ".asc", keyringsFolder + slug + ".gpg"} {
			if h.Exists(name) {
				if changed = true; !h.Check {
					h.Must(h.Remove(name))
				}
			}
		}
		return module.Fields("repo", nil, "changed", changed, "dest", file, "key_filename", keyringsFolder+slug+".gpg")
	}
	var content strings.Builder
	keyFile := value.None
	for _, param := range argspec.Of[sourceFields]() {
		given := h.Values().At(param.Name)
		if given == value.None {
			continue
		}
		text := platform.SettingText(given, "yes", "no", " ")
		if param.Name == "signed_by" {
			if address, err := url.Parse(text); err == nil && address.Scheme != "" && !h.IsFile(text) {
				text, changed = fetchKey(h, text, keyringsFolder+slug)
				keyFile = value.String(text)
			} else if h.IsFile(text) {
				keyFile = value.String(text)
			}
		}
		content.WriteString(fieldName(param.Name) + ":" + fieldText(text) + "\n")
	}
	changed = platform.Ensure(h, file, content.String(), module.Attributes{Mode: module.ModeText(args.Mode)}) || changed
	return module.Fields("repo", content.String(), "changed", changed, "dest", file, "key_filename", keyFile)
}

func fetchKey(h *module.Handle, address, stem string) (file string, changed bool) {
	key, err := web.Get(h, address, web.Options{})
	if err != nil {
		h.Failf("Could not fetch signed_by key: %v", err)
	} else if len(key) == 0 {
		h.Failf("Could not fetch signed_by key: %s is empty", module.HideCredentials(address))
	}
	if file = stem + ".gpg"; pgp.IsArmored(string(key)) {
		file = stem + ".asc"
	}
	if !h.IsDir(keyringsFolder) && !h.Check {
		h.Must(h.Mkdir(keyringsFolder, 0o755))
		h.Must(h.Chmod(keyringsFolder, 0o755))
	}
	return file, platform.Ensure(h, file, string(key), module.Attributes{Mode: "0644"})
}
