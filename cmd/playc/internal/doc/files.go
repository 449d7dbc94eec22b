package doc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/modules/module"
	"playc/parse/yaml"
)

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*([A-Z][A-Z0-9_]*)[ \t]*(?::[ \t]*str[ \t]*)?=[ \t]*([rRuU]?)("""|'''|"|')`)
})

// pythonStrings returns the string literals that a Python file assigns to upper-case names. It runs nothing.
func pythonStrings(source string) map[string]string {
	found := map[string]string{}
	for {
		match := assignment().FindStringSubmatchIndex(source)
		if match == nil {
			return found
		}
		name, prefix, quote := source[match[2]:match[3]], source[match[4]:match[5]], source[match[6]:match[7]]
		source = source[match[1]:]
		end := 0
		for end < len(source) && !strings.HasPrefix(source[end:], quote) {
			if source[end] == '\\' {
				end++
			}
			end++
		}
		if end >= len(source) {
			return found
		}
		text := source[:end]
		if !strings.EqualFold(prefix, "r") {
			text = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", "\\\n", "").Replace(text)
		}
		found[name], source = text, source[end+len(quote):]
	}
}

func parseDict(path, text string) (*value.Dict, error) {
	v, err := yaml.LoadYAML(path, []byte(text), yaml.Options{})
	dict, _ := v.(*value.Dict)
	return dict, err
}

func (c *catalog) pluginPage(e *entry) (*value.Dict, error) {
	source, err := os.ReadFile(e.file)
	if err != nil {
		return nil, err
	}
	var parts *value.Dict
	if filepath.Ext(e.file) != ".py" {
		parts, err = parseDict(e.file, string(source))
	} else {
		parts, err = pythonParts(e.file, string(source))
	}
	if err != nil {
		return nil, err
	} else if dictAt(parts, "DOCUMENTATION") == nil {
		return nil, errors.New("the file has no DOCUMENTATION")
	}
	doc := c.extended(dictAt(parts, "DOCUMENTATION"))
	if c.kind == "module" {
		_, err := os.Stat(filepath.Join(filepath.Dir(e.file), "..", "action", e.shortName()+".py"))
		doc.Set("has_action", value.Bool(err == nil))
	}
	return newPage(e, doc, parts.At("EXAMPLES"), parts.At("RETURN")), nil
}

// stub returns a Python plugin's page with only its short description, or nil if that is not plainly written.
// A listing may cover thousands of plugins.
func stub(path string) *value.Dict {
	if filepath.Ext(path) != ".py" {
		return nil
	}
	source, _ := os.ReadFile(path) // the whole page then meets the error
	_, rest, _ := strings.Cut(string(source), "\nDOCUMENTATION")
	before, rest, found := strings.Cut(rest, "\nshort_description:")
	text := "short_description:"
	for line := range strings.Lines(rest) {
		if strings.Contains(text, "\n") && !strings.ContainsAny(line[:1], " \r\n") {
			break
		}
		text += line
	}
	quotes := func(text string) int { return strings.Count(text, `"""`) + strings.Count(text, "'''") }
	if !found || quotes(before) != 1 || quotes(text) > 0 || strings.Contains(text, `\`) {
		return nil
	}
	doc, err := parseDict(path, text)
	if err != nil {
		return nil
	}
	return value.NewDict(1).Set("doc", doc)
}

func pythonParts(path, source string) (*value.Dict, error) {
	parts := value.NewDict(3)
	for name, text := range pythonStrings(source) {
		switch name {
		case "EXAMPLES":
			parts.Set(name, value.String(text))
		case "DOCUMENTATION", "RETURN":
			part, err := parseDict(path+" ("+name+")", text)
			if err != nil {
				return nil, err
			} else if part != nil {
				parts.Set(name, part)
			}
		}
	}
	return parts, nil
}

func newPage(e *entry, doc *value.Dict, examples, returns value.Value) *value.Dict {
	doc = doc.Copy().Set("collection", value.String(e.collection())).Set("filename", value.String(e.file))
	doc.Set("plugin_name", value.String(e.name))
	return value.NewDict(4).Set("doc", doc).Set("examples", examples).Set("metadata", value.None).Set("return", returns)
}

// extended lays a plugin's documentation over its fragments. Those that cannot be found stay listed.
func (c *catalog) extended(doc *value.Dict) *value.Dict {
	const key = "extends_documentation_fragment"
	var missing []string
	for _, name := range texts(doc.At(key)) {
		if fragment := c.fragment(name); fragment != nil {
			doc = overlaid(fragment, doc)
		} else {
			missing = append(missing, name)
		}
	}
	doc = doc.Copy()
	if doc.Delete(key); len(missing) > 0 {
		doc.Set(key, value.Strings(missing))
	}
	return doc
}

func (c *catalog) fragment(name string) *value.Dict {
	if name == "files" || name == "ansible.builtin.files" {
		return value.NewDict(1).Set("options", parameters((&module.Spec{Files: true}).AllParams()))
	}
	parts := strings.Split(name, ".")
	dirs := c.searchPath(nil, "doc_fragments", "DOC_FRAGMENT_PLUGIN_PATH")
	if len(parts) > 2 {
		dirs = nil
		for _, root := range c.collections {
			dirs = append(dirs, filepath.Join(root, parts[0], parts[1], "plugins", "doc_fragments"))
		}
		parts = parts[2:]
	}
	section := strings.ToUpper(append(parts, "documentation")[1])
	for _, dir := range dirs {
		path := filepath.Join(dir, parts[0]+".py")
		if source, err := os.ReadFile(path); err == nil {
			fragment, _ := parseDict(path, pythonStrings(string(source))[section]) // a broken one counts as missing
			return fragment
		}
	}
	return nil
}

func overlaid(below, above *value.Dict) *value.Dict {
	result := below.Copy()
	for key, v := range above.All() {
		switch upper := v.(type) {
		case *value.Dict:
			if lower := dictAt(below, key); lower != nil {
				v = overlaid(lower, upper)
			}
		case *value.List:
			if lower, ok := below.At(key).(*value.List); ok && (key == "notes" || key == "seealso" || key == "requirements") {
				v = value.NewList(append(append([]value.Value{}, upper.Items()...), lower.Items()...)...)
			}
		case value.NoneType:
			v = below.At(key)
		}
		result.Set(key, v)
	}
	return result
}

func (c *catalog) rolePage(e *entry) (*value.Dict, error) {
	points := value.NewDict(0)
	for _, file := range [...]string{"argument_specs.yml", "argument_specs.yaml", "main.yml", "main.yaml"} {
		path := filepath.Join(e.file, "meta", file)
		source, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		meta, err := parseDict(path, string(source))
		if err != nil {
			return nil, err
		}
		for name, spec := range dictAt(meta, "argument_specs").All() {
			if c.entryPoint == "" || name == c.entryPoint {
				points.Set(name, spec)
			}
		}
		break
	}
	page := value.NewDict(3).Set("collection", value.None).Set("path", value.String(e.file))
	if e.collection() != "" {
		page.Set("collection", value.String(e.collection()))
	}
	return page.Set("entry_points", points), nil
}
