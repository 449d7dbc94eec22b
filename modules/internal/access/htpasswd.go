package access

import (
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/modules/argspec"
	"playc/modules/module"
)

var htpasswd = module.Spec{
	Name:  "community.general.htpasswd",
	Doc:   "Keeps a user's password in a web server's password file.",
	Files: true, Check: true,
	Params: []argspec.Param{
		{Name: "path", Aliases: []string{"dest", "destfile"}, Type: argspec.Path, Required: true, Doc: "The file."},
		{Name: "name", Aliases: []string{"username"}, Required: true, Doc: "The user."},
		{Name: "password", NoLog: true, Doc: "The password."},
		{Name: "hash_scheme", Aliases: []string{"crypt_scheme"}, Default: "apr_md5_crypt", Doc: "The kind of hash, by passlib's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the user should be there."},
		{Name: "create", Type: argspec.Bool, Default: true, Doc: "Make the file if it is missing."},
	},
	Result: &ir.Record{Name: "htpasswd", Fields: []ir.Field{{Name: "msg", Type: ir.Str}}},
	Run:    runHtpasswd,
}

func runHtpasswd(h *module.Handle) *value.Dict {
	file, name, present := h.Str("path"), h.Str("name"), h.Str("state") == "present"
	existed := h.Exists(file)
	switch {
	case strings.ContainsAny(name, ":\n\r\t\x00"):
		h.Fail("user contains invalid characters: " + value.Repr(value.Bytes(name)))
	case !existed && !present:
		h.Warn(file + " does not exist")
		return module.Fields("msg", name+" not present", "changed", false)
	case !existed && !h.Bool("create"):
		h.Failf("Destination %s does not exist", file)
	case present && !h.Given("password"):
		h.Fail("a password is required with state=present")
	}
	_, lines := readLines(h, file)
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	isUsers := func(line string) bool { return strings.HasPrefix(line, name+":") }
	at, msg, changed := slices.IndexFunc(lines, isUsers), "Add/update "+name, true
	switch {
	case !present && at < 0:
		msg, changed = name+" not present", false
	case !present:
		msg, lines = "Remove "+name, slices.DeleteFunc(lines, isUsers)
	case at < 0:
		lines = append(lines, passwordLine(h))
	case crypt.Verify(h.Str("password"), strings.TrimSpace(lines[at][len(name)+1:])):
		msg, changed = name+" already present", false
	default:
		lines[at] = passwordLine(h)
	}
	if !existed && h.Check {
		msg = "Create " + file
	} else if !existed {
		msg = "Created " + file + " and added " + name
		h.Must(h.MkdirAll(path.Dir(file), 0o777))
	}
	differed := changed && h.AttributesDiffer(file, h.Attributes(), nil)
	if changed && !h.Check {
		h.Must(h.Replace(h.RealPath(file), strings.NewReader(strings.Join(lines, "")), module.Replacement{Attributes: h.Attributes(), Unsafe: h.Bool("unsafe_writes")}))
	}
	if h.SetAttributes(file, h.Attributes(), nil) || differed {
		if changed {
			msg += " and "
		}
		msg, changed = msg+"ownership, perms or SE linux context changed", true
	}
	return module.Fields("msg", msg, "changed", changed)
}

func passwordLine(h *module.Handle) string {
	hash, err := crypt.Hash(h.Str("hash_scheme"), h.Str("password"), crypt.Settings{})
	if h.Must(err); strings.ContainsAny(hash, "\r\n") {
		h.Fail("a password in plain text must be one line")
	}
	return h.Str("name") + ":" + hash + "\n"
}
