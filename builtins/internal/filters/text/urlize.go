package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/builtins/internal/define"
	"playc/ir/value"
)

type linkPatterns struct{ word, punctuated, web, email, scheme *regexp.Regexp }

var links = sync.OnceValue(func() linkPatterns {
	const (
		letter  = `\pL\pN_`
		label   = `[` + letter + `%-]`
		named   = `(?:https?://|www\.)(?:` + label + `+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`
		known   = `(?:` + label + `{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)`
		numeric = `https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[(?:[\da-f]{0,4}:){2}(?:[\da-f]{0,4}:?){1,6}\])`
	)
	return linkPatterns{
		word:       regexp.MustCompile(`[^\s\pZ\v]+`),
		punctuated: regexp.MustCompile(`^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$`),
		web:        regexp.MustCompile(`(?i)^(?:` + named + `|` + known + `|` + numeric + `)(?::\d{1,5})?(?:[/?#].*)?$`),
		email:      regexp.MustCompile(`^.+@[` + letter + `][` + letter + `.-]*\.[` + letter + `]+$`),
		scheme:     regexp.MustCompile(`^[\w.+-]{2,}:/{0,2}$`),
	}
})

type linker struct {
	attributes string
	limit      int // on the length of a link's label; negative for none
	schemes    []string
}

func urlize(text, limit value.Value, noFollow bool, target, rel, schemes value.Value) (string, error) {
	var l linker
	var limitErr, schemesErr error
	l.limit, limitErr = define.IntOr(limit, -1)
	if schemes != value.None {
		l.schemes, schemesErr = linkSchemes(schemes)
	}
	if err := cmp.Or(limitErr, schemesErr); err != nil {
		return "", err
	}
	relations := []string{"noopener"}
	if value.Truth(rel) {
		relations = append(relations, strings.Fields(escape(rel).Text)...)
	}
	if noFollow {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	if l.attributes = ` rel="` + strings.Join(slices.Compact(relations), " ") + `"`; value.Truth(target) {
		l.attributes += ` target="` + escape(target).Text + `"`
	}
	return links().word.ReplaceAllStringFunc(escape(text).Text, func(word string) string {
		parts := links().punctuated.FindStringSubmatch(word)
		address, after := balance(parts[2], parts[3])
		return parts[1] + l.link(address) + after
	}), nil
}

func linkSchemes(v value.Value) ([]string, error) {
	items, err := define.Items(v)
	for _, scheme := range items {
		if !links().scheme.MatchString(value.Text(scheme)) {
			return nil, fmt.Errorf("%s is not a valid URI scheme prefix", value.Repr(scheme))
		}
	}
	schemes, notText := define.Strings(items)
	return schemes, cmp.Or(err, notText)
}

// balance gives an address back the closing brackets that belong to it.
func balance(address, after string) (string, string) {
	for _, pair := range [...][2]string{{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}} {
		if opened := strings.Count(address, pair[0]); opened > strings.Count(address, pair[1]) {
			pieces := strings.SplitAfterN(after, pair[1], opened+1)
			last := len(pieces) - 1
			address, after = address+strings.Join(pieces[:last], ""), pieces[last]
		}
	}
	return address, after
}

func (l linker) link(word string) string {
	anchor := func(href, attributes, label string) string {
		return `<a href="` + href + `"` + attributes + ">" + label + "</a>"
	}
	mailbox, explicit := strings.CutPrefix(word, "mailto:")
	switch {
	case links().web.MatchString(word):
		label := word
		if runes := []rune(word); l.limit >= 0 && len(runes) > l.limit {
			label = string(runes[:l.limit]) + "..."
		}
		if !strings.HasPrefix(word, "https://") && !strings.HasPrefix(word, "http://") {
			word = "https://" + word
		}
		return anchor(word, l.attributes, label)
	case links().email.MatchString(mailbox) && (explicit || word[0] != '@' && !strings.HasPrefix(word, "www.") && !strings.Contains(word, ":")):
		return anchor("mailto:"+mailbox, "", mailbox)
	case slices.ContainsFunc(l.schemes, func(scheme string) bool { return word != scheme && strings.HasPrefix(word, scheme) }):
		return anchor(word, l.attributes, word)
	}
	return word
}
