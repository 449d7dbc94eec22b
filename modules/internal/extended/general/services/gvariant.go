package services

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// variant is a value in GVariant's text form. A dictionary is an array of entries.
type variant struct {
	kind       byte // its opening bracket, ' for a string, or w for a word or number
	text       string
	annotation string
	members    []variant
}

var errUnsure = errors.New("comparing bytestrings, maybe types, or variants whose types are spelt differently")

// sameVariant reports whether wanted, read as a value of the type that stored has, equals it. What cannot be read does not.
func sameVariant(stored, wanted string) (bool, error) {
	if stored == "" || stored == wanted {
		return stored != "", nil
	}
	readers := [...]variantReader{{rest: stored}, {rest: wanted}}
	have, want := readers[0].whole(), readers[1].whole()
	switch {
	case readers[0].unsure || readers[1].unsure || readers[0].broken:
		return false, errUnsure
	case readers[1].broken || !have.equals(want):
		return false, nil
	case !have.typedLike(want, false):
		return false, errUnsure
	}
	return true, nil
}

func (v variant) isDouble() bool {
	return v.kind == 'w' && !strings.Contains(v.text, "x") && strings.ContainsAny(v.text, "0123456789") && strings.ContainsAny(v.text, ".e")
}

func (v variant) equals(other variant) bool {
	if v.kind != other.kind || v.kind != 'w' || v.text == other.text {
		return v.kind == other.kind && v.text == other.text && slices.EqualFunc(v.members, other.members, variant.equals)
	}
	if v.isDouble() {
		a, errA := strconv.ParseFloat(v.text, 64)
		b, errB := strconv.ParseFloat(other.text, 64)
		return errA == nil && errB == nil && math.Float64bits(a) == math.Float64bits(b)
	}
	a, okA := new(big.Int).SetString(v.text, 0)
	b, okB := new(big.Int).SetString(other.text, 0)
	return okA && okB && a.Cmp(b) == 0
}

// typedLike reports whether two equal values say the same of the types within <>, where the stored type decides nothing.
func (v variant) typedLike(other variant, boxed bool) bool {
	return (!boxed || v.annotation == other.annotation && v.isDouble() == other.isDouble()) &&
		slices.EqualFunc(v.members, other.members, func(a, b variant) bool { return a.typedLike(b, boxed || v.kind == '<') })
}

type variantReader struct {
	rest           string
	broken, unsure bool
}

const variantSpaces = " \t\n\r\f\v"

func (r *variantReader) whole() variant {
	v := r.value(0)
	r.expect(strings.Trim(r.rest, variantSpaces) == "")
	return v
}

func (r *variantReader) expect(ok bool) { r.broken = r.broken || !ok }

func (r *variantReader) take(token string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimLeft(r.rest, variantSpaces), token)
	return found
}

func (r *variantReader) until(ends string) (word string) {
	end := strings.IndexAny(r.rest+" ", ends+variantSpaces)
	word, r.rest = r.rest[:end], r.rest[end:]
	return word
}

func (r *variantReader) value(depth int) (v variant) {
	const deepest = 128 // as in GLib
	switch r.expect(depth < deepest); {
	case r.broken:
	case r.take("["):
		v.kind = '['
		for !r.broken && !r.take("]") {
			r.expect(v.members == nil || r.take(","))
			v.members = append(v.members, r.value(depth+1))
		}
	case r.take("("):
		v.kind = '('
		for !r.broken && (len(v.members) != 1 || r.takeComma()) && !r.take(")") {
			r.expect(len(v.members) < 2 || r.take(","))
			v.members = append(v.members, r.value(depth+1))
		}
	case r.take("{"):
		return r.dictionary(depth + 1)
	case r.take("<"):
		v = variant{kind: '<', members: []variant{r.value(depth + 1)}}
		r.expect(r.take(">"))
	case r.take("'"):
		return r.quoted('\'')
	case r.take(`"`):
		return r.quoted('"')
	case r.take("@"):
		return r.annotated(r.until(",:>]"), depth)
	default:
		word := r.until(`,:>])}([{<'"`)
		if slices.Contains(strings.Fields("boolean byte int16 uint16 int32 uint32 int64 uint64 handle double string objectpath signature"), word) {
			return r.annotated(word, depth)
		}
		r.unsure = r.unsure || word == "just" || word == "b" && strings.IndexAny(r.rest, `'"`) == 0
		r.expect(word != "" && !strings.Contains(word, "_"))
		return variant{kind: 'w', text: word}
	}
	return v
}

// takeComma takes the comma that must follow a tuple's first member, even if there is no other.
func (r *variantReader) takeComma() bool {
	r.expect(r.take(","))
	return !r.broken
}

func (r *variantReader) annotated(annotation string, depth int) variant {
	v := r.value(depth + 1)
	v.annotation += annotation
	return v
}

func (r *variantReader) dictionary(depth int) variant {
	v := variant{kind: '['}
	for !r.broken && !r.take("}") {
		r.expect(v.members == nil || r.take(","))
		key := r.value(depth)
		alone := v.members == nil && r.take(",") // {key, value} is one entry
		r.expect(alone || r.take(":"))
		entry := variant{kind: '{', members: []variant{key, r.value(depth)}}
		if alone {
			r.expect(r.take("}"))
			return entry
		}
		v.members = append(v.members, entry)
	}
	return v
}

func (r *variantReader) quoted(quote byte) variant {
	var text strings.Builder
	for r.rest != "" && r.rest[0] != quote {
		switch escape := r.rest[:min(2, len(r.rest))]; {
		case len(escape) < 2 || escape[0] != '\\':
			text.WriteByte(r.rest[0])
			r.rest = r.rest[1:]
		case strings.Contains("abfnrtvuU", escape[1:]):
			c, _, rest, err := strconv.UnquoteChar(r.rest, 0)
			r.expect(err == nil)
			text.WriteRune(c)
			r.rest = rest
		default:
			text.WriteString(strings.TrimSuffix(escape[1:], "\n"))
			r.rest = r.rest[2:]
		}
	}
	r.expect(r.take(string(quote)))
	return variant{kind: '\'', text: text.String()}
}
