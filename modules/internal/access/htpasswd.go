package access

import (
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type htpasswdArgs struct {
	Path       string              `aliases:"dest destfile" type:"path" is:"required" doc:"The file."`
	Name       string              `aliases:"username" is:"required" doc:"The user."`
	Password   argspec.Opt[string] `is:"secret" doc:"The password."`
	HashScheme string              `aliases:"crypt_scheme" default:"apr_md5_crypt" doc:"The kind of hash, by passlib's name."`
	State      string              `default:"present" choices:"present|absent" doc:"Whether the user should be there."`
	Create     bool                `default:"true" doc:"Make the file if it is missing."`
}

var htpasswd = module.Spec{
	Name:  "community.general.htpasswd",
	Doc:   "Keeps a user's password in a web server's password file.",
	Files: true, Check: true,
	Result: &ir.Record{Name: "htpasswd", Fields: []ir.Field{{Name: "msg", Type: ir.Str}}},
	Main:   module.Func[htpasswdArgs](runHtpasswd),
}

func runHtpasswd(h *module.Handle, args *htpasswdArgs) *value.Dict {
	file, name, present := args.Path, args.Name, args.State == "present"
	existed := h.Exists(file)
	switch {
	case strings.ContainsAny(name, ":\n\r\t\x00"):
		h.Fail("user contains invalid characters: " + value.Repr(value.Bytes(name)))
	case !existed && !present:
		h.Warn(file + " does not exist")
		return module.Fields("msg", name+" not present", "changed", false)
	case !existed && !args.Create:
		h.Failf("Destination %s does not exist", file)
	case present && !args.Password.Given:
		h.Fail("a password is required with state=present")
	}
	_, lines := readLines(h, file)
	count, seen := len(lines), map[string]bool{}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	for i, line := range lines { // as in the reference, the end of a comment or a repeated user changes only along with blank lines
		if user, _, _ := strings.Cut(line, ":"); !seen[user] && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			seen[user], lines[i] = true, strings.TrimRight(line, " \t\r\n")+"\n"
		} else if len(lines) < count {
			lines[i] = platform.UnixLines(line)
		}
	}
	isUsers := func(line string) bool { return strings.HasPrefix(line, name+":") }
	at, msg, changed := slices.IndexFunc(lines, isUsers), "Add/update "+name, true
	switch {
	case !present && at < 0:
		msg, changed = name+" not present", false
	case !present:
		msg, lines = "Remove "+name, slices.DeleteFunc(lines, isUsers)
	case at < 0:
		lines = append(lines, passwordLine(h, args))
	case crypt.Verify(args.Password.V, strings.TrimSpace(lines[at][len(name)+1:])):
		msg, changed = name+" already present", false
	default:
		lines[at] = passwordLine(h, args)
	}
	if !existed && h.Check {
		msg = "Create " + file
	} else if !existed {
		msg = "Created " + file + " and added " + name
		h.Must(h.MkdirAll(path.Dir(file), 0o777))
	}
	differed := changed && h.AttributesDiffer(file, h.Attributes(), nil)
	if changed && !h.Check {
		h.Must(h.Replace(h.RealPath(file), strings.NewReader(strings.Join(lines, "")), module.Replacement{Attributes: h.Attributes(), Unsafe: h.UnsafeWrites()}))
	}
	if h.SetAttributes(file, h.Attributes(), nil) || differed {
		if changed {
			msg += " and "
		}
		msg, changed = msg+"ownership, perms or SE linux context changed", true
	}
	return module.Fields("msg", msg, "changed", changed)
}

func passwordLine(h *module.Handle, args *htpasswdArgs) string {
	hash, err := crypt.Hash(args.HashScheme, args.Password.V, crypt.Settings{})
	if h.Must(err); strings.ContainsAny(hash, "\r\n") {
		h.Fail("a password in plain text must be one line")
	}
	return args.Name + ":" + hash + "\n"
}
