// Package lower turns playbooks into IR. It reads the roles and files that a
// playbook imports, works out which keywords each task inherits, and lays
// blocks, loops, retries and templates out as one list of instructions.
//
// Lowering runs nothing and refuses nothing that loads: what playc cannot run
// becomes an unsupported instruction, for the pre-flight to collect.
package lower

import (
	"path/filepath"
	"sync"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
)

// Limits that no real playbook comes near, and that stop endless imports quickly.
const (
	maxImportDepth = 200
	maxTasks       = 1_000_000
)

// Files reads what the author wrote.
type Files interface {
	Load(path string) (value.Value, error)
	// Combine lays high over low as hash_behaviour says.
	Combine(low, high *value.Dict) *value.Dict
}

// Render evaluates a template that is needed before any host is known: the
// name of an imported file or role, or a tag. play and scope may be nil.
type Render func(play *ir.Play, scope *ir.Scope, v value.Value) (value.Value, error)

// Options are the settings and flags that bear on lowering.
type Options struct {
	Files Files
	// Hides, if not nil, says that Files takes a path for an empty file. Nothing may then depend on whether it exists.
	Hides   func(path string) bool
	Catalog *catalog.Catalog
	Parser  playbook.Parser
	Warn    diag.Sink
	Dialect ir.Dialect
	// Gathering has the options for facts of a play that gives none itself.
	Gathering *value.Dict

	RolesPath      []string
	Tags, SkipTags []string
	ForceHandlers  bool
	// PublicRoles, if not nil, says whether the variables of roles are visible to the whole
	// play. Otherwise those of listed and imported roles are, and those of included ones are not.
	PublicRoles *bool

	// Unrunnable says why this build cannot run an action that is not native, or "" if it can.
	Unrunnable func(*catalog.Action) string
	// HasLookup, if not nil, reports whether a with_ loop can use a lookup.
	HasLookup func(name string) bool
	// Strict makes a module or role that exists nowhere an error, as listings want.
	Strict bool
	// Wary is for code that may never run. It leaves the Catalog as it is, and so fails on a role with plugins.
	Wary bool
}

// Compiler lowers playbooks, and later what they include. It is safe for concurrent use.
type Compiler struct {
	Options

	mu     sync.Mutex
	parsed map[parsedKey][]playbook.Node
}

type parsedKey struct {
	path     string
	handlers bool
}

// New returns a Compiler.
func New(options Options) *Compiler {
	options.Parser.Dialect = options.Dialect
	return &Compiler{Options: options, parsed: map[parsedKey][]playbook.Node{}}
}

func (c *Compiler) newBuilder(name string) *ir.Builder {
	b := ir.NewBuilder(name)
	b.Dialect = c.Dialect
	return b
}

// unit is the lowering of one play or one dynamic include.
type unit struct {
	*Compiler
	render   Render
	play     *ir.Play // for an include, a copy that gathers the new roles and handlers
	b        *ir.Builder
	depth    int
	tasks    int
	region   *ir.Region // of the task in hand
	ordinals map[ir.TaskID]int
	paths    map[string]bool // whether each exists
	hidden   map[string]bool
	cwd      string
	rendered bool // something depended on variables, so the result cannot be shared
}

// static renders v, if it is a template, before any host is known.
func (u *unit) static(scope *ir.Scope, v value.Value) (value.Value, error) {
	if !value.IsLazy(v) {
		return v, nil
	}
	u.rendered = true
	return u.render(u.play, scope, v)
}

func (u *unit) staticText(scope *ir.Scope, v value.Value) (string, error) {
	v, err := u.static(scope, v)
	if err != nil {
		return "", err
	}
	return value.Text(v), nil
}

func (u *unit) staticBool(scope *ir.Scope, v value.Value, fallback bool) (bool, error) {
	rendered, err := u.static(scope, v)
	if err != nil || rendered == value.None || rendered == value.Omit {
		return fallback, err
	}
	b, ok := value.ParseBool(rendered)
	if !ok {
		return false, diag.Parsef(value.PosOf(v, scope.Pos), "The value %s could not be converted to 'bool'.", value.Repr(rendered))
	}
	return b, nil
}

// enter counts one more level of imports. The caller defers the function that it returns.
func (u *unit) enter(pos diag.Pos) (leave func(), err error) {
	if u.depth == maxImportDepth {
		return nil, diag.Errorf(pos, "A recursion loop was detected: imports and role dependencies nest more than %d deep", maxImportDepth).
			WithHint("make sure that no file or role imports itself; include_tasks and include_role can recurse")
	}
	u.depth++
	return func() { u.depth-- }, nil
}

// taskFile parses a file of tasks or handlers once.
func (c *Compiler) taskFile(path string, handlers bool) ([]playbook.Node, error) {
	key := parsedKey{path, handlers}
	if nodes, ok := c.parsed[key]; ok {
		return nodes, nil
	}
	data, err := c.Files.Load(path)
	if err != nil {
		return nil, err
	}
	if !value.Truth(data) {
		data = value.None
	}
	nodes, err := c.Parser.Tasks(data, diag.Pos{File: path}, handlers)
	if err == nil {
		c.parsed[key] = nodes
	}
	return nodes, err
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
