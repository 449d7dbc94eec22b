package check

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"playc/ir/diag"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
)

const commonMagic = "inventory_hostname inventory_hostname_short inventory_dir group_names groups hostvars playbook_dir role_path role_name"

// longWord is the length from which a word is seldom one letter from another, as uid is from gid.
const longWord = 5

// likeness is how surely one name was meant for another.
type likeness uint8

const (
	unlike  likeness = iota
	similar          // as after a variable was renamed
	near             // a slip of the hand away, but both may be meant
	plainly          // nothing else can have been meant
)

// twin is a name that an undefined one may have been meant for.
type twin struct {
	name string
	likeness
}

// twins finds and remembers them.
type twins struct {
	candidates []string // sorted
	of         map[string]twin
}

func (c *checker) learnTwins() {
	all := slices.Concat(slices.Collect(maps.Keys(c.defined)), c.corpus.Variables(), abstract.CommonFacts, strings.Fields(commonMagic))
	slices.Sort(all)
	c.twins = twins{slices.Compact(all), map[string]twin{}}

	// A name that is left to the inventory counts too, if it is read in more places than a slip for it.
	places := map[string]int{}
	for _, s := range c.order {
		if s.Kind == guess.Variable {
			places[s.Name]++
		}
	}
	names := slices.Sorted(maps.Keys(places))
	for _, name := range names {
		if meant := diag.Misspelt(name, names); differInLongWords(name, meant) && places[meant] > places[name] && !c.corpus.Provides(name) {
			c.twins.of[name] = twin{meant, plainly}
		}
	}
}

func (c *checker) twinOf(name string) twin {
	t, known := c.twins.of[name]
	if known {
		return t
	}
	if t = (twin{c.joined(name), plainly}); t.name == "" {
		if t = c.nearest(name); t.likeness == unlike || c.corpus.Provides(name) {
			t = twin{}
		}
	}
	c.twins.of[name] = t
	return t
}

// nearest judges by spelling. Behind a default, where most names are meant to be undefined, a similar one does not count.
func (c *checker) nearest(name string) twin {
	tested := c.tested[name]
	slip, other := diag.Misspelt(name, c.twins.candidates), diag.Nearest(name, c.twins.candidates)
	if other == "" {
		other = oneWordApart(name, c.twins.candidates)
	}
	setter := c.setBy[other]
	ofTask := len(other) > 3 && (c.itemBeside[name] == other || setter != nil && setter.Register() == other) // which no file of variables holds
	unread := func(name string) bool { return c.defined[name].Line > 0 && !c.corpus.Reads(name) }
	a, b := differingWords(name, other)
	switch {
	case other == "" || name == strings.ToUpper(name) && other != strings.ToUpper(other):
	case ofTask && (slip == other || strings.TrimRight(name, "s0123456789") == strings.TrimRight(other, "s0123456789")):
		return twin{other, plainly}
	case slip != "" && (differInLongWords(name, slip) || isSwap(name, slip) || unread(slip)):
		return twin{slip, plainly}
	case slip != "" && (!c.items[slip] || !tested):
		return twin{slip, near}
	case strings.ContainsFunc(a+b, unicode.IsDigit) || c.items[other]:
	case a != "" && strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", "")), (a == b+"s" || b == a+"s") && !c.corpus.Reads(other):
		return twin{other, near}
	case tested && a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && unread(other):
		return twin{other, near}
	case !tested && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a) || differInLongWords(name, other) && diag.Nearest(a, []string{b}) != "" || unread(other)):
		return twin{other, similar}
	}
	return twin{}
}

// joined returns the defined name that an undefined one makes with what follows it, as a.b or a-b does for a_b, or "".
func (c *checker) joined(name string) string {
	if i, _ := slices.BinarySearch(c.twins.candidates, name+"_"); c.tested[name] || i == len(c.twins.candidates) || !strings.HasPrefix(c.twins.candidates[i], name+"_") {
		return ""
	}
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-/", r) }
	for _, u := range c.corpus.Uses(name) {
		rest := strings.TrimSuffix(u.After, strings.TrimLeftFunc(u.After, inName))
		if whole := name + strings.NewReplacer(".", "_", "-", "_", "/", "_").Replace(rest); rest != "" && u.InBraces() && c.defined[whole].Line > 0 {
			return whole
		}
	}
	return ""
}

// oneWordApart returns a candidate that has one word more or less than a name of several words, or one word longer or shorter, or "".
func oneWordApart(name string, candidates []string) string {
	words := func(name string) int { return 1 + strings.Count(strings.Trim(name, "_"), "_") }
	if words(name) < 2 {
		return ""
	}
	first := name[:1+strings.IndexByte(name[1:], '_')]
	from, _ := slices.BinarySearch(candidates, first)
	for _, candidate := range candidates[from:] {
		if !strings.HasPrefix(candidate, first) {
			break
		}
		a, b := differingWords(name, candidate)
		appended := words(name) > 2 && slices.Contains([]string{"_enabled", "_enable", "_path", "_dir", "_name", "_list"}, strings.TrimPrefix(candidate, name))
		if appended || a != b && words(candidate) > 1 && strings.HasSuffix(candidate, name[len(name)-2:]) &&
			(strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && !strings.Contains(a+b, "_") {
			return candidate
		}
	}
	return ""
}

// differingWords returns what is left of two names without the words that they start and end with alike.
func differingWords(a, b string) (string, string) {
	first, second := strings.Split(a, "_"), strings.Split(b, "_")
	for len(first) > 0 && len(second) > 0 && first[0] == second[0] {
		first, second = first[1:], second[1:]
	}
	for len(first) > 0 && len(second) > 0 && first[len(first)-1] == second[len(second)-1] {
		first, second = first[:len(first)-1], second[:len(second)-1]
	}
	return strings.Join(first, "_"), strings.Join(second, "_")
}

func differInLongWords(a, b string) bool {
	a, b = differingWords(a, b)
	return min(len(a), len(b)) >= longWord
}

// isSwap is true of two names with the same letters.
func isSwap(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
