package symbolic

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"

	"playc/ir/value"
)

// Key identifies a value, within one process. Its seed is random, so no input can be made to collide with another.
type Key uint64

var seed = sync.OnceValue(maphash.MakeSeed)

// With is the Key of k followed by next.
func (k Key) With(next Key) Key { return Key(maphash.Comparable(seed(), [2]Key{k, next})) }

// Value stands for the Key among a Symbol's Args.
func (k Key) Value() value.Value { return value.Int(k) } //nolint:gosec // only the bits count

// Keys works out the keys of one revision's values.
type Keys struct {
	// Revision tells this revision from the other.
	Revision string
	// Root is the project's folder, and Copies are those that stand in for it.
	Root   string
	Copies []string
}

// Local returns text as it would be if the revision lay in the project's own folder.
func (k *Keys) Local(text string) string {
	for _, from := range k.Copies {
		if !strings.Contains(text, from) {
			continue
		} else if strings.Contains(k.Root, from) { // as site-old is the start of site-older
			text = strings.NewReplacer(k.Root, k.Root, from, k.Root).Replace(text)
		} else {
			text = strings.ReplaceAll(text, from, k.Root)
		}
	}
	return text
}

// Text is the Key of a text.
func (k *Keys) Text(text string) Key { return Key(maphash.String(seed(), k.Local(text))) }

// Of is the Key of v, which may be nil.
func (k *Keys) Of(v value.Value) Key {
	switch v := v.(type) {
	case nil:
		return 0
	case value.Str:
		return k.Text(v.Text)
	case value.Int:
		return Key(1).With(Key(v)) //nolint:gosec // only the bits count
	case *value.List:
		return k.all(k.Text(v.TypeName()), v.Items())
	case *value.Dict:
		key := Key(2)
		for _, e := range v.Entries() {
			key = key.With(k.Of(e.Key)).With(k.Of(e.Value))
		}
		return key
	case *Symbol:
		if v.key == 0 {
			v.key = k.ofSymbol(v)
		}
		return v.key
	case *value.Vaulted:
		return Key(3).With(k.Text(v.Ciphertext))
	case *value.Undefined:
		if v.Broken {
			return Key(4).With(k.Text(v.Err.Error()))
		}
		return 5
	case Owned:
		return Key(6).With(k.Text(v.Owner()))
	case value.Mapping:
		return k.Text(v.TypeName())
	case fmt.Stringer, value.NoneType, value.Bool, value.Float, value.Bytes, value.OmitType:
		if name := v.TypeName(); name != "Macro" && name != "TemplateModule" && !strings.HasSuffix(name, "method") { // whose text does not say what they do
			return k.Text(name).With(k.Text(value.Repr(v)))
		}
	}
	return k.Text(v.TypeName()).With(k.own()).With(k.Text(fmt.Sprintf("%p", v)))
}

// own is a Key that the other revision does not have. Text would take the revision's folder for the project's.
func (k *Keys) own() Key { return Key(maphash.String(seed(), k.Revision)) }

// Owned is a mapping of which each host has one, such as a member of hostvars.
type Owned interface {
	value.Mapping
	Owner() string
}

func (k *Keys) all(key Key, values []value.Value) Key {
	for _, v := range values {
		key = key.With(k.Of(v))
	}
	return key
}

func (k *Keys) ofSymbol(s *Symbol) Key {
	key := Key(100 + uint64(s.Kind))
	switch s.Kind {
	case Result, Sealed: // the variable that holds it may be renamed
	case Opaque:
		key = key.With(k.own())
	default:
		key = key.With(k.Text(s.Name))
	}
	return k.all(key, s.Args)
}
