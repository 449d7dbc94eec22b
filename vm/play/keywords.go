package play

import (
	"errors"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

func (t *state) setKeyword(keyword ir.Keyword, v value.Value) (err error) {
	a, k := &t.current, &t.keywords
	if v = t.site.Keyword(keyword, v); !isUnknown(v) {
		v, err = keyword.Convert(v)
	}
	if keyword == ir.DelegateTo && v == value.Omit {
		a.DelegateName = ""
	} else if keyword == ir.DelegateTo && v == value.None {
		v = value.String("")
	}
	if err != nil || v == value.Omit || v == value.None {
		return err
	}
	number, _ := value.AsInt(v)
	switch keyword {
	case ir.Connection, ir.Port, ir.RemoteUser, ir.Become, ir.BecomeUser, ir.BecomeMethod, ir.BecomeFlags, ir.BecomeExe:
		if k.Connection == nil {
			k.Connection = value.NewDict(2)
		}
		k.Connection.Set(keyword.String(), v)
	case ir.Environment:
		return t.addEnvironment(v)
	case ir.DelegateTo:
		return t.delegateTo(v)
	case ir.DelegateFacts:
		a.delegateFacts = truth(v)
	case ir.NoLog:
		k.noLog, k.NoLog = v, truth(v) != Never
	case ir.IgnoreErrors:
		k.ignoreErrors = v
	case ir.IgnoreUnreachable:
		k.ignoreUnreachable = v
	case ir.CheckMode:
		k.Check = holds(v)
	case ir.Diff:
		k.Diff = holds(v)
	case ir.Timeout:
		k.Timeout = int(number)
	case ir.Async:
		k.Async = int(number)
	case ir.Poll:
		k.Poll = int(number)
	case ir.Retries:
		k.Tries = 1 + max(0, int(number))
	case ir.Delay:
		k.delay, _ = value.AsFloat(v)
	default:
		return fmt.Errorf("playc cannot honour the keyword '%s'", keyword)
	}
	return nil
}

func (t *state) addEnvironment(layer value.Value) (err error) {
	if _, written := layer.(*value.Dict); !written {
		if layer, err = t.render(layer); err != nil {
			return &ir.KeywordError{Keyword: ir.Environment, Err: err}
		} else if layer == value.Omit || isUnknown(layer) {
			return nil
		}
	}
	entries, ok := layer.(*value.Dict)
	if !ok {
		t.site.Warn(diag.Warnf(t.task.Pos, "could not parse environment value, skipping: it is a %s, not a mapping", layer.TypeName()))
		return nil
	}
	if t.keywords.Environment == nil {
		t.keywords.Environment = value.NewDict(entries.Len())
	}
	for name, raw := range entries.All() {
		v, err := t.render(raw)
		switch missing, _ := errors.AsType[*value.UndefinedError](err); {
		case missing != nil && (missing.Name == "ansible_env" || missing.Name == "env" && missing.Within != nil && strings.Contains(value.Text(raw), "ansible_facts")):
			// A play's environment also applies to the task that gathers ansible_env.
		case err != nil:
			return &ir.KeywordError{Keyword: ir.Environment, Err: err}
		case v != value.Omit:
			t.keywords.Environment.Set(name, v)
		}
	}
	return nil
}

// delegateTo has another host act. It need not be in the inventory.
func (t *state) delegateTo(name value.Value) (err error) {
	a := &t.current
	switch {
	case isUnknown(name):
		a.delegated = Maybe
	case value.Text(name) != "":
		if a.Delegate, err = t.site.Delegate(value.Text(name)); err == nil {
			a.DelegateName, a.delegated = a.Delegate, Certain
		}
	case t.task.Setting(ir.DelegateTo).IsTemplate():
		err = fmt.Errorf(`Empty hostname produced from delegate_to: "%s"`, a.DelegateName)
	}
	return err
}
