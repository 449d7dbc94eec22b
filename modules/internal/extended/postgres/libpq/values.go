package libpq

import (
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/internal/extended/database"
)

// decode gives a value the type that it has in a result of psycopg2's. What that does not know stays text.
func decode(oid uint32, raw []byte) value.Value {
	if raw == nil {
		return value.None
	}
	text := string(raw)
	switch oid {
	case pgtype.BoolOID:
		return value.Bool(text == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n)
		}
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		f, _ := strconv.ParseFloat(text, 64) // too large is infinite, as in Python
		return value.Float(f)
	case pgtype.JSONOID, pgtype.JSONBOID:
		if v, err := pyjson.Decode(text); err == nil {
			return v
		}
	case pgtype.ByteaOID:
		if data, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
			each := value.NewList() // the reference takes a memoryview apart
			for i := range data {
				each.Append(value.String(string(data[i : i+1])))
			}
			return each
		}
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		text = moment(oid, text)
	case pgtype.TimeOID, pgtype.TimetzOID:
		const day = "2000-01-01"
		text = database.ISOTime(day + " " + strings.Replace(text, "24:00:00", "00:00:00", 1))[len(day)+1:]
	case pgtype.IntervalOID:
		text = interval(text)
	}
	if element := elementOf(oid); element != 0 {
		if start := strings.IndexByte(text, '{'); start >= 0 { // after the bounds, if any
			list, _ := array(element, text[start:])
			return list
		}
	}
	return value.String(text)
}

func moment(oid uint32, text string) string {
	switch text {
	case "infinity":
		text = "9999-12-31 23:59:59.999999"
	case "-infinity":
		text = "0001-01-01 00:00:00"
	default:
		return database.ISOTime(text)
	}
	switch oid {
	case pgtype.DateOID:
		return text[:len(time.DateOnly)]
	case pgtype.TimestamptzOID:
		text += "+00"
	}
	return database.ISOTime(text)
}

// interval counts a year as 365 days and a month as 30.
func interval(text string) string {
	var days int64
	var clock time.Duration
	for words := strings.Fields(text); len(words) > 0; words = words[2:] {
		if len(words) == 1 {
			var ok bool
			if clock, ok = database.Clock(words[0]); !ok {
				return text
			}
			break
		}
		n, err := strconv.ParseInt(words[0], 10, 64)
		length := map[string]int64{"year": 365, "mon": 30, "day": 1}[strings.TrimSuffix(words[1], "s")]
		if err != nil || length == 0 {
			return text
		}
		days += n * length
	}
	return database.Span(days, clock)
}

func elementOf(oid uint32) uint32 {
	switch oid {
	case pgtype.BoolArrayOID:
		return pgtype.BoolOID
	case pgtype.Int2ArrayOID, pgtype.Int4ArrayOID, pgtype.Int8ArrayOID, pgtype.OIDArrayOID:
		return pgtype.Int8OID
	case pgtype.Float4ArrayOID, pgtype.Float8ArrayOID, pgtype.NumericArrayOID:
		return pgtype.Float8OID
	case pgtype.TextArrayOID, pgtype.VarcharArrayOID, pgtype.BPCharArrayOID, pgtype.NameArrayOID, pgtype.QCharArrayOID,
		pgtype.InetArrayOID, pgtype.CIDRArrayOID, pgtype.MacaddrArrayOID:
		return pgtype.TextOID
	case pgtype.JSONArrayOID, pgtype.JSONBArrayOID:
		return pgtype.JSONOID
	case pgtype.ByteaArrayOID:
		return pgtype.ByteaOID
	case pgtype.DateArrayOID:
		return pgtype.DateOID
	case pgtype.TimestampArrayOID:
		return pgtype.TimestampOID
	case pgtype.TimestamptzArrayOID:
		return pgtype.TimestamptzOID
	case pgtype.TimeArrayOID, pgtype.TimetzArrayOID:
		return pgtype.TimeOID
	case pgtype.IntervalArrayOID:
		return pgtype.IntervalOID
	}
	return 0
}

// array reads the {...} that text starts with.
func array(element uint32, text string) (list *value.List, rest string) {
	list, text = value.NewList(), text[1:]
	for text != "" && text[0] != '}' {
		var item value.Value
		switch text[0] {
		case ',':
			text = text[1:]
			continue
		case '{':
			item, text = array(element, text)
		case '"':
			plain, i := []byte{}, 1
			for ; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' && i+1 < len(text) {
					i++
				}
				plain = append(plain, text[i])
			}
			item, text = decode(element, plain), text[min(i+1, len(text)):]
		default:
			end := strings.IndexAny(text, ",}")
			if end < 0 {
				end = len(text)
			}
			if item = value.None; text[:end] != "NULL" {
				item = decode(element, []byte(text[:end]))
			}
			text = text[end:]
		}
		list.Append(item)
	}
	return list, strings.TrimPrefix(text, "}")
}
