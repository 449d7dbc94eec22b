package argspec

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"playc/ir/value"
	"playc/ir/value/pyliteral"
)

// Opt is a field for which a missing argument differs from the zero value.
type Opt[T any] struct {
	V     T
	Given bool
}

// Or returns the argument, or fallback if there is none.
func (o Opt[T]) Or(fallback T) T {
	if o.Given {
		return o.V
	}
	return fallback
}

// Any returns the argument, or nil if there is none.
func (o Opt[T]) Any() any {
	if o.Given {
		return o.V
	}
	return nil
}

// Optional is an Opt of any type.
type Optional interface{ Any() any }

// Of returns the parameters that the fields of a struct declare. The fields of an embedded struct count as its own.
//
// A field's name in snake case is the parameter's. Its type gives the parameter's: string, bool, int, float64,
// *value.Dict, value.Value for raw, a struct or a pointer to one for a dict with options, a slice of any of these,
// or an Opt. Without an argument, a slice or pointer is nil and a value.Value is None. A struct of options may have
// a method Rules. The tags are:
//
//	name:"ipv4_address"      where the field's own name will not do
//	aliases:"dest name"
//	type:"path"              also elements:"path", where Go's type does not say it; elements:"" converts no item
//	default:"present"        as a task would write it; a list, a dict or a raw value as JSON or as Python prints it
//	choices:"present|absent"
//	is:"required secret"     secret masks the value in the result; filled makes a missing dict an empty one;
//	                         inert has no effect; relayed travels on by its name, so that no code reads the field
//	env:"DOCKER_HOST"        variables that stand in for a missing argument
//	refused:"the reason"     with only:"a|b" where just those values are refused
//	doc:"One sentence."      with code in 'single quotes'
func Of[A any]() []Param { return OfType(reflect.TypeFor[A]()) }

// OfType is Of for a struct that is known by reflection.
func OfType(t reflect.Type) []Param { return layoutOf(t).params }

// Read returns validated arguments as the struct that declared their parameters.
func Read[A any](validated *value.Dict) *A {
	args := new(A)
	ReadInto(args, validated)
	return args
}

// ReadInto is Read for the struct that a pointer points to.
func ReadInto(pointer any, validated *value.Dict) { fill(reflect.ValueOf(pointer).Elem(), validated) }

// Loose is Read for an action that validates nothing, as some of the reference's do. An argument that does not fit its type counts as None.
func Loose[A any](given *value.Dict) *A {
	params := Of[A]()
	converted := value.NewDict(len(params))
	for i := range params {
		p := &params[i]
		v := p.Default
		for _, name := range append([]string{p.Name}, p.Aliases...) {
			if own, ok := given.Get(name); ok {
				v = own
			}
		}
		if v == nil || v == value.None {
			continue
		}
		if v, err := convert(p.Type, v, nil); err == nil {
			converted.Set(p.Name, v)
		}
	}
	return Read[A](converted)
}

// layout pairs each parameter of a struct with the way to its field.
type layout struct {
	params []Param
	fields [][]int
}

// layouts are made on first use, since a run calls few of the modules.
var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout) //nolint:forcetypeassert // nothing else is stored
	}
	l := &layout{}
	for _, field := range reflect.VisibleFields(t) {
		if !field.Anonymous && field.IsExported() {
			l.params, l.fields = append(l.params, declare(field)), append(l.fields, field.Index)
		}
	}
	l.params = slices.Clip(l.params)
	layouts.Store(t, l)
	return l
}

func declare(field reflect.StructField) Param {
	tag, t := field.Tag, field.Type
	p := Param{
		Name: cmp.Or(tag.Get("name"), snakeCase(field.Name)), Doc: markCode(tag.Get("doc")), Refused: tag.Get("refused"),
		Aliases: split(tag.Get("aliases"), " "), Env: split(tag.Get("env"), " "),
		Choices: split(tag.Get("choices"), "|"), RefusedValues: split(tag.Get("only"), "|"),
	}
	for word := range strings.FieldsSeq(tag.Get("is")) {
		switch word {
		case "required":
			p.Required = true
		case "secret":
			p.NoLog = true
		case "filled":
			p.ApplyDefaults = true
		case "inert", "relayed": // for the test that looks for fields which nothing reads
		default:
			panic(fmt.Sprintf("the parameter %s cannot be %s", p.Name, word))
		}
	}
	if isOpt(t) {
		t = t.Field(0).Type
	}
	if p.Type = cmp.Or(Type(tag.Get("type")), typeOf(t)); t.Kind() == reflect.Slice {
		t = t.Elem()
		elements, tagged := tag.Lookup("elements")
		if p.Elements = Type(elements); !tagged && typeOf(t) != Raw {
			p.Elements = typeOf(t)
		}
	}
	if t.Kind() == reflect.Pointer && t != reflect.TypeFor[*value.Dict]() {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		p.Options = layoutOf(t).params
		if ruled, ok := reflect.TypeAssert[interface{ Rules() Rules }](reflect.Zero(t)); ok {
			p.Rules = ruled.Rules()
		}
	}
	if text, ok := tag.Lookup("default"); ok {
		p.Default = parseDefault(p.Type, text)
	}
	return p
}

