package engine

import (
	"errors"
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/transport"
	"playc/runtime/vars"
)

// keywordValues are the keywords of one attempt, as its instructions have set them.
type keywordValues struct {
	connection  *value.Dict // those that choose the connection and the user
	environment *value.Dict
	notify      []value.Value

	noLog, ignoreErrors, ignoreUnreachable value.Value // nil until set
	check, diff                            bool
	timeout, async, poll                   int
	retries                                int // -1 until set
	attempts                               int
	delay                                  float64

	delegate *vars.View
	target   transport.Target
	resolved bool // target is set
}

func (t *turn) setKeyword(name string, v value.Value) error {
	v, err := playbook.FindKeyword(name).Convert(v)
	if name == "delegate_to" && (v == value.Omit || v == value.None) {
		t.current.delegateName = ""
	}
	if err != nil || v == value.Omit || v == value.None {
		return err
	}
	k := &t.keywords
	number, _ := value.AsInt(v)
	switch name {
	case "connection", "port", "remote_user", "become", "become_user", "become_method", "become_flags", "become_exe":
		if k.connection == nil {
			k.connection = value.NewDict(2)
		}
		k.connection.Set(name, v)
	case "environment":
		return t.addEnvironment(v)
	case "delegate_to":
		return t.delegateTo(value.Text(v))
	case "delegate_facts":
		t.current.delegateFacts = v == value.True
	case "no_log":
		k.noLog = v
	case "ignore_errors":
		k.ignoreErrors = v
	case "ignore_unreachable":
		k.ignoreUnreachable = v
	case "check_mode":
		k.check = v == value.True
	case "diff":
		k.diff = v == value.True
	case "timeout":
		k.timeout = int(number)
	case "async":
		k.async = int(number)
	case "poll":
		k.poll = int(number)
	case "retries":
		k.retries = max(0, int(number))
	case "delay":
		k.delay, _ = value.AsFloat(v)
	default:
		return fmt.Errorf("playc cannot honour the keyword '%s'", name)
	}
	return nil
}

func (t *turn) noLog() bool {
	return t.keywords.noLog == value.True || t.keywords.noLog == nil && t.settings.noLog
}

func (t *turn) addEnvironment(layer value.Value) (err error) {
	if _, written := layer.(*value.Dict); !written {
		if layer, err = t.vm.Env().Resolve(layer); err != nil {
			return fmt.Errorf("Error processing keyword 'environment': %w", err)
		} else if layer == value.Omit {
			return nil
		}
	}
	entries, ok := layer.(*value.Dict)
	if !ok {
		t.controller.Warn(diag.Warnf(t.step.task.Pos, "could not parse environment value, skipping: it is a %s, not a mapping", layer.TypeName()))
		return nil
	}
	if t.keywords.environment == nil {
		t.keywords.environment = value.NewDict(entries.Len())
	}
	for name, raw := range entries.All() {
		v, err := t.vm.Env().Resolve(raw)
		switch {
		case errors.Is(err, value.ErrUndefined) && mentionsHostEnvironment(raw, err):
			// A play's environment also applies to the task that gathers ansible_env.
		case err != nil:
			return fmt.Errorf("Error processing keyword 'environment': %w", err)
		case v != value.Omit:
			t.keywords.environment.Set(name, v)
		}
	}
	return nil
}

func mentionsHostEnvironment(raw value.Value, err error) bool {
	return strings.Contains(err.Error(), "ansible_env") || strings.Contains(err.Error(), "'env'") && strings.Contains(value.Text(raw), "ansible_facts")
}

func (t *turn) environment() []string {
	var pairs []string
	for name, v := range t.keywords.environment.All() {
		pairs = append(pairs, name+"="+value.Text(v))
	}
	return pairs
}

// delegateTo has another host act. It need not be in the inventory.
func (t *turn) delegateTo(name string) error {
	if name == "" {
		if !value.IsLazy(t.step.task.Keywords.At("delegate_to")) {
			return nil
		}
		return fmt.Errorf(`Empty hostname produced from delegate_to: "%s"`, t.current.delegateName)
	}
	if host, ok := t.options.Inventory.Host(name); ok && !host.Implicit {
		name = host.Name
	}
	place, view := t.view.Place, &vars.View{}
	place.Host = t.store.Host(name)
	if err := t.store.Open(view, place); err != nil {
		return err
	}
	view.Locals = t.view.Locals.Copy().Set("inventory_hostname", value.String(t.frame.name))
	t.keywords.delegate, t.current.delegate, t.current.delegateName = view, place.Host, name
	return nil
}

// connectionVariable gives the connection variables that a task can read although nothing sets them.
func (t *turn) connectionVariable(name string) (value.Value, bool) {
	short, ok := strings.CutPrefix(name, "ansible_")
	if !ok {
		return nil, false
	}
	cfg, keyword, setting := t.options.Config, "", ""
	plain := strings.TrimPrefix(short, "ssh_")
	switch plain {
	case "delegated_vars":
		if t.keywords.delegate == nil {
			return nil, false
		}
		all, _ := t.keywords.delegate.Defined("vars")
		return value.NewDict(1).Set(t.current.delegateName, all), true
	case "host":
	case "module_compression":
		setting = "DEFAULT_MODULE_COMPRESSION"
	case "connection":
		keyword, setting = "connection", "DEFAULT_TRANSPORT"
	case "user":
		keyword, setting = "remote_user", "DEFAULT_REMOTE_USER"
	case "port":
		keyword, setting = "port", "DEFAULT_REMOTE_PORT"
	case "timeout":
		setting = "DEFAULT_TIMEOUT"
	case "private_key_file":
		setting = "DEFAULT_PRIVATE_KEY_FILE"
	case "shell_executable":
		setting = "DEFAULT_EXECUTABLE"
	case "pipelining":
		setting = "ssh.pipelining"
	default:
		return nil, false
	}
	for _, alias := range []string{"ansible_ssh_" + plain, "ansible_" + plain} {
		if v, ok := t.hostView().Defined(alias); ok {
			return v, true
		}
	}
	if plain == "host" {
		if t.keywords.delegate != nil {
			return value.String(t.current.delegateName), true
		}
		name := t.frame.name
		if host, _ := t.options.Inventory.Host(name); host.Implicit {
			return value.String("127.0.0.1"), true
		}
		return value.String(name), true
	}
	v := inherited(t.step.task.Scope, keyword)
	if v == value.None {
		v, _, _ = cfg.Value(setting)
	}
	return v, v != nil && v != value.None
}
