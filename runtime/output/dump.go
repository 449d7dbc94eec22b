package output

import (
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
	"playc/runtime/config"
)

// resultFormat is how results are written out: Ansible's result_format options.
type resultFormat struct {
	dialect      ir.Dialect
	verbosity    int
	indent       int
	diffContext  int
	yaml         bool
	pretty, flat bool // always indented, or never
	textApart    bool // output and messages follow the data as plain text
}

// newResultFormat returns the format of a callback that has no such options: JSON.
func newResultFormat(cfg *config.Config) *resultFormat {
	return &resultFormat{dialect: cfg.Dialect(), verbosity: cfg.Int("DEFAULT_VERBOSITY"), indent: 4, diffContext: max(0, cfg.Int("DIFF_CONTEXT"))}
}

// chosenResultFormat returns the format that a callback's options ask for.
func chosenResultFormat(cfg *config.Config, callback string) *resultFormat {
	f := newResultFormat(cfg)
	option := func(name string) config.Name { return config.Name(callback + "." + name) }
	f.indent = cfg.Int(option("result_indentation"))
	f.yaml = cfg.String(option("result_format")) == "yaml"
	f.pretty = f.yaml
	if pretty := option("pretty_results"); cfg.String(pretty) != "" {
		f.pretty, f.flat = cfg.Bool(pretty), !cfg.Bool(pretty)
	}
	return f
}

// dump writes a result on one line, unless it or the options ask for more.
func (f *resultFormat) dump(data *value.Dict, verbose bool) string {
	if f.textApart {
		return f.dumpTextApart(data)
	}
	if verbose || f.pretty || f.verbosity > 2 {
		return f.dumpIndented(data, f.indent)
	}
	return f.dumpIndented(data, oneLine)
}

// dumpFlat puts each member on a line of its own, with no indent unless dump would have one.
func (f *resultFormat) dumpFlat(data *value.Dict, verbose bool) string {
	if verbose || f.verbosity > 2 {
		return f.dumpIndented(data, f.indent)
	}
	return f.dumpIndented(data, 0)
}

func (f *resultFormat) dumpIndented(data *value.Dict, indent int) string {
	hidden := []string{"exception", "warnings", "deprecations", "invocation", "diff"}
	if f.verbosity > 2 {
		hidden = hidden[:3]
	}
	data = public(without(data, hidden...))
	if f.flat {
		indent = oneLine
	}
	if !f.yaml {
		return dumpJSON(data, jsonStyle{indent: indent})
	}
	for _, stream := range [...]string{"stdout", "stderr"} {
		if !f.flat && data.Has(stream) && data.Has(stream+"_lines") {
			data.Set(stream+"_lines", value.String("<omitted>"))
		}
	}
	margin := indent
	if margin <= 0 {
		margin = 4
	}
	return "\n" + indented(f.dumpYAML(data, indent), strings.Repeat(" ", margin))
}

// ResultText returns a result as indented JSON, without its diff and what is private to Ansible.
func ResultText(data *value.Dict) string { return newResultFormat(nil).dumpIndented(data, 2) }

func (f *resultFormat) dumpTextApart(data *value.Dict) string {
	texts := []string{"stdout", "stderr", "msg", "module_stdout", "module_stderr"}
	out := f.dumpIndented(without(data, append(texts, "stdout_lines", "stderr_lines")...), f.indent)
	for _, key := range texts {
		if value.Truth(data.At(key)) {
			out += "\n\n" + strings.ToUpper(key) + ":\n\n" + textAt(data, key) + "\n"
		}
	}
	return out
}

func (f *resultFormat) dumpYAML(data value.Value, indent int) string {
	if !f.flat {
		data = rewritten(data, same, blockFriendly)
	}
	text, err := pyyaml.Dump(data, pyyaml.Options{Indent: max(0, indent), Literal: true})
	if err != nil { // JSON is YAML too, and has a form for everything
		return dumpJSON(data, jsonStyle{indent: oneLine}) + "\n"
	}
	return text
}

const yamlBreaks = "\n\u0085\u2028\u2029"

// blockFriendly takes out of a text of several lines what would keep YAML from showing it as a block.
func blockFriendly(v value.Value) value.Value {
	text, ok := v.(value.Str)
	if !ok || !strings.ContainsAny(text.Text, yamlBreaks) {
		return v
	}
	var out []rune
	column := 0
	for _, r := range strings.TrimRightFunc(text.Text, unicode.IsSpace) {
		switch {
		case r == '\t':
			spaces := 8 - column%8
			out, column = append(out, []rune("        ")[:spaces]...), column+spaces-1
		case strings.ContainsRune(yamlBreaks, r):
			for len(out) > 0 && out[len(out)-1] == ' ' {
				out = out[:len(out)-1]
			}
			out = append(out, r)
		case !unicode.IsControl(r) && r != '\ufeff':
			out = append(out, r)
		}
		if column++; r == '\n' || r == '\r' {
			column = 0
		}
	}
	return value.String(string(out))
}

// indented puts a margin before each line that is not blank.
func indented(text, margin string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			out.WriteString(margin)
		}
		out.WriteString(line)
	}
	return out.String()
}

// oneLine is the indent of JSON that has no line breaks.
const oneLine = -1

type jsonStyle struct {
	indent    int
	ascii     bool
	tight     bool // no spaces after separators
	asWritten bool // keys keep their order
}

func dumpJSON(v value.Value, style jsonStyle) string {
	options := pyjson.Options{
		Indent:    strings.Repeat(" ", max(0, style.indent)),
		Multiline: style.indent != oneLine,
		SortKeys:  !style.asWritten,
		Unicode:   !style.ascii,
		Default:   func(v value.Value) (value.Value, error) { return value.String(value.Text(v)), nil },
	}
	if style.tight {
		options.ItemSeparator, options.KeySeparator = ",", ":"
	}
	text, err := pyjson.Encode(v, options)
	if err != nil { // keys that have no order among themselves, or no form in JSON
		text, err = pyjson.Encode(rewritten(v, textKey, same), options)
	}
	if err != nil {
		return value.Repr(v)
	}
	return text
}

func textKey(key value.Value) value.Value {
	switch key.(type) {
	case value.Bool, value.NoneType:
		return value.String(dumpJSON(key, jsonStyle{}))
	}
	return value.String(value.Text(key))
}
