package tests

import (
	"playc/builtins/internal/define"
	"playc/ir"
	"playc/ir/value"
)

func typeRows() []define.Row {
	kind := func(name string, is func(value.Value) bool, doc string) define.Row {
		return define.New(name, "value", define.Total1(is), doc, define.Shallow)
	}
	return []define.Row{
		define.New("defined", "value", define.F1(definedness(true)), "It is defined.", define.TakesUndefined, define.Gives(ir.KindBool), define.Shallow),
		define.New("undefined", "value", define.F1(definedness(false)), "It is not defined.", define.TakesUndefined, define.Gives(ir.KindBool), define.Shallow),
		kind("boolean", is[value.Bool], "It is true or false."),
		kind("callable", isCallable, "It is a macro, function or method."),
		kind("escaped", func(v value.Value) bool { s, _ := v.(value.Str); return s.Markup }, "It is marked as safe in HTML."),
		kind("false", func(v value.Value) bool { return v == value.False }, "It is false itself."),
		kind("float", is[value.Float], "It is a float."),
		kind("integer", func(v value.Value) bool { return is[value.Int](v) || is[value.BigInt](v) }, "It is an integer."),
		kind("iterable", isSized, "A loop can go over it."),
		kind("mapping", is[value.Mapping], "It is a dictionary."),
		kind("none", is[value.NoneType], "It is none."),
		kind("number", value.IsNumber, "It is an integer, a float or a boolean."),
		kind("sequence", isSized, "It has a length and items: a list, string or dictionary."),
		kind("string", is[value.Str], "It is a string."),
		kind("true", func(v value.Value) bool { return v == value.True }, "It is true itself."),
	}
}

func is[T value.Value](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

// definedness lets a broken template through, which is neither defined nor undefined.
func definedness(want bool) func(value.Value) (value.Value, error) {
	return func(v value.Value) (value.Value, error) {
		undefined, missing := v.(*value.Undefined)
		if missing && undefined.Broken {
			return v, nil
		}
		return value.Bool(want != (missing || is[value.Blank](v))), nil
	}
}

func isSized(v value.Value) bool {
	_, hasLength := v.(interface{ Len() int })
	return hasLength || is[value.Str](v) || is[value.Bytes](v)
}

func isCallable(v value.Value) bool {
	switch v.TypeName() {
	case "builtin_function_or_method", "function", "method", "type", "Macro", "Joiner", "LoopContext", "BlockReference":
		return true
	}
	return false
}