func isOpt(t reflect.Type) bool { return t.Implements(reflect.TypeFor[Optional]()) }

func typeOf(t reflect.Type) Type {
	switch t.Kind() {
	case reflect.String:
		return Str
	case reflect.Bool:
		return Bool
	case reflect.Int, reflect.Int64:
		return Int
	case reflect.Float64:
		return Float
	case reflect.Slice:
		return List
	case reflect.Struct, reflect.Pointer:
		return Dict
	case reflect.Interface:
		return Raw
	}
	panic(fmt.Sprintf("no parameter has the type %s", t))
}

func parseDefault(to Type, text string) value.Value {
	switch to {
	case List, Dict, Raw:
		if parsed, err := parseDict(text); err == nil {
			return parsed
		}
		if list, ok := pyliteral.Parse(text, value.String).(*value.List); ok {
			return list
		}
	case Bool, Int, Float:
		if n, err := strconv.Atoi(text); err == nil && to == Float {
			return value.Int(n) // as it is shown
		}
		if converted, err := convert(to, value.String(text), nil); err == nil {
			return converted
		}
	}
	return value.String(text) // validation says so, if it does not fit
}

// markCode turns 'name' into `name`, which a tag cannot hold. An apostrophe stays, since no space comes before it.
func markCode(doc string) string {
	if !strings.Contains(doc, "'") {
		return doc
	}
	marked := []byte(doc)
	for i := 0; i < len(doc); i++ {
		if doc[i] != '\'' || i > 0 && doc[i-1] != ' ' {
			continue
		}
		if length := strings.IndexByte(doc[i+1:], '\''); length > 0 {
			marked[i], marked[i+1+length] = '`', '`'
			i += 1 + length
		}
	}
	return string(marked)
}

func split(text, separator string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, separator)
}

// snakeCase makes ssl_mode of SSLMode.
func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(rune(name[i-1])) || i+1 < len(name) && unicode.IsLower(rune(name[i+1]))) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

func fill(args reflect.Value, validated *value.Dict) {
	l := layoutOf(args.Type())
	for i := range l.params {
		set(args.FieldByIndex(l.fields[i]), validated.At(l.params[i].Name))
	}
}

func set(field reflect.Value, v value.Value) {
	t := field.Type()
	dict, _ := v.(*value.Dict)
	switch {
	case t.Kind() == reflect.Interface:
		field.Set(reflect.ValueOf(v))
	case t.Kind() == reflect.Struct && !isOpt(t):
		fill(field, dict)
	case v == value.None:
	case t.Kind() == reflect.Struct:
		set(field.Field(0), v)
		field.Field(1).SetBool(true)
	case t == reflect.TypeOf(dict):
		field.Set(reflect.ValueOf(dict))
	case t.Kind() == reflect.Pointer:
		field.Set(reflect.New(t.Elem()))
		fill(field.Elem(), dict)
	case t.Kind() == reflect.Slice:
		items := itemsOf(v)
		field.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			set(field.Index(i), item)
		}
	default:
		setScalar(field, v)
	}
}

func setScalar(field reflect.Value, v value.Value) {
	switch typeOf(field.Type()) {
	case Str:
		field.SetString(value.Text(v))
	case Bool:
		field.SetBool(value.Truth(v))
	case Float:
		f, _ := v.(value.Float)
		field.SetFloat(float64(f))
	default:
		n, fits := v.(value.Int)
		if !fits { // the nearest that Go has
			if n = math.MaxInt; strings.HasPrefix(value.Text(v), "-") {
				n = math.MinInt
			}
		}
		field.SetInt(int64(n))
	}
}
