package foreign

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

// parse finds the JSON object among whatever else a module printed.
func parse(h *module.Handle, out module.Output) *value.Dict {
	lines := strings.Split(out.Stdout, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "{") })
	last := len(lines) - 1
	for last >= 0 && !strings.HasSuffix(strings.TrimSpace(lines[last]), "}") {
		last--
	}
	problem := "No start of json char found"
	if first >= 0 && last >= first {
		decoded, err := pyjson.Decode(strings.Join(lines[first:last+1], "\n"))
		if err == nil {
			if junk := strings.TrimSpace(strings.Join(lines[last+1:], "\n")); junk != "" {
				h.Warn("Module invocation had junk after the JSON data: " + junk)
			}
			if result, ok := plain(decoded).(*value.Dict); ok {
				return explained(result)
			}
		} else {
			problem = err.Error()
		}
	}
	return module.Fields("failed", true, "msg", "Module result deserialization failed: "+problem,
		"module_stdout", out.Stdout, "module_stderr", out.Stderr, "rc", out.Code)
}

// plain replaces the objects of ansible-core 2.19 and later with what a playbook sees of them.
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
			return module.Fields("msg", message(v.At("event")), "version", v.At("version"))
		case strings.HasPrefix(kind, "_AnsibleTagged"):
			return plain(v.At("value"))
		case strings.HasPrefix(kind, "AnsibleSerializable") && v.Has("iso8601"):
			return v.At("iso8601")
		}
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, plain(e.Value))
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

// explained gives a module that crashed a msg.
func explained(result *value.Dict) *value.Dict {
	if crash, ok := result.At("exception").(value.Str); ok && value.Truth(result.At("failed")) && !result.Has("msg") {
		result.Set("msg", value.String("Task failed: Module failed: "+crash.Text))
	}
	return result
}
