package builtins_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"playc/builtins"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/builtins.md")

// each visits every builtin once.
func each(visit func(vm.BuiltinKind, *vm.Builtin)) {
	library := builtins.Library()
	for _, kind := range []vm.BuiltinKind{vm.Filter, vm.Test, vm.Lookup} {
		for _, name := range library.Names(kind) {
			if b := library.Find(kind, name); strings.TrimPrefix(b.Name, "ansible.builtin.") == name {
				visit(kind, b)
			}
		}
	}
}

func TestEveryNameOfTheReferenceIsFound(t *testing.T) {
	recorded, err := os.ReadFile("testdata/names.tsv")
	if err != nil {
		t.Fatal(err)
	}
	library, kinds := builtins.Library(), map[string]vm.BuiltinKind{"filter": vm.Filter, "test": vm.Test, "lookup": vm.Lookup}
	for line := range strings.Lines(string(recorded)) {
		kind, names, _ := strings.Cut(line, "\t")
		for name := range strings.FieldsSeq(names) {
			short := library.Find(kinds[kind], name)
			if short == nil || short != library.Find(kinds[kind], "ansible.builtin."+name) || short != library.Find(kinds[kind], "ansible.legacy."+name) {
				t.Errorf("the %s %s is missing under one of its names", kind, name)
			}
		}
	}
	if library.Find(vm.Filter, "my.collection.upper") != nil {
		t.Error("another collection's name found a builtin")
	}
}

// Whatever a builtin is given, it does not panic, leaves its arguments alone, and gives the type that it declares.
func TestBuiltinsKeepTheirPromisesOnAnyArguments(t *testing.T) {
	env, random := newEnv(t), rand.New(rand.NewPCG(1, 2))
	pool := []value.Value{value.None, value.True, value.False, value.Int(0), value.Int(2), value.Int(-3), value.Int(math.MaxInt64),
		value.Int(math.MinInt64), value.Float(1.5), value.Float(math.Inf(1)), value.Float(math.NaN()), value.Bytes("\xff"), value.Blank{},
		value.NewList(), value.NewDict(0), value.NewTuple(value.None, value.NewList())}
	for _, text := range []string{"", " ", "a", "é\xff\n", "1", "%s", "[", "-", "10.0.0.1/30", "::1", "name", "{{ 1 }}", `\1`} {
		pool = append(pool, value.String(text))
	}
	for _, name := range []string{"nums", "words", "users", "low", "holes", "partial", "day"} {
		pool = append(pool, env.Var(name))
	}
	before := value.Repr(value.NewList(pool...))
	each(func(kind vm.BuiltinKind, b *vm.Builtin) {
		if kind == vm.Lookup && b.Effects != ir.Pure || b.Name == "ansible.builtin.vault" {
			return // they touch the machine, or are slow by design
		}
		for range 400 {
			args := make([]value.Value, 1+random.IntN(max(3, len(b.Params))))
			for i := range args {
				args[i] = pool[random.IntN(len(pool))]
			}
			if b.Name == "ansible.builtin.password_hash" && len(args) == 1 {
				continue
			}
			call := fmt.Sprint(kind, " ", b.Name, value.Repr(value.NewTuple(args...)))
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s: %v", call, cause)
					}
				}()
				v, err := env.Apply(kind, b.Name, args, nil)
				if _, undefined := v.(*value.Undefined); err == nil && !undefined && b.Result.Kinds != 0 && b.Result.Kinds&ir.TypeOf(v).Kinds == 0 {
					t.Errorf("%s gave the undeclared %s", call, v.TypeName())
				} else if err == nil && value.IsLazy(v) {
					t.Errorf("%s made a template of data", call)
				}
			}()
		}
	})
	if after := value.Repr(value.NewList(pool...)); after != before {
		t.Errorf("arguments were changed:\n%s\n%s", before, after)
	}
}

func TestHugeResultsAreRefused(t *testing.T) {
	env := newEnv(t)
	for _, expression := range []string{
		"range(30) | permutations", "range(99) | combinations(40)", "nums | product(repeat=99)", "nums | batch(10 ** 12, 0)",
		"nums | slice(10 ** 12)", "'a' | center(10 ** 12)", "'a' | indent(10 ** 12)", "'a' | comment(prefix_count=10 ** 12)",
		"query('nested', range(9999), range(9999))",
		"('a' * 99999) | replace('a', 'b' * 99999)", "('a' * 99999) | regex_replace('a', 'b' * 99999)",
	} {
		if _, err := outcome(env, expression); !errors.Is(err, value.ErrTooLarge) {
			t.Errorf("%s: got %v", expression, err)
		}
	}
	if _, err := outcome(env, "query('sequence', 'end=1000000000000')"); err == nil || !strings.Contains(err.Error(), "at most") {
		t.Errorf("a sequence longer than any loop: got %v", err)
	}
}

