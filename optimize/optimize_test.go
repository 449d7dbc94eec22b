package optimize

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"playc/builtins"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/value"
	"playc/lower"
	"playc/lower/jinja"
	"playc/parse/yaml"
	"playc/vm"
)

func newMachine() (*vm.Machine, Options) {
	m := &vm.Machine{Compiler: jinja.NewCompiler(), Library: builtins.Library()}
	return m, Options{Level: 1, Verify: true, Library: m.Library, Fold: m.Fold}
}

func TestPassOrder(t *testing.T) {
	names := Passes()
	for _, rule := range passOrder {
		if first := slices.Index(names, rule.first); first < 0 || first > slices.Index(names, rule.then) {
			t.Errorf("%s must run before %s: %s", rule.first, rule.then, rule.why)
		}
	}
}

// expression makes a random one, mostly of constants, with many that fail.
func expression(r *rand.Rand, depth int) string {
	pick := func(choices string) string { all := strings.Split(choices, "¦"); return all[r.IntN(len(all))] }
	if depth == 0 {
		return pick("0¦1¦2¦-3¦2.5¦true¦false¦none¦''¦'a'¦'b c'¦'7'¦'yes'¦[]¦[1, 2]¦['a', 'b']¦{'k': 1}¦(1, 2)¦n¦text¦absent¦omit")
	}
	shape := pick("(@ + @)¦(@ - @)¦(@ * @)¦(@ / @)¦(@ // @)¦(@ % @)¦(@ ~ @)¦(@ == @)¦(@ < @ <= @)¦(@ in @)¦(not @)¦(- @)¦(@ and @)¦(@ or @)¦" +
		"(@ if @ else @)¦(@ if @)¦[@, @]¦{'k': @}¦(@).k¦(@)[@]¦(@)[1:]¦(@).upper()¦(@).split()¦(@).items()¦(@ | default(@))¦(@ | bool)¦" +
		"(@ | int)¦(@ | length)¦(@ | list)¦(@ | string)¦(@ | join(@))¦(@ | map('string'))¦(@ | select | first)¦(@ | ternary(@, @))¦" +
		"(@ | to_json)¦(@ | type_debug)¦(@ is defined)¦(@ is string)¦@")
	return fill(shape, func() string { return expression(r, r.IntN(depth)) })
}

func fill(shape string, operand func() string) string {
	parts := strings.Split(shape, "@")
	for i := 1; i < len(parts); i++ {
		parts[i] = operand() + parts[i]
	}
	return strings.Join(parts, "")
}

// observer is the variables of the expressions, and a controller that counts warnings.
type observer struct {
	vm.Controller
	warnings int
}

func (o *observer) Context() context.Context { return context.Background() }
func (o *observer) Warn(*diag.Diagnostic)    { o.warnings++ }
func (o *observer) Names() []string          { return nil }

func (o *observer) Setting(string) (value.Value, string, bool) { return nil, "", false }

func (o *observer) Lookup(name string) (value.Value, bool) {
	return value.NewDict(2).Set("n", value.Int(4)).Set("text", value.String("t")).Get(name)
}

// outcome runs a template, and tells its value or its error, and its warnings.
func outcome(t *testing.T, m *vm.Machine, source string, o *Options) (told string, size int) {
	b := ir.NewBuilder("test")
	b.Emit(ir.OpSkip, jinja.Value(b, value.Authored(source, diag.Pos{File: "test", Line: 1, Col: 1})))
	b.Emit(ir.OpEnd)
	fn := b.Finish()
	if o != nil {
		if err := Func(fn, *o); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
	}
	seen := &observer{}
	frame := m.NewFrame(seen, seen)
	frame.Start(fn, 0)
	in, err := frame.Run()
	if err != nil {
		return fmt.Sprint(err, seen.warnings), len(fn.Code)
	}
	v := frame.Get(in.A)
	if last := len(fn.Code) - 3; o != nil && !in.A.IsConst() && fn.Code[last].Dst == in.A && !fn.Types[last].Includes(ir.TypeOf(v)) {
		t.Errorf("%s gives %s, which is no %s:\n%s", source, value.Repr(v), fn.Types[last], dump.Func(fn, dump.Options{}))
	}
	return fmt.Sprint(v.TypeName(), value.Repr(v), seen.warnings), len(fn.Code)
}

