package slips

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/finding"
)

// Meaning is what a name stands for where a text is read.
type Meaning uint8

// The meanings.
const (
	Nothing  Meaning = iota
	Variable         // that a file or a task sets
	Items            // a variable that holds a list
	Result           // that a task registers, or the item of a loop
	Given            // a fact, or a dict that Ansible gives, such as groups
	Member           // a key that a dict has, asked for as name.key
)

// Value looks through the texts in an argument, a keyword or a variable.
func (r Reporter) Value(key string, v value.Value, meaning func(name string) Meaning) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			if d, ok := item.(*value.Dict); ok && d.Has("key") && d.Has("value") { // a setting, named as its variable is
				item = d.At("value")
			}
			r.Value(key, item, meaning)
		}
	case *value.Dict:
		for key, member := range v.All() {
			r.Value(key, member, meaning)
		}
	case value.Str:
		if v.Origin != nil && !v.Origin.Secret && !takesNames(key) {
			r.strayQuote(v)
			if strings.Contains(v.Text, " when ") && key != "name" && !strings.Contains(key, "msg") && losesCondition(v.Text, meaning) {
				r.tell(finding.MisplacedKeyword, v.Pos(), "write 'when:'", "without its colon, 'when' and what follows is part of this value")
			}
			r.missingBraces(key, v, meaning)
		}
	}
}

// losesCondition is true of a text that ends in `when` and a test or a variable.
func losesCondition(text string, meaning func(string) Meaning) bool {
	last := strings.TrimSuffix(strings.TrimPrefix(text[strings.LastIndex(text, " when ")+len(" when "):], "not "), " | bool")
	root, _, _ := strings.Cut(last, ".")
	return lostCondition().MatchString(text) ||
		!strings.HasPrefix(text, "#") && strings.ContainsAny(last, "_.") && !strings.Contains(last, " ") && !strings.HasSuffix(last, ".") && meaning(root) != Nothing
}

// strayQuote looks for a scalar without quotes that ends in one.
func (r Reporter) strayQuote(s value.Str) {
	if len(s.Text) < 2 || s.Origin.Layout != value.Verbatim {
		return
	}
	quote, before := s.Text[len(s.Text)-1:], s.Text[len(s.Text)-2]
	if (quote == `"` || quote == "'" && (before == '}' || !strings.Contains(s.Text, " "))) && before != '\\' && before != '=' && strings.Count(s.Text, quote)%2 == 1 && !strings.Contains(s.Text, `\`+quote) &&
		strings.Count(outsideBraces(s.Text), quote) == 1 && !inches().MatchString(s.Text) {
		r.tell(finding.StrayQuote, s.Pos(), "take it away, or quote the whole value", "the value ends in a quote that nothing opens, and that becomes part of it")
	}
}

var (
	braces       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{[{%].*?[%}]\}`) })
	inches       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^| )[\d.]+"$`) })
	goesOn       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\{[^{}]*\}\} \+ \[.*\]$`) })
	singleBraces = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^$%@#{\\])\{ ?([a-z]\w*_\w+) ?\}(?:$|[^}])`) })
	// lostCondition is a line that has lost its colon, and so goes on with the value above it.
	lostCondition = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\S when (?:not )?[\w.]+ (?:is (?:not )?(?:defined|changed|failed)|[=!]= \S+)$`)
	})
	// expression is a name, its fields, and what makes the rest an expression.
	expression = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\{ *|not )?([A-Za-z_]\w*)((?:\.\w+|\[['"\w]+\])*)( *\| *(?:bool|int|default|d|length|join|list|lower|string|first|last)\b.*| (?:and|or|==|!=) .*| *\}\}?)?$`)
	})
)

func outsideBraces(text string) string { return braces().ReplaceAllString(text, "") }

// takesNames is true of the arguments and keys in which the name of a variable, or an expression, is at home.
func takesNames(key string) bool {
	return slices.Contains([]string{"var", "that", "when", "until", "changed_when", "failed_when", "register", "tags", "notify", "listen", "role", "tasks_from"}, key) ||
		strings.HasSuffix(key, "var") || strings.HasSuffix(key, "vars") || strings.Contains(key, "variable") || strings.Contains(key, "condition")
}