func TestErrorsDoNotQuoteSecrets(t *testing.T) {
	env := newEnv(t)
	for _, filter := range []string{"password_hash('md5', '!')", "from_json", "from_yaml", "b64decode", "dict2items", "abs", "regex_replace('x', mandatory_count=1)"} {
		if _, err := outcome(env.With(value.NewDict(1).Set("s", value.String("[hunter2.ab"))), "s | "+filter); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", filter, err)
		}
	}
}

func FuzzTextParsers(f *testing.F) {
	f.Add("[?a > `1`].{b: c[::2], d: sort_by(@, &e)} | [0]", "%Y-%m-%d")
	f.Add("http://[::1]:80/a-b c", "1.0rc1+x")
	env := newEnv(f)
	f.Fuzz(func(t *testing.T, a, b string) {
		with := env.With(value.NewDict(2).Set("a", value.String(a)).Set("b", value.String(b)))
		for _, expression := range []string{"users | json_query(a)", "a | to_datetime(b)", "a | urlsplit", "a | urlize", "a | wordwrap(3)",
			"a | ipaddr(b)", "a | ipsubnet(b, 1)", "a | win_dirname", "a is version(b, version_type='pep440')", "a | pprint"} {
			_, _ = outcome(with, expression) // any outcome but a panic will do
		}
		if got, err := outcome(with, "{a: [b]} | to_yaml(width=9) | from_yaml == {a: [b]}"); got != "True" && strings.ToValidUTF8(a+"."+b, "") == a+"."+b {
			t.Errorf("YAML does not read back: %v", err)
		}
	})
}

func TestTheManualListsEveryBuiltin(t *testing.T) {
	const page, marker = "../docs/builtins.md", "<!-- go test ./builtins -update writes the rest. -->\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(text), marker)
	tables := map[vm.BuiltinKind]string{}
	each(func(kind vm.BuiltinKind, b *vm.Builtin) { tables[kind] += manualRow(kind, b) })
	want := prose + marker
	for kind, title := range []string{vm.Filter: "Filters", vm.Test: "Tests", vm.Lookup: "Lookups"} {
		want += "\n## " + title + "\n\n| Name | Arguments | Meaning | Effects |\n|---|---|---|---|\n" + tables[vm.BuiltinKind(kind)]
	}
	if *update {
		err = os.WriteFile(page, []byte(want), 0o644)
	} else if string(text) != want {
		err = errors.New("docs/builtins.md is stale: run go test ./builtins -update")
	}
	if err != nil {
		t.Error(err)
	}
}

func manualRow(kind vm.BuiltinKind, b *vm.Builtin) string {
	names := append([]string{strings.TrimPrefix(b.Name, "ansible.builtin.")}, b.Aliases...)
	var params []string
	for i, param := range b.Params {
		if param.Default != nil {
			params = append(params, "`"+param.Name+"="+value.Repr(param.Default)+"`")
		} else if i > 0 {
			params = append(params, "`"+param.Name+"`")
		}
	}
	if kind != vm.Lookup && (b.Rest || b.Keywords) {
		params = append(params, "…")
	}
	effects := ""
	switch {
	case b.Effects&ir.Changes != 0:
		effects = "may write"
	case b.Effects != ir.Pure:
		effects = "reads"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", strings.Join(names, "`, `"), strings.Join(params, ", "), b.Doc, effects)
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		builtins.Library().Find(vm.Filter, "default")
	}
}

func BenchmarkExpressions(b *testing.B) {
	env := newEnv(b)
	for _, expression := range []string{"missing | default(true) | bool", "nums | length > 1", "low is not changed", "'1.10' is version('1.2', '>')",
		"html is search('T.m')", "users | selectattr('age', 'eq', 30) | map(attribute='name') | length == 2"} {
		condition := value.Value(value.Authored(expression, diag.Pos{}))
		b.Run(expression, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if holds, err := env.Condition(condition); !holds {
					b.Fatal(err)
				}
			}
		})
	}
}
