// Package finding names what the pre-flight and the checker report.
//
// A name is stable: CI silences and raises findings by it, and baselines store it.
package finding

import (
	"cmp"
	"slices"

	"playc/ir/diag"
)

// Finding is a diagnostic whose Name is in All, or is a policy rule's.
type Finding struct {
	diag.Diagnostic
	Subject string   // what it is about, such as a variable's name; it tells findings apart when lines move
	Task    diag.Pos // the task at which it shows, which may lie in another file
	Hosts   []string // for which it was seen to hold, if it may not for all
	// Concealed says that it concerns a task with no_log, whose lines are not to be quoted.
	Concealed bool
	// Plain is the Subject that it would have had otherwise. It is never shown, but a baseline may list it.
	Plain string
}

// Sort orders findings by position, name and text.
func Sort(findings []*Finding) {
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(a.Pos.Compare(b.Pos), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Text, b.Text))
	})
}

// Merge sorts findings, and keeps the gravest of those that several checks of the same files have made.
func Merge(findings []*Finding) []*Finding {
	type key struct {
		pos           diag.Pos
		name, subject string
	}
	gravest := map[key]*Finding{}
	keyOf := func(f *Finding) key {
		if f.Pos.Line == 0 {
			return key{f.Pos, f.Name, f.Text}
		}
		return key{f.Pos, f.Name, f.Subject + f.Plain}
	}
	for _, f := range findings {
		if kept := gravest[keyOf(f)]; kept == nil || kept.Severity != diag.Error && f.Severity == diag.Error {
			gravest[keyOf(f)] = f
		}
	}
	findings = slices.DeleteFunc(findings, func(f *Finding) bool { return gravest[keyOf(f)] != f })
	Sort(findings)
	return findings
}

// The names.
const (
	Syntax               = "syntax"
	Unsupported          = "unsupported"
	UnknownModule        = "unknown-module"
	MissingRole          = "missing-role"
	MissingHandler       = "missing-handler"
	TemplateSyntax       = "template-syntax"
	UndefinedVariable    = "undefined-variable"
	UndefinedForHosts    = "undefined-for-hosts"
	UsedBeforeSet        = "used-before-set"
	UnknownField         = "unknown-field"
	SkippedField         = "skipped-field"
	UnknownArgument      = "unknown-argument"
	MissingArgument      = "missing-argument"
	ConflictingArguments = "conflicting-arguments"
	InvalidArgument      = "invalid-argument"
	RoleArgument         = "role-argument"
	UnknownFilter        = "unknown-filter"
	UnknownTest          = "unknown-test"
	UnknownLookup        = "unknown-lookup"
	NonBooleanCondition  = "non-boolean-condition"
	DecimalMode          = "decimal-mode"
	MissingFile          = "missing-file"
	MissingInclude       = "missing-include"
	UnfollowedInclude    = "unfollowed-include"
	UnusedHandler        = "unused-handler"
	UnreachableTask      = "unreachable-task"
	OverriddenVariable   = "overridden-variable"
	SecretInOutput       = "secret-in-output"
	UpgradeFails         = "upgrade-fails"
	UpgradeDiffers       = "upgrade-differs"
	UndecryptableVault   = "undecryptable-vault"
	FailingExpression    = "failing-expression"
	WrongType            = "wrong-type"
	MisspeltVariable     = "misspelt-variable"
	ConstantCondition    = "constant-condition"
	MisboundFilter       = "misbound-filter"
	MissingBraces        = "missing-braces"
	StrayQuote           = "stray-quote"
	MisplacedKeyword     = "misplaced-keyword"
	DuplicateKey         = "duplicate-key"
	UnreadItem           = "unread-item"
	CopiedTemplate       = "copied-template"
	SkippedInCheckMode   = "skipped-in-check-mode"
	RunOncePerBatch      = "run-once-per-batch"
	LeftOutOfBalancer    = "left-out-of-balancer"
)

// Kind describes the findings of one name.
type Kind struct{ Name, Summary string }

// All lists every kind, in the order of the manual.
var All = [...]Kind{
	{Syntax, "A file does not load."},
	{Unsupported, "The playbook asks for something that this build cannot run."},
	{UnknownModule, "No module or action has this name."},
	{MissingRole, "A role cannot be found."},
	{MissingHandler, "No handler answers a notify."},
	{TemplateSyntax, "A template or a conditional does not parse."},
	{UndefinedVariable, "Nothing defines a variable."},
	{UndefinedForHosts, "A variable is defined for some hosts and not for others."},
	{UsedBeforeSet, "A variable is read before the task that sets it."},
	{UnknownField, "A registered result or a dict cannot have this field."},
	{SkippedField, "A field is read from the result of a task that was skipped."},
	{UnknownArgument, "A module has no such parameter."},
	{MissingArgument, "A module lacks an argument that it needs."},
	{ConflictingArguments, "A module is given arguments that rule each other out."},
	{InvalidArgument, "An argument has the wrong type, or is not among the choices."},
	{RoleArgument, "A role's variables do not meet its argument spec."},
	{UnknownFilter, "No filter has this name."},
	{UnknownTest, "No test has this name."},
	{UnknownLookup, "No lookup has this name."},
	{NonBooleanCondition, "A conditional does not give a boolean."},
	{DecimalMode, "A file mode is a decimal number that was meant as octal."},
	{MissingFile, "A template, a file to copy or a file of variables cannot be found."},
	{MissingInclude, "A file of tasks cannot be found."},
	{UnfollowedInclude, "What an include brings in is only known at run time, and was not checked."},
	{UnusedHandler, "Nothing notifies a handler."},
	{UnreachableTask, "A task can never run."},
	{OverriddenVariable, "A variable is set where a higher level always overrides it."},
	{SecretInOutput, "A value from a vault reaches the output of a task without no_log."},
	{UndecryptableVault, "A vault is damaged, or none of the given passwords opens it."},
	{FailingExpression, "An expression must fail, for its constants or its types."},
	{WrongType, "A value is used as one of another type, which runs and makes no sense."},
	{MisspeltVariable, "A default hides a name that nothing defines, and that is close to a defined one."},
	{ConstantCondition, "A part of a condition is always true, or never."},
	{MisboundFilter, "A filter takes the operand before it, where the whole was meant."},
	{MissingBraces, "An expression is taken as text, since it has no braces."},
	{StrayQuote, "A value ends in a quote that nothing opens."},
	{MisplacedKeyword, "A keyword is taken as a variable, by its indentation or for lack of a colon."},
	{DuplicateKey, "A mapping has a key twice, and the first is lost."},
	{UnreadItem, "Nothing reads a loop's item."},
	{CopiedTemplate, "A template is copied without being rendered."},
	{SkippedInCheckMode, "What a task reports with --check depends on a command that is skipped there."},
	{RunOncePerBatch, "Under serial, a run_once task runs once in each batch."},
	{LeftOutOfBalancer, "A failure would leave a host out of its balancer."},
	{UpgradeFails, "With --upgrade-to: the later release fails here."},
	{UpgradeDiffers, "With --upgrade-to: the later release gives another value here, and no error."},
}

// Names lists the names in All.
func Names() []string {
	names := make([]string, len(All))
	for i, kind := range All {
		names[i] = kind.Name
	}
	return names
}
