package ir

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// Keyword is one of the language's keywords that has a type, or that is read after lowering.
type Keyword uint8

// The keywords.
const (
	AllowDuplicates Keyword = iota
	AnyErrorsFatal
	Async
	Become
	BecomeExe
	BecomeFlags
	BecomeMethod
	BecomeUser
	ChangedWhen
	CheckMode
	Collections
	Connection
	Debugger
	Delay
	DelegateFacts
	DelegateTo
	Diff
	Environment
	Extended
	ExtendedAllItems
	FactPath
	FailedWhen
	ForceHandlers
	GatherFacts
	GatherTimeout
	Hosts
	IgnoreErrors
	IgnoreUnreachable
	ImportPlaybook
	IndexVar
	Label
	LoopVar
	LoopWith
	MaxFailPercentage
	ModuleDefaults
	NoLog
	Notify
	Order
	Pause
	Poll
	Port
	Register
	RemoteUser
	Retries
	RoleName
	RunOnce
	Serial
	Strategy
	Throttle
	Timeout
	Title
	VarsFiles
	VarsPrompt
)

// keywordRow is a keyword's name, and the type of its rendered value. One with no type keeps what it is given.
type keywordRow struct {
	name string
	kind Kinds
}

var keywords = [...]keywordRow{
	AllowDuplicates: {"allow_duplicates", KindBool}, AnyErrorsFatal: {"any_errors_fatal", KindBool}, Async: {"async", KindInt},
	Become: {"become", KindBool}, BecomeExe: {"become_exe", KindStr}, BecomeFlags: {"become_flags", KindStr},
	BecomeMethod: {"become_method", KindStr}, BecomeUser: {"become_user", KindStr}, ChangedWhen: {"changed_when", 0},
	CheckMode: {"check_mode", KindBool}, Collections: {"collections", 0}, Connection: {"connection", KindStr},
	Debugger: {"debugger", KindStr}, Delay: {"delay", KindFloat}, DelegateFacts: {"delegate_facts", KindBool},
	DelegateTo: {"delegate_to", KindStr}, Diff: {"diff", KindBool}, Environment: {"environment", 0},
	Extended: {"extended", KindBool}, ExtendedAllItems: {"extended_allitems", KindBool}, FactPath: {"fact_path", KindStr},
	FailedWhen: {"failed_when", 0}, ForceHandlers: {"force_handlers", KindBool}, GatherFacts: {"gather_facts", KindBool},
	GatherTimeout: {"gather_timeout", KindInt}, Hosts: {"hosts", 0}, IgnoreErrors: {"ignore_errors", KindBool},
	IgnoreUnreachable: {"ignore_unreachable", KindBool}, ImportPlaybook: {"import_playbook", KindStr}, IndexVar: {"index_var", KindStr},
	Label: {"label", 0}, LoopVar: {"loop_var", KindStr}, LoopWith: {"loop_with", 0},
	MaxFailPercentage: {"max_fail_percentage", KindFloat}, ModuleDefaults: {"module_defaults", 0}, NoLog: {"no_log", KindBool},
	Notify: {"notify", 0}, Order: {"order", KindStr}, Pause: {"pause", KindFloat},
	Poll: {"poll", KindInt}, Port: {"port", KindInt}, Register: {"register", KindStr},
	RemoteUser: {"remote_user", KindStr}, Retries: {"retries", KindInt}, RoleName: {"role", KindStr},
	RunOnce: {"run_once", KindBool}, Serial: {"serial", 0}, Strategy: {"strategy", KindStr},
	Throttle: {"throttle", KindInt}, Timeout: {"timeout", KindInt}, Title: {"name", KindStr},
	VarsFiles: {"vars_files", 0}, VarsPrompt: {"vars_prompt", 0},
}

func (k Keyword) String() string { return keywords[k].name }

// KeywordKind is the type to which the value of the keyword with that name is converted, or 0 if it is taken as it is.
func KeywordKind(name string) Kinds {
	if i := slices.IndexFunc(keywords[:], func(row keywordRow) bool { return row.name == name }); i >= 0 {
		return keywords[i].kind
	}
	return 0
}

// KeywordError says that a keyword's value cannot be used.
type KeywordError struct {
	Keyword Keyword
	Err     error
}

func (e *KeywordError) Error() string {
	return fmt.Sprintf("Error processing keyword '%s': %v", e.Keyword, e.Err)
}

func (e *KeywordError) Unwrap() error { return e.Err }

// Convert gives a rendered value the keyword's type. None and omit stay as they are.
func (k Keyword) Convert(v value.Value) (value.Value, error) {
	if v == value.None || v == value.Omit {
		return v, nil
	}
	kind := keywords[k].kind
	switch kind {
	case KindBool:
		if b, ok := value.ParseBool(v); ok {
			return value.Bool(b), nil
		}
	case KindInt:
		if f, ok := number(v); ok && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return value.Int(f), nil
		}
	case KindFloat:
		if s, ok := v.(value.Str); ok && k == MaxFailPercentage {
			v = value.String(strings.ReplaceAll(s.Text, "%", ""))
		}
		if f, ok := number(v); ok {
			return value.Float(f), nil
		}
	case KindStr:
		if _, ok := v.(value.Str); !ok {
			return value.String(value.Text(v)), nil
		}
		return v, nil
	default:
		return v, nil
	}
	return nil, &KeywordError{k, diag.Formerly(fmt.Errorf("The value %s could not be converted to '%s'.", value.Repr(v), Type{Kinds: kind}),
		"the field '%s' has an invalid value: %s is not a valid %s", k, value.Repr(v), strings.Replace(Type{Kinds: kind}.String(), "bool", "boolean", 1))}
}

func number(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case value.Int, value.Float, value.Bool:
		return value.AsFloat(v)
	case value.Str:
		f, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
		return f, err == nil
	}
	return 0, false
}

// Render evaluates the templates in a value.
type Render func(value.Value) (value.Value, error)

// Setting is a keyword that is read outside the instructions: before a task starts, or when it fails early.
type Setting struct {
	Keyword Keyword
	Written value.Value // None if it is not set
}

// IsSet reports whether the author gave it a value.
func (s Setting) IsSet() bool { return s.Written != value.None }

// IsTemplate reports whether it has to be rendered.
func (s Setting) IsTemplate() bool { return value.IsLazy(s.Written) }

// Rendered returns its value, which is None if it is omitted.
func (s Setting) Rendered(render Render) (value.Value, error) {
	if !s.IsTemplate() {
		return s.Written, nil
	}
	v, err := render(s.Written)
	if err != nil {
		return nil, s.failure(&KeywordError{s.Keyword, err})
	} else if v == value.Omit {
		return value.None, nil
	}
	return v, nil
}

// Typed converts what Rendered gave.
func (s Setting) Typed(v value.Value) (value.Value, error) {
	v, err := s.Keyword.Convert(v)
	if err != nil {
		return nil, s.failure(err)
	}
	return v, nil
}

// Value renders and converts it.
func (s Setting) Value(render Render) (value.Value, error) {
	v, err := s.Rendered(render)
	if err != nil {
		return nil, err
	}
	return s.Typed(v)
}

func (s Setting) failure(err error) error {
	return diag.Parsef(value.PosOf(s.Written, diag.Pos{}), "%w", err)
}
