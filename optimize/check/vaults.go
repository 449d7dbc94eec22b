package check

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
	"playc/vm/play"
)

// judgeVaults tries each inline vault that the walk has come across. One that no task was seen to need is a warning.
func (c *checker) judgeVaults() {
	if c.Undecryptable == nil {
		return
	}
	try := func(leaf value.Value) value.Value {
		if v, ok := leaf.(*value.Vaulted); ok {
			if sure, cause := c.Undecryptable(v); cause != nil {
				c.report(finding.UndecryptableVault, sure && c.opened[v], v.Pos, "", "this value cannot be decrypted: %v", cause).
					Hint = "give its password, or encrypt it anew: rekey leaves inline values as they are"
			}
		}
		return leaf
	}
	for _, dicts := range [...]map[*value.Dict]bool{c.learnt, c.arguments} {
		for d := range dicts {
			for _, e := range d.Entries() {
				guess.Map(e.Value, try)
			}
		}
	}
	for v := range c.opened {
		try(v)
	}
}

// openPasswords reads the passwords without which a task cannot reach its host.
func (c *checker) openPasswords(w *abstract.Walker) {
	var needed []string
	if becomes, _ := value.ParseBool(cmp.Or(w.Keyword(ir.Become), value.Value(value.Bool(c.Become)))); becomes {
		needed = append(needed, "ansible_become_password", "ansible_become_pass")
	}
	if connection, set := w.Place.Lookup("ansible_connection"); w.Keywords[ir.Connection] == nil && (!set || value.Text(connection) == "ssh") {
		needed = append(needed, "ansible_password", "ansible_ssh_pass", "ansible_ssh_password")
	}
	for _, name := range needed {
		if v, set := w.Place.Lookup(name); set && w.Keywords[ir.DelegateTo] == nil {
			w.Resolve(v)
		}
	}
}

// noteSent tells of the file that a task sends, since it may be a vault.
func (c *checker) noteSent(w *abstract.Walker, args *value.Dict) {
	src, known := guess.Text(args.At("src"))
	if w.Builtin() == "script" {
		line, plain := guess.Text(args.At(ir.RawParams))
		src, _, _ = strings.Cut(line, " ")
		known = plain
	} else if !slices.Contains([]string{"copy", "unarchive", "ansible.posix.patch"}, w.Builtin()) {
		return
	}
	remote, _ := value.ParseBool(args.At("remote_src"))
	decrypts, plain := value.ParseBool(args.At("decrypt"))
	if known && !remote && !guess.IsUnknown(args.At("remote_src")) && (decrypts || !plain) {
		for _, path := range w.FilesNamed(src) {
			c.Sends(path, w.Now() == play.Certain && !w.Tolerated() && !guess.IsUnknown(args.At("decrypt")))
		}
	}
}
