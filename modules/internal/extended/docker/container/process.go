package container

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/ir/value/shlex"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// words reads a command or an entrypoint.
func (t *task) words(v value.Value) any {
	_, isList := v.(*value.List)
	old, line := t.CommandHandling == "compatibility", value.Text(v)
	switch {
	case v == value.None, old && !value.Truth(v):
		return nil
	case isList && !old:
		return engine.Texts(v)
	case isList:
		line = strings.Join(engine.Texts(v), " ")
	}
	words, err := shlex.Split(line)
	t.e.Checked(err, "Cannot split the command into words: ")
	return words
}

// expectCommand allows for the engine, which puts the image's command in place of an empty one.
func expectCommand(_ *task, asked value.Value, image *value.Dict) any {
	if asked != value.None && !value.Truth(asked) {
		return engine.Texts(image, "Config", "Cmd")
	}
	return asked
}

func (t *task) environment() any {
	if !t.EnvFile.Given {
		return engine.Joined(t.e.Environment(t.Env), "=")
	}
	content, err := t.e.ReadText(t.EnvFile.V)
	t.e.Checked(err, "Cannot read env_file: ")
	variables, badLine := parseEnvFile(content)
	if variables == nil {
		t.e.Must(fmt.Errorf("Invalid line in environment file %s: line %d has no =", t.EnvFile.V, badLine))
	}
	return engine.Joined(variables.Update(t.e.Environment(t.Env)), "=")
}

// parseEnvFile returns the variables, or else the number of a line that is none. The line itself may be secret.
func parseEnvFile(content string) (variables *value.Dict, badLine int) {
	variables = module.Fields()
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n") {
		if strings.HasPrefix(line, "#") || pystr.Strip(line) == "" {
			continue
		}
		name, text, found := strings.Cut(pystr.Strip(line), "=")
		if !found {
			return nil, i + 1
		}
		variables.Set(name, value.String(text))
	}
	return variables, 0
}

func expectEnvironment(_ *task, asked value.Value, image *value.Dict) any {
	return engine.Joined(cmp.Or(split(append(engine.Texts(image, "Config", "Env"), engine.Texts(asked)...), "="), module.Fields()), "=")
}

func expectLabels(t *task, asked value.Value, image *value.Dict) any {
	if asked == value.None || t.ImageLabelMismatch == "fail" {
		return asked
	}
	return module.Fields().Update(engine.Dict(image, "Config", "Labels")).Update(engine.Dict(asked))
}

// checkImageLabels fails where making the container anew would not rid it of a label.
func checkImageLabels(t *task, _, _ value.Value) bool {
	var unwanted []string
	for name := range engine.Dict(t.model, "Config", "Labels").All() {
		if !t.Labels.Has(name) {
			unwanted = append(unwanted, `"`+name+`"`)
		}
	}
	if unwanted != nil && t.strictness["labels"] == strict && t.ImageLabelMismatch == "fail" {
		t.e.Failf("Some labels should be removed but are present in the base image. You can set image_label_mismatch to 'ignore' "+
			"to ignore this error. Labels: %s", strings.Join(unwanted, ", "))
	}
	return false
}

func noHealthcheck() *value.Dict { return module.Fields("Test", []string{"NONE"}) }

func (t *task) healthcheck() any {
	h := t.Healthcheck
	if h == nil {
		return nil
	}
	span := func(given text) value.Value {
		d, ok := parseDuration(given.V)
		if !ok {
			t.e.Failf("Invalid time duration - %s", given.V)
		}
		return engine.NonEmpty(int64(d))
	}
	check := module.Fields("Test", nil, "Interval", span(h.Interval), "Timeout", span(h.Timeout), "StartPeriod", span(h.StartPeriod),
		"StartInterval", span(h.StartInterval), "Retries", engine.NonEmpty(h.Retries.V))
	switch _, isList := h.Test.(*value.List); {
	case h.Test == value.None && h.TestCliCompatible:
	case !value.Truth(h.Test):
		return noHealthcheck()
	case isList:
		module.Add(check, "Test", engine.Texts(h.Test))
	default:
		module.Add(check, "Test", []string{"CMD-SHELL", value.Text(h.Test)})
	}
	return engine.WithoutNone(check)
}

func findHealthcheck(_ *task, found value.Value) any {
	if found == value.None || within(noHealthcheck(), found) {
		return noHealthcheck()
	}
	return found
}

var wholeUnits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+h)?(\d+m)?(\d+s)?(\d+ms)?(\d+us)?$`) })

// parseDuration reads whole hours, minutes and so on, in that order. No text is no time.
func parseDuration(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(cmp.Or(text, "0"))
	return d, err == nil && wholeUnits().MatchString(text)
}

func (t *task) logOptions() any {
	for name, v := range t.LogOptions.All() {
		if _, isText := v.(value.Str); !isText {
			t.e.Warn(fmt.Sprintf("Non-string value found for log_options option '%s'. The value is automatically converted to %s. "+
				"If this is not correct, or you want to avoid such warnings, please quote the value, or explicitly convert the values "+
				"to strings when templating them.", name, value.Repr(value.String(value.Text(v)))))
		}
	}
	return engine.Stringed(t.LogOptions)
}

func expectPlatform(t *task, asked value.Value, _ *value.Dict) any {
	if asked == value.None {
		return nil
	}
	return t.e.Platform(t.Platform.V)
}

func findPlatform(t *task, _ value.Value) any {
	return cmp.Or(engine.PlatformOf(t.currentImage()), engine.Text(t.container, "Platform"))
}

// namespace reads a mode such as host, and puts the id in one that names a container.
func (t *task) namespace(mode text) any {
	if name, shared := strings.CutPrefix(mode.V, "container:"); shared {
		if other := t.e.Container(name); other != nil {
			return "container:" + engine.Text(other, "Id")
		}
		t.e.Warn(`Cannot find a container with name or ID "` + name + `"`)
	}
	return str(mode)
}

func device(mapping string) *value.Dict {
	parts := strings.Split(mapping, ":")
	if len(parts) == 1 {
		parts = append(parts, mapping)
	}
	return module.Fields("CgroupPermissions", append(parts, "rwm")[2], "PathInContainer", parts[1], "PathOnHost", parts[0])
}

func (t *task) byteRate(r byteRate) *value.Dict {
	return module.Fields("Path", r.Path, "Rate", t.e.Size("the rate of "+r.Path, r.Rate))
}

func (r operationRate) record() *value.Dict { return module.Fields("Path", r.Path, "Rate", r.Rate) }

func (r deviceRequest) record() *value.Dict {
	return module.Fields("Driver", str(r.Driver), "Count", num(r.Count), "DeviceIDs", strs(r.DeviceIds),
		"Capabilities", each(r.Capabilities, func(names value.Value) value.Value { return names }), "Options", r.Options)
}

func (t *task) ulimit(limit string) *value.Dict {
	parts := strings.Split(limit, ":")
	if len(parts) == 2 {
		parts = append(parts, parts[1])
	}
	if len(parts) == 3 {
		soft, err1 := strconv.Atoi(strings.TrimSpace(parts[1]))
		hard, err2 := strconv.Atoi(strings.TrimSpace(parts[2]))
		if err1 == nil && err2 == nil {
			return module.Fields("Name", parts[0], "Soft", soft, "Hard", hard)
		}
	}
	t.e.Failf("The ulimit %q is not NAME:SOFT or NAME:SOFT:HARD, with numbers", limit)
	return nil
}
