package pam

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"playc/ir/value"
	"playc/modules/module"
)

// line is a rule or, if it has no kind, text that is kept as it is.
type line struct {
	kind, control, module string
	arguments             []string
	text                  string
}

func (l line) is(kind, control, module string) bool {
	return l.kind == kind && l.control == control && l.module == module
}

func (l line) String() string {
	if l.kind == "" {
		return l.text
	}
	return fmt.Sprintf("%-11s%s", l.kind, strings.Join(append([]string{l.control, l.module}, l.arguments...), " "))
}

func isRemark(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#'
}

// nearest returns the first line that PAM reads.
func nearest(lines iter.Seq2[int, line]) line {
	for _, l := range lines {
		if l.kind != "" || !isRemark(l.text) {
			return l
		}
	}
	return line{}
}

// In both, brackets reach to the last one that closes, as they do for the reference.
var (
	rulePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(-?(?:account|auth|password|session))\s+(\[.*\]|\S+)\s+(\S+)(.*)`)
	})
	argumentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[.*\]|\S+`) })
)

func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' && r != '\n' })
}

func parse(h *module.Handle, text string) (lines []line) {
	if !utf8.ValidString(text) {
		h.Refuse("a file that is not UTF-8")
	}
	for i, written := range value.SplitLines(text, false) {
		if isRemark(written) || strings.HasPrefix(strings.TrimSpace(written), "@include") {
			lines = append(lines, line{text: written})
			continue
		}
		fields := rulePattern().FindStringSubmatch(written)
		if fields == nil || !isPlain(written) {
			h.Refuse(fmt.Sprintf("line %d of the file, which is not a rule of the usual form", i+1))
		}
		lines = append(lines, line{kind: fields[1], control: tidyControl(fields[2]), module: fields[3], arguments: splitArguments(h, fields[4])})
	}
	return lines
}

func splitArguments(h *module.Handle, texts ...string) (words []string) {
	for _, text := range texts {
		if !isPlain(text) {
			h.Refuse("module_arguments that are not ASCII")
		}
		words = append(words, argumentPattern().FindAllString(text, -1)...)
	}
	return words
}

func isBracketed(word string) bool { return strings.HasPrefix(word, "[") }

func tidyControl(control string) string {
	if !isBracketed(control) {
		return control
	}
	return "[" + strings.NewReplacer(" = ", "=", "[", "", "]", "").Replace(control) + "]"
}

// The words of pam.conf(5).
const (
	controls = "required requisite sufficient optional include substack definitive"
	actions  = "ignore bad die ok done reset"
	outcomes = `success open_err symbol_err service_err system_err buf_err perm_denied auth_err cred_insufficient authinfo_unavail
		user_unknown maxtries new_authtok_reqd acct_expired session_err cred_unavail cred_expired cred_err no_module_data conv_err
		authtok_err authtok_recover_err authtok_lock_busy authtok_disable_aging try_again ignore abort authtok_expired module_unknown
		bad_item conv_again incomplete default`
)

func isAmong(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// check fails the task for a line that the reference does not take.
func (l line) check(h *module.Handle) {
	switch {
	case l.kind == "":
		if rest := strings.TrimSpace(l.text); rest != "" && !strings.HasPrefix(l.text, rest) {
			h.Fail("Rule is not valid " + l.text)
		}
	case isBracketed(l.control):
		for pair := range strings.SplitSeq(l.control[1:len(l.control)-1], " ") {
			l.checkPair(h, pair)
		}
	case !isAmong(controls, l.control):
		h.Failf("Rule control, %s, is not valid in rule %s", l.control, l)
	}
}

func (l line) checkPair(h *module.Handle, pair string) {
	const digits = "0123456789"
	switch outcome, action, _ := strings.Cut(pair, "="); {
	case strings.Count(pair, "=") != 1:
		h.Refuse("the control " + l.control)
	case !isAmong(outcomes, outcome):
		h.Failf("Rule control value, %s, is not valid in rule %s", outcome, l)
	case isAmong(actions, action), action != "" && strings.Trim(action, digits) == "":
	case strings.ContainsAny(action, digits):
		h.Refuse("the control " + l.control)
	default:
		h.Failf("Rule control action, %s, is not valid in rule %s", action, l)
	}
}

// format returns the file, with the time of this change as its second line.
func format(lines []line, now time.Time) string {
	const mark = "# Updated by Ansible"
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.String()
	}
	if len(texts) < 2 {
		texts = slices.Insert(texts, 0, "")
	} else if strings.HasPrefix(texts[1], mark) {
		texts = slices.Delete(texts, 1, 2)
	}
	return strings.Join(slices.Insert(texts, 1, mark+now.Format(" - 2006-01-02T15:04:05.000000")), "\n") + "\n"
}