func TestFoldingKeepsValuesAndTypesHold(t *testing.T) {
	const rounds = 5000
	m, o := newMachine()
	r, vanished := rand.New(rand.NewPCG(1, 2)), 0
	frames := []string{"{{ @ }}", "{{ @ }}", "a{{ @ }}{{ @ }}", "{% if @ %}{{ @ }}{% else %}{{ @ }}{% endif %}",
		"{% set v = @ %}{% for i in @ if @ %}{{ v }}{{ i }}{% else %}{{ @ }}{% endfor %}", "{% set v = [@] %}{{ v.append(@) }}{{ v }}"}
	for range rounds {
		source := fill(frames[r.IntN(len(frames))], func() string { return expression(r, 1+r.IntN(3)) })
		want, _ := outcome(t, m, source, nil)
		got, size := outcome(t, m, source, &o)
		if got != want {
			t.Errorf("%s\nfolded: %s\n plain: %s", source, got, want)
		}
		if size == 2 {
			vanished++
		}
	}
	if vanished < rounds/20 {
		t.Errorf("only %d of %d templates were folded away", vanished, rounds)
	}
}

func compile(t testing.TB, text string) *ir.Program {
	t.Helper()
	data, err := yaml.Load("site.yml", []byte(text), yaml.Options{Trusted: true})
	if err != nil {
		t.Fatal(err)
	}
	compiler := lower.New(lower.Options{Catalog: catalog.New(catalog.Options{}), Warn: func(*diag.Diagnostic) {}, Tags: []string{"chosen"}})
	program, err := compiler.Data("site.yml", t.TempDir(), "site.yml", data, nil)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Each line that is to be refused says so, with the finding's name and exit code.
const refused = `
- hosts: all
  roles: [absent] # missing-role 1
  tasks:
    - block:
        - ping:
          connection: pigeon # unsupported 4
        - ping:
          connection: "{{ chosen }}"
        - ping:
          become_method: pigeon # unsupported 2
        - ping:
          become: false
          become_method: pigeon
      rescue:
        - nowhere: # unknown-module 4
          when: false
      always:
        - meta: rest # unsupported 1
    - debug:
        msg: "{{ a | pigeon }}" # unsupported 4
        var: "{{ a | misspelt }}"
    - debug: {msg: "{{ a | map('pigeon') }}"} # unsupported 4
    - debug:
      with_pigeon: [a] # unsupported 4
    - debug: {msg: "{% macro m() %}{{ a is pigeon }}{% endmacro %}"} # unsupported 4
    - ping:
      notify: Perhaps of the missing role
  handlers:
    - name: Reload # unknown-module 4
      listen: topic
      nowhere:
- hosts: all
  tasks: [{ping: , notify: [Reload, topic, "{{ chosen }}", Restart]}] # missing-handler 1
  handlers: [{name: Reload, listen: topic, ping: }]
- hosts: all
  tasks: [{ping: , notify: Anything}]
  handlers: [{name: "{{ name }}", ping: }]
- hosts: all
  tasks: [{ping: , notify: Anything}, {include_role: {name: late}}]
`

func TestPreflight(t *testing.T) {
	_, o := newMachine()
	o.Connection = func(name string) string { return map[string]string{"pigeon": "no pigeons"}[name] }
	o.BecomeMethod, o.Plugin = o.Connection, func(_ vm.BuiltinKind, name string) string { return o.Connection(name) }
	var want, got []string
	for i, line := range strings.Split(refused, "\n") {
		if _, expected, ok := strings.Cut(line, " # "); ok {
			want = append(want, fmt.Sprint(i+1, " ", expected))
		}
	}
	for _, d := range Preflight(compile(t, refused), o) {
		got = append(got, fmt.Sprint(d.Pos.Line, " ", d.Name, " ", d.Exit))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	o.AllowMissingHandlers = true
	if found := Preflight(compile(t, refused), o); len(found) != len(want)-1 {
		t.Errorf("with error_on_missing_handler off: %v", found)
	}
}

func BenchmarkTenThousandTasks(b *testing.B) {
	_, o := newMachine()
	o.Verify = false
	text := "- hosts: all\n  tasks:\n" + strings.Repeat("    - file: {path: \"{{ root }}/{{ 'a' | upper }}\", state: directory}\n      when: enabled and 1 < 2\n", 10_000)
	for b.Loop() {
		b.StopTimer()
		program := compile(b, text)
		b.StartTimer()
		if found := Preflight(program, o); len(found) > 0 || Program(program, o) != nil {
			b.Fatal(found)
		}
	}
}
