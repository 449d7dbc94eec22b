package foreign

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

// parse finds the JSON object among whatever else a module printed.
func parse(out module.Output) *value.Dict {
	lines := strings.Split(out.Stdout, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "{") })
	last := len(lines) - 1
	for last >= 0 && !strings.HasSuffix(strings.TrimSpace(lines[last]), "}") {
		last--
	}
	problem := "No start of json char found"
	if first >= 0 && last >= first {
		decoded, err := pyjson.Decode(strings.Join(lines[first:last+1], "\n"))
		if result, ok := plain(decoded).(*value.Dict); ok && err == nil {
			if junk := strings.TrimSpace(strings.Join(lines[last+1:], "\n")); junk != "" {
				warn(result, "Module invocation had junk after the JSON data: "+junk)
			}
			return cleaned(result)
		} else if err != nil {
			problem = err.Error()
		}
	} else if first >= 0 {
		problem = "No end of json char found"
	}
	return module.Fields("failed", true, "msg", "Module result deserialization failed: "+problem,
		"module_stdout", out.Stdout, "module_stderr", out.Stderr, "rc", out.Code)
}

// plain replaces the objects of ansible-core 2.19 and later with what a playbook sees of them, and drops internal keys.
func plain(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = plain(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		switch kind := value.Text(v.At("__ansible_type")); {
		case kind == "WarningSummary" || kind == "ErrorSummary":
			return value.String(message(v.At("event")))
		case kind == "DeprecationSummary":
			return deprecation(v)
		case strings.HasPrefix(kind, "_AnsibleTagged"):
			return plain(v.At("value"))
		case strings.HasPrefix(kind, "AnsibleSerializable") && v.Has("iso8601"):
			return v.At("iso8601")
		}
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			if !strings.HasPrefix(value.Text(e.Key), "_ansible_") {
				d.Put(e.Key, plain(e.Value))
			}
		}
		return d
	}
	return v
}

func message(event value.Value) string {
	d, _ := event.(*value.Dict)
	text := value.Text(d.At("msg"))
	if chain, ok := d.At("chain").(*value.Dict); ok && chain.At("follow") != value.False {
		if cause := message(chain.At("event")); !strings.HasSuffix(text, cause) {
			return strings.TrimSuffix(text, ".") + ": " + cause
		}
	}
	return text
}

func deprecation(summary *value.Dict) *value.Dict {
	d := module.Fields("collection_name", value.None, "deprecator", value.None, "msg", message(summary.At("event")))
	if by, ok := summary.At("deprecator").(*value.Dict); ok {
		name := strings.SplitN(value.Text(by.At("resolved_name")), ".", 3)
		d.Set("collection_name", value.String(strings.Join(name[:min(2, len(name))], ".")))
		d.Set("deprecator", module.Fields("resolved_name", by.At("resolved_name"), "type", by.At("type")))
	}
	if date := summary.At("date"); date != value.None {
		return d.Set("date", plain(date))
	}
	return d.Set("version", summary.At("version"))
}

func warn(result *value.Dict, text string) {
	earlier, _ := result.At("warnings").(*value.List)
	result.Set("warnings", value.NewList(append(slices.Clone(earlier.Items()), value.String(text))...))
}

// cleaned gives a failure a msg, and takes out what only the controller may say.
func cleaned(result *value.Dict) *value.Dict {
	if value.Truth(result.At("failed")) && !result.Has("msg") {
		msg := "Task failed: Module failed: Unknown error."
		if crash, ok := result.At("exception").(value.Str); ok && crash.Text == "" {
			msg = "Task failed: Module failed."
		} else if ok {
			msg = "Task failed: Module failed: " + crash.Text
		}
		result.Set("msg", value.String(msg))
	}
	if items, ok := result.Get("results"); ok && items.TypeName() != "list" {
		result.Delete("results")
		warn(result.Set("ansible_module_results", items), "Found internal 'results' key in module return, renamed to 'ansible_module_results'.")
	}
	facts, _ := result.At("ansible_facts").(*value.Dict)
	for _, key := range facts.Keys() {
		if name := value.Text(key); strings.HasPrefix(strings.TrimPrefix(name, "ansible_"), "discovered_interpreter_") {
			facts.Delete(name)
		}
	}
	return result
}