// missingBraces looks for a text that is an expression, with nothing to make it one.
func (r Reporter) missingBraces(key string, s value.Str, meaning func(string) Meaning) {
	if s.IsTemplate() && strings.Contains(s.Text, "}} + ") && goesOn().MatchString(s.Text) {
		r.tell(finding.MissingBraces, s.Pos(), "put all of it within one pair of braces", "what follows the braces is text, and is not added to the list")
	}
	if strings.Contains(s.Text, "{") && !s.IsTemplate() && !strings.Contains(s.Text, "\n") && !strings.Contains(s.Text, "format") {
		for _, match := range singleBraces().FindAllStringSubmatch(s.Text, -1) {
			if meaning(match[1]) != Nothing {
				r.tell(finding.MissingBraces, s.Pos(), "write {{ "+match[1]+" }}", "single braces are text, though '%s' is a variable", match[1])
			}
		}
	}
	if !s.IsTemplate() && strings.HasSuffix(s.Text, ")") && (strings.HasPrefix(s.Text, "lookup('") || strings.HasPrefix(s.Text, `lookup("`)) && !strings.Contains(key, "expr") {
		r.tell(finding.MissingBraces, s.Pos(), "put it within {{ }}", "this is taken as text, and looks nothing up")
	}
	if s.IsTemplate() || len(s.Text) > 200 || !strings.ContainsAny(s.Text, "_.|[}") && s.Text != "item" && key != "loop" {
		return
	}
	first := strings.TrimLeft(strings.TrimPrefix(s.Text, "not "), "{ ")
	if end := strings.IndexAny(first, ".[| }"); end >= 0 {
		first = first[:end]
	}
	if meaning(first) == Nothing {
		return // as for nearly every text, which is spared the pattern
	}
	match := expression().FindStringSubmatch(s.Text)
	if match == nil {
		return
	}
	name, fields, rest := match[1], match[2], match[3]
	missing := false
	switch is := meaning(name); {
	case is == Nothing:
	case strings.Contains(rest, "|") || strings.Contains(rest, "}"):
		missing = true
	case slices.Contains(strings.Fields(".j2 .yml .yaml .json .xml .html .txt .sh .py .cfg .conf"), path.Ext(fields)): // a file's name
	case is == Result && name == "item":
		missing = rest == "" || fields != ""
	case is == Given && fields != "":
		missing = rest == "" && key != "" && !strings.Contains(key, "msg") && (strings.Contains(name, "_") || fields[0] == '[' || strings.HasPrefix(key, "with_") || key == "loop")
	case is == Variable && fields != "":
		missing = rest == "" && takesValues(key) && meaning(name+fields) == Member
	case is == Result:
		field, _, _ := strings.Cut(strings.TrimLeft(fields, `.['"`), ".")
		missing = strings.HasPrefix(fields, ".json.") || slices.ContainsFunc([]string{"stdout", "stderr", "rc", "stat", "results", "changed", "content", "path", "files"}, func(known string) bool {
			return strings.HasPrefix(field, known) && !strings.HasPrefix(field, "status")
		})
	case is == Items && fields == "" && rest == "":
		missing = key == "loop" || strings.Contains(name, "_") && (takesValues(key) || key == "name" || key == "pkg")
	case strings.Contains(name, "_") && fields == "":
		missing = rest != "" && !strings.Contains(key, "msg") && key != "name" || takesValues(key)
	}
	if missing {
		r.tell(finding.MissingBraces, s.Pos(), `write "{{ `+strings.Trim(s.Text, "{} ")+` }}"`, "this is taken as text, though '%s' is a variable", name)
	}
}

// takesValues is true of the keys in which a lone word that names a variable is hardly ever meant as a word.
func takesValues(key string) bool {
	return strings.HasPrefix(key, "with_") || slices.Contains([]string{
		"loop", "delegate_to", "become", "become_user", "ignore_errors", "no_log", "check_mode", "run_once", "environment",
		"key", "content", "dest", "path", "url", "owner", "password", "port", "version", "state", "enabled", "mode",
	}, key)
}

// Keys looks for a task's keyword among the names of variables. isRead is true of one that is meant as a variable.
func (r Reporter) Keys(variables *value.Dict, isRead func(name string) bool) {
	for _, e := range variables.Entries() {
		key, _ := e.Key.(value.Str)
		word, rest, _ := strings.Cut(strings.Replace(key.Text, "=", " ", 1), " ")
		switch {
		case key.Origin == nil || key.IsTemplate():
		case rest != "" && (word == "when" || word == "tags" || word == "become"):
			r.tell(finding.MisplacedKeyword, key.Pos(), "write '"+word+":'", "without its colon, '%s' and what follows is the name of a variable", word)
		case slices.Contains([]string{"when", "register", "loop", "with_items", "run_once", "delegate_to", "changed_when", "failed_when", "ignore_errors", "become", "become_user", "no_log"}, key.Text) && !isRead(key.Text):
			r.tell(finding.MisplacedKeyword, key.Pos(), "check its indentation", "'%s' is a variable or an argument here, and no keyword", key.Text)
		}
	}
}

// RoleKeys looks for a misspelt keyword among the parameters of a role, which takes any other word as a variable.
func (r Reporter) RoleKeys(parameters *value.Dict, isRead func(name string) bool) {
	for _, e := range parameters.Entries() {
		key, _ := e.Key.(value.Str)
		if meant := diag.Nearest(key.Text, []string{"when", "tags", "vars", "become", "become_user", "delegate_to"}); meant != "" && key.Origin != nil && !isRead(key.Text) {
			r.tell(finding.MisplacedKeyword, key.Pos(), "did you mean '"+meant+"'?", "'%s' is a variable that nothing reads, and no keyword", key.Text)
		}
	}
}
