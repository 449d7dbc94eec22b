package vm

import (
	"context"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Variables is what one host sees at one task. Its values are as written, with their templates.
type Variables interface {
	Lookup(name string) (value.Value, bool)
	Names() []string
}

// Controller is the machine that playc runs on, as builtins may see it during one task.
type Controller interface {
	Context() context.Context
	// SearchPath lists the folders for relative names: the roles', the task file's and the playbook's.
	SearchPath() []string
	// FindFile looks for name in subdir ("files", "templates", "vars") of each folder of the
	// search path and in the folder itself. If it finds nothing, it returns "" and what it tried.
	FindFile(subdir, name string) (path string, tried []string)
	// ReadFile returns a file's content, decrypted if it is a vault.
	ReadFile(path string) ([]byte, error)
	// LoadData reads a YAML or JSON file that the author wrote.
	LoadData(path string) (value.Value, error)
	// Decrypt opens vault text with the run's secrets.
	Decrypt(ciphertext []byte) ([]byte, error)
	// Setting returns a setting by the reference's name, such as DEFAULT_FORKS, and where it was set.
	Setting(name string) (v value.Value, origin string, ok bool)
	// MatchHosts returns the inventory's hosts that match a pattern.
	MatchHosts(pattern string) ([]string, error)
	Warn(*diag.Diagnostic)
}

// EnvironChanger is a Controller whose plugins can change the environment for the rest of their task.
type EnvironChanger interface {
	// ChangedEnviron returns the whole environment as NAME=value, or nil while it is still the process's.
	ChangedEnviron() []string
}

// Env evaluates templates against one set of variables. It serves one goroutine at a time.
type Env interface {
	Controller() Controller
	Variables() Variables
	Dialect() ir.Dialect
	// With returns an Env in which extra hides variables of the same names.
	With(extra *value.Dict) Env

	// Var returns a variable with its templates rendered. What cannot be had, the variable
	// or a member of it, is a *value.Undefined.
	Var(name string) value.Value
	// Expand renders the templates in v. What cannot be had is a *value.Undefined.
	Expand(v value.Value) value.Value
	// Resolve renders the templates in v and returns plain data, or Omit. Anything undefined is an error.
	Resolve(v value.Value) (value.Value, error)
	// Expression evaluates the author's text as an expression. What cannot be had is a *value.Undefined.
	Expression(source value.Str) (value.Value, error)
	// Splice renders the templates within the author's expression, as ir.NestedTemplates has it.
	Splice(source value.Str) (value.Str, error)
	// Condition evaluates v as `when` does.
	Condition(v value.Value) (bool, error)
	// Render evaluates the text of a template file.
	Render(source value.Str, options TemplateOptions) (value.Value, error)

	// Open is for a Shallow builtin. It renders v, the members along path, and so many levels of
	// members below the last of them, or AllLevels. The other templates stay as they are.
	Open(v value.Value, levels int, path ...value.Value) value.Value
	// Member is v[key], for a Shallow builtin. The templates within that member stay as they are.
	Member(v, key value.Value) value.Value
	// Apply calls a lookup for a loop or, from within a builtin such as map, a filter or test.
	// Only a lookup's result has all its templates rendered.
	Apply(kind BuiltinKind, name string, args []value.Value, named *value.Dict) (value.Value, error)
}

// AllLevels makes Env.Open leave no template.
const AllLevels = -1

// TemplateOptions are the settings of a template file, which a #jinja2: header overrides.
// The zero value is the reference's default. It is comparable, so that it can key a cache.
type TemplateOptions struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	Newline                    string
	NoTrimBlocks               bool
	LStripBlocks               bool
	Reread                     bool // in a dialect that Rereads, the output is read as a string's is
}
