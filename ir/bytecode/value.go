package bytecode

import (
	"math"
	"math/big"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
)

// Values are spelt here and not by package wire, which must drop the origins that make a string the author's.
type tag uint8

const (
	tagNone tag = iota + 1
	tagOmit
	tagBool
	tagInt
	tagBigInt
	tagFloat
	tagStr
	tagBytes
	tagDate
	tagDateTime
	tagList
	tagDict
	tagVaulted
	tagUnknown
)

func tagOf(v value.Value) tag {
	switch v.(type) {
	case value.NoneType:
		return tagNone
	case value.OmitType:
		return tagOmit
	case value.Bool:
		return tagBool
	case value.Int:
		return tagInt
	case value.BigInt:
		return tagBigInt
	case value.Float:
		return tagFloat
	case value.Str:
		return tagStr
	case value.Bytes:
		return tagBytes
	case value.Date:
		return tagDate
	case value.DateTime:
		return tagDateTime
	case *value.List:
		return tagList
	case *value.Dict:
		return tagDict
	case *value.Vaulted:
		return tagVaulted
	}
	return tagUnknown
}

// as spells the value at p as a T.
func as[T value.Value](s *stream, p *value.Value, body func(*T)) {
	v, _ := (*p).(T)
	if body(&v); s.reading {
		*p = v
	}
}

func (s *stream) value(p *value.Value) {
	t := tagOf(*p)
	number(s, &t)
	switch t {
	case tagNone:
		as(s, p, func(*value.NoneType) {})
	case tagOmit:
		as(s, p, func(*value.OmitType) {})
	case tagBool:
		as(s, p, func(v *value.Bool) { s.flags((*bool)(v)) })
	case tagInt:
		as(s, p, func(v *value.Int) { number(s, v) })
	case tagBigInt:
		as(s, p, s.bigInt)
	case tagFloat:
		as(s, p, s.float)
	case tagStr:
		as(s, p, s.str)
	case tagBytes:
		as(s, p, func(v *value.Bytes) { s.text((*string)(v)) })
	case tagDate:
		as(s, p, func(v *value.Date) { s.moment(&v.Time) })
	case tagDateTime:
		as(s, p, func(v *value.DateTime) { s.moment(&v.Time); s.flags(&v.Aware) })
	case tagList:
		as(s, p, func(v **value.List) { shared(s, v, s.items); need(s, *v) })
	case tagDict:
		as(s, p, func(v **value.Dict) { s.dict(v); need(s, *v) })
	case tagVaulted:
		as(s, p, func(v **value.Vaulted) {
			shared(s, v, func(v *value.Vaulted) { s.text(&v.Ciphertext); s.pos(&v.Pos) })
			need(s, *v)
		})
	default:
		s.fail("a value of type %T and tag %d is not data", *p, t)
	}
}

// need fails for a pointer that the rest of playc takes to be there.
func need[T any](s *stream, p *T) {
	if p == nil {
		s.fail("a %T is missing", p)
	}
}

func (s *stream) bigInt(v *value.BigInt) {
	digits := v.Text(16)
	if s.text(&digits); s.reading {
		var ok bool
		if v.Int, ok = new(big.Int).SetString(digits, 16); !ok {
			v.Int = new(big.Int)
			s.fail("an integer is malformed")
		}
	}
}

func (s *stream) float(v *value.Float) {
	bits := int64(math.Float64bits(float64(*v)))
	number(s, &bits)
	*v = value.Float(math.Float64frombits(uint64(bits)))
}

func (s *stream) str(v *value.Str) {
	s.text(&v.Text)
	s.flags(&v.Markup)
	shared(s, &v.Origin, func(o *value.Origin) {
		s.pos(&o.Pos)
		s.flags(&o.Templated, &o.Secret)
		number(s, &o.Layout)
	})
}

func (s *stream) moment(t *time.Time) {
	seconds, nanoseconds := t.Unix(), int32(t.Nanosecond())
	_, offset := t.Zone()
	number(s, &seconds)
	number(s, &nanoseconds)
	number(s, &offset)
	if *t = time.Unix(seconds, int64(nanoseconds)).UTC(); offset != 0 {
		*t = t.In(time.FixedZone("", offset))
	}
}

func (s *stream) items(l *value.List) {
	tuple, items := l.IsTuple(), l.Items()
	s.flags(&tuple)
	slice(s, &items, s.value)
	switch {
	case !s.reading || s.err != nil:
	case tuple:
		*l = *value.NewTuple(items...)
	default:
		*l = *value.NewList(items...)
	}
}

func (s *stream) dict(dicts ...**value.Dict) {
	for _, p := range dicts {
		shared(s, p, func(d *value.Dict) {
			entries := d.Entries()
			slice(s, &entries, func(e *value.Entry) {
				s.value(&e.Key)
				s.value(&e.Value)
				if s.reading && s.err == nil {
					d.Put(e.Key, e.Value)
				}
			})
		})
	}
}

func (s *stream) pos(p *diag.Pos) {
	s.text(&p.File)
	number(s, &p.Line)
	number(s, &p.Col)
}
