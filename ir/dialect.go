package ir

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

// Switch is one thing that ansible-core did until some release, and does no longer.
type Switch uint8

// The switches. Switches describes each.
const (
	CallbackWhitelist Switch = iota
	StatMD5
	OrderedSets
	BareInclude
	RetriesNeedUntil
	SilentRoleIncludes
	RescueStaysLocal
	VarsAsList
	GatheringSettings
	TextResults
	LiteralResults
	PythonText
	TextFilters
	TruthyConditions
	NestedTemplates
	WholeVariables
	SharedContainers
	UndefinedInTests
	OmitAsText
	FactBooleans
	LooseFilters
	ListedTerms
	TypeNames
	UndefinedShown
	LoopShown
	PlainContainers
	TemplateSettings
	PluralCollectionsPaths
	IgnoredINIFiles
	LooseHeaders
	LenientHostVars
	ErrorEndsLoop
	JudgedActions
	UntaggedFlushes
	FormerWords
	VaultIDOption
	YumOptions
)

// SwitchInfo describes a switch once, for the dialects, the hints and the docs.
type SwitchInfo struct {
	Name   string
	Until  int // the minor release of ansible-core 2 that ended it
	Native Nativeness
	Doc    string
}

// Nativeness is what the setting jinja2_native must be for a switch to be on.
type Nativeness uint8

// The kinds of nativeness.
const (
	EitherWay Nativeness = iota
	UnlessNative
	IfNative
)

// Switches is the one table that knows which release changed what.
var Switches = [...]SwitchInfo{
	CallbackWhitelist:      {"callback-whitelist", 15, EitherWay, "`callback_whitelist` and `ANSIBLE_CALLBACK_WHITELIST` are read."},
	StatMD5:                {"stat-md5", 16, EitherWay, "`stat` takes `get_md5`."},
	OrderedSets:            {"ordered-sets", 16, EitherWay, "`union`, `intersect` and the differences keep the order of their lists, also for numbers."},
	BareInclude:            {"bare-include", 16, EitherWay, "`include:` is `import_tasks`, or `include_tasks` if it has a loop or its file's name is a template."},
	RetriesNeedUntil:       {"retries-need-until", 16, EitherWay, "Without `until`, `retries` has no effect."},
	SilentRoleIncludes:     {"silent-role-includes", 17, EitherWay, "`include_role` prints no `included:` line, and does not count in the recap."},
	RescueStaysLocal:       {"rescue-stays-local", 17, EitherWay, "Under `any_errors_fatal`, a failure that is rescued does not fail the other hosts."},
	VarsAsList:             {"vars-as-list", 18, EitherWay, "`vars:` may be a list of dictionaries."},
	GatheringSettings:      {"gathering-settings", 18, EitherWay, "The settings `gather_subset`, `gather_timeout` and `fact_path` apply to each play that has no such keyword."},
	TextResults:            {"text-results", 19, UnlessNative, "A template gives text, in which None is empty. Text that spells a list, a dictionary, `True` or `False` is read back as one. Only `{{ name }}`, of a variable that is written as a number or None, keeps that type."},
	LiteralResults:         {"literal-results", 19, IfNative, "A lone expression keeps its type, and text that spells a Python literal is read back as one."},
	PythonText:             {"python-text", 19, EitherWay, "Within text a tuple prints as a tuple, and a `range` as a list."},
	TextFilters:            {"text-filters", 19, EitherWay, "What `string`, `to_json` and the other filters in `dont_type_filters` give is never read back."},
	TruthyConditions:       {"truthy-conditions", 19, EitherWay, "A conditional counts by its truth, and an empty one is true."},
	NestedTemplates:        {"nested-templates", 19, EitherWay, "A conditional or `debug`'s `var` may hold `{{ }}` anywhere. It is rendered, and then evaluated."},
	WholeVariables:         {"whole-variables", 19, EitherWay, "Reading a variable renders all of it. If a member is undefined, so is the variable."},
	SharedContainers:       {"shared-containers", 19, EitherWay, "A list or dictionary that a template writes is not copied when it is passed to a filter or a method, so later changes show in both places."},
	UndefinedInTests:       {"undefined-in-tests", 19, EitherWay, "`is none`, `is string`, `is false` and the other tests of type are false of what is undefined."},
	OmitAsText:             {"omit-as-text", 19, EitherWay, "`omit` is a string, which lasts through loops and lists. It removes only an argument, a keyword or a dictionary's entry in one."},
	FactBooleans:           {"fact-booleans", 19, UnlessNative, "`set_fact` stores `yes`, `no`, `true` and `false`, in any case, as booleans."},
	LooseFilters:           {"loose-filters", 19, EitherWay, "`bool` leaves None as it is and never warns. `default` takes any value for `boolean`, and replaces an inline `if` that gives nothing."},
	ListedTerms:            {"listed-terms", 19, EitherWay, "To the lookups `nested` and `together`, a string or a number is a list of one. `with_list` and `with_indexed_items` refuse a dictionary."},
	TypeNames:              {"type-names", 19, EitherWay, "`type_debug` says `AnsibleUnicode` of a string that the author wrote, and `AnsibleUndefined`."},
	UndefinedShown:         {"undefined-shown", 19, EitherWay, "`debug` says `VARIABLE IS NOT DEFINED!`, and a task's name that cannot be rendered is shown as written."},
	LoopShown:              {"loop-shown", 19, EitherWay, "In a loop, `debug` with `var` also prints `ansible_loop_var`, `ansible_index_var` and `ansible_loop`."},
	PlainContainers:        {"plain-containers", 19, EitherWay, "`groupby` honours `default`, `maketrans` takes a dictionary, and `from_json` reads keys such as `__ansible_unsafe` as any other."},
	TemplateSettings:       {"template-settings", 19, EitherWay, "`null_representation`, `error_on_undefined_vars` and `allow_unsafe_lookups` have an effect, so playc refuses any but their defaults."},
	PluralCollectionsPaths: {"plural-collections-paths", 19, EitherWay, "`collections_paths` and `ANSIBLE_COLLECTIONS_PATHS` are read."},
	IgnoredINIFiles:        {"ignored-ini-files", 19, EitherWay, "In an inventory's folder, files that end in `.ini` are passed over."},
	LooseHeaders:           {"loose-headers", 19, EitherWay, "A switch in a `#jinja2:` header counts by its truth, so `lstrip_blocks: \"True\"` is on, and so is `\"False\"`."},
	LenientHostVars:        {"lenient-hostvars", 19, EitherWay, "Read through `hostvars`, a template that needs something undefined gives its own text."},
	ErrorEndsLoop:          {"error-ends-loop", 19, EitherWay, "An item whose condition, keywords or arguments cannot be rendered ends the loop, and the task has no `results`."},
	JudgedActions:          {"judged-actions", 19, EitherWay, "`failed_when` and `until` also see what an action refuses, such as a missing source of `copy` or `template`."},
	UntaggedFlushes:        {"untagged-flushes", 20, EitherWay, "Handlers run under `--skip-tags always`."},
	FormerWords:            {"former-words", 19, EitherWay, "Errors start with `ERROR!`, a failed task prints only its result, and the messages that playbooks match on have their former words, such as `'dict object' has no attribute`."},
	VaultIDOption:          {"vaultid-option", 20, EitherWay, "The filters `vault` and `unvault` take `vaultid`."},
	YumOptions:             {"yum-options", 20, EitherWay, "`yum_repository` takes `keepcache`, and `dnf` takes `install_repoquery`."},
}

