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

var deb822Spec = module.Spec{
	Name:          "ansible.builtin.deb822_repository",
	Doc:           "Writes and removes one of apt's `.sources` files. Most parameters are the fields of sources.list(5).",
	Check:         true,
	Params:        deb822Params,
	Result:        &ir.Record{Name: "deb822_repository", Open: true, Fields: []ir.Field{{Name: "repo"}, {Name: "dest", Type: ir.Str}, {Name: "key_filename"}}},
	TestedAgainst: "its files, and a local web server for keys",
	Run:           manageSources,
}

// deb822Params has the fields in the order in which they are written, and then, from state on, what is no field.
var deb822Params = []argspec.Param{
	{Name: "allow_downgrade_to_insecure", Type: argspec.Bool, Doc: "Accept a repository that is no longer signed."},
	{Name: "allow_insecure", Type: argspec.Bool, Doc: "Accept an unsigned repository."},
	{Name: "allow_weak", Type: argspec.Bool, Doc: "Accept weak signatures."},
	{Name: "architectures", Type: argspec.List, Elements: argspec.Str, Doc: "The architectures to fetch."},
	{Name: "by_hash", Type: argspec.Bool, Doc: "Fetch indexes by their hash."},
	{Name: "check_date", Type: argspec.Bool, Doc: "Refuse a release from the future."},
	{Name: "check_valid_until", Type: argspec.Bool, Doc: "Refuse a release that has expired."},
	{Name: "components", Type: argspec.List, Elements: argspec.Str, Doc: "The components, such as main."},
	{Name: "date_max_future", Type: argspec.Int, Doc: "Seconds by which a release may lie in the future."},
	{Name: "enabled", Type: argspec.Bool, Doc: "Whether apt uses the repository."},
	{Name: "inrelease_path", Doc: "Another place for the InRelease file."},
	{Name: "languages", Type: argspec.List, Elements: argspec.Str, Doc: "The translations to fetch."},
	{Name: "name", Required: true, Doc: "The repository's name, from which its file's is made."},
	{Name: "pdiffs", Type: argspec.Bool, Doc: "Update indexes by their differences."},
	{Name: "signed_by", Doc: "A key's URL, file, fingerprint or text."},
	{Name: "suites", Type: argspec.List, Elements: argspec.Str, Doc: "The suites, such as stable."},
	{Name: "targets", Type: argspec.List, Elements: argspec.Str, Doc: "The kinds of index to fetch."},
	{Name: "trusted", Type: argspec.Bool, Doc: "Trust it whatever its signatures."},
	{Name: "types", Type: argspec.List, Elements: argspec.Str, Default: []string{"deb"}, Choices: []string{"deb", "deb-src"}, Doc: "Binaries, sources or both."},
	{Name: "uris", Type: argspec.List, Elements: argspec.Str, Doc: "Its addresses."},
	{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the file is to be there."},
	{Name: "mode", Type: argspec.Raw, Default: "0644", Doc: "The file's permissions."},
	{Name: "install_python_debian", Type: argspec.Bool, Default: false, Doc: noPython},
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

func manageSources(h *module.Handle) *value.Dict {
	slug := slugOf(h.Str("name"))
	file, changed := sourcesFolder+slug+".sources", false
	if h.Str("state") == "absent" {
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
	for _, param := range deb822Params {
		if param.Name == "state" {
			break
		} else if !h.Given(param.Name) {
			continue
		}
		text := h.Str(param.Name)
		switch {
		case param.Type == argspec.Bool && h.Bool(param.Name):
			text = "yes"
		case param.Type == argspec.Bool:
			text = "no"
		case param.Type == argspec.List:
			text = strings.Join(h.Strs(param.Name), " ")
		case param.Name == "signed_by":
			if address, err := url.Parse(text); err == nil && address.Scheme != "" && !h.IsFile(text) {
				text, changed = fetchKey(h, text, keyringsFolder+slug)
				keyFile = value.String(text)
			} else if h.IsFile(text) {
				keyFile = value.String(text)
			}
		}
		content.WriteString(fieldName(param.Name) + ":" + fieldText(text) + "\n")
	}
	changed = platform.Ensure(h, file, content.String(), module.Attributes{Mode: module.ModeText(h.Arg("mode"))}) || changed
	return module.Fields("repo", content.String(), "changed", changed, "dest", file, "key_filename", keyFile)
}

func fetchKey(h *module.Handle, address, stem string) (file string, changed bool) {
	key, err := web.Get(h, address, web.Options{})
	if err != nil {
		h.Failf("Could not fetch signed_by key: %v", err)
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
