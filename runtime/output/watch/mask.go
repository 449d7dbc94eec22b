package watch

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
	"playc/parse/yaml"
)

// shortestSecret keeps values such as 1 or "on" from blotting out everything.
const shortestSecret = 4

// masker hides what came out of vaults. A template's result does not know where its parts
// came from, so the texts themselves are looked for.
type masker struct {
	opened  func() [][]byte
	read    int      // how many of the opened vaults are in secrets
	secrets []string // longest first
}

func (m *masker) text(text string) string {
	// Mask has a word of its own for a text that is nothing but a secret.
	return strings.TrimSuffix(value.Text(m.value(value.String(text+"\n"))), "\n")
}

func (m *masker) value(v value.Value) value.Value {
	if m.opened == nil {
		return v
	}
	if opened := m.opened(); len(opened) > m.read {
		for _, plaintext := range opened[m.read:] {
			m.addLines(string(plaintext))
			if vars, err := yaml.Load("vault", plaintext, yaml.Options{Secret: true}); err == nil {
				m.addValues(vars)
			}
		}
		m.read = len(opened)
		slices.SortFunc(m.secrets, func(a, b string) int { return len(b) - len(a) })
	}
	if len(m.secrets) == 0 {
		return v
	}
	return module.Mask(v, m.secrets)
}

// addLines takes each line as a secret of its own, since diffs and live output come in lines.
func (m *masker) addLines(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecret {
			m.secrets = append(m.secrets, line)
		}
	}
}

func (m *masker) addValues(v value.Value) {
	switch v := v.(type) {
	case *value.Dict:
		for _, member := range v.All() {
			m.addValues(member)
		}
	case *value.List:
		for _, item := range v.Items() {
			m.addValues(item)
		}
	case value.Bool, value.NoneType:
	default:
		m.addLines(value.Text(v))
	}
}