// Hint is for an error that the switch would have prevented.
func (s Switch) Hint() string {
	return fmt.Sprintf("ansible-core 2.%d and older accept this. If the project was written for one of them, name it, as in --ansible-core 2.%[1]d", Switches[s].Until-1)
}

// The minor releases of ansible-core 2 that have a dialect.
const (
	oldestMinor = 14
	newestMinor = 20
)

// revisions are what a dialect calls itself if it was named without one.
var revisions = [newestMinor + 1]int{14: 18, 15: 13, 16: 3, 17: 6, 20: 3}

// Dialect is a release of ansible-core, as the switches that are on in it. The zero Dialect is the newest.
type Dialect struct {
	minor, revision int
	on              uint64
}

var releasePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^2\.(\d\d)(?:\.(\d{1,3}))?$`) })

// ParseDialect reads a release, such as 2.16 or 2.16.14. The revision only shows in its version.
func ParseDialect(release string) (Dialect, error) {
	var d Dialect
	parts := releasePattern().FindStringSubmatch(release)
	if parts != nil {
		d.minor, _ = strconv.Atoi(parts[1])
	}
	if d.minor < oldestMinor || d.minor > newestMinor {
		return Dialect{}, fmt.Errorf("'%s' is not a release of ansible-core from 2.%d to 2.%d", release, oldestMinor, newestMinor)
	}
	if d.revision = revisions[d.minor]; parts[2] != "" {
		d.revision, _ = strconv.Atoi(parts[2])
	}
	return d.without(IfNative), nil
}

// Native returns the dialect as it is under jinja2_native.
func (d Dialect) Native() Dialect { return d.without(UnlessNative) }

// without turns on all the switches of the release but those of one nativeness.
func (d Dialect) without(excluded Nativeness) Dialect {
	minor, _ := d.Numbers()
	d.on = 0
	for s, info := range Switches {
		if minor < info.Until && info.Native != excluded {
			d.on |= 1 << s
		}
	}
	return d
}

// Has reports whether a switch is on.
func (d Dialect) Has(s Switch) bool { return d.on&(1<<s) != 0 }

// IsBefore reports whether a switch is on that a later dialect has ended.
func (d Dialect) IsBefore(later Dialect) bool {
	return d.without(IfNative).on&^later.without(IfNative).on != 0
}

// IsOlder reports whether any switch is on.
func (d Dialect) IsOlder() bool { return d.on != 0 }

// Rereads reports whether a template's result is read back from its text, in either way.
func (d Dialect) Rereads() bool { return d.Has(TextResults) || d.Has(LiteralResults) }

// Numbers are the parts of the version after the 2. They are for showing: ask Has what a release does.
func (d Dialect) Numbers() (minor, revision int) {
	if d.minor == 0 {
		return newestMinor, revisions[newestMinor]
	}
	return d.minor, d.revision
}

// Release is what ParseDialect reads, or "" if no switch is on.
func (d Dialect) Release() string {
	if !d.IsOlder() {
		return ""
	}
	return d.String()
}

// String is the whole version, such as 2.16.3.
func (d Dialect) String() string {
	minor, revision := d.Numbers()
	return fmt.Sprintf("2.%d.%d", minor, revision)
}
