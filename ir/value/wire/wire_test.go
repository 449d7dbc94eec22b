package wire

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
)

func everyType() value.Value {
	huge := new(big.Int).Lsh(big.NewInt(-3), 90)
	moment := time.Date(2024, 2, 29, 12, 30, 1, 5000, time.UTC)
	dict := value.NewDict(0).Set("z", value.True).Set("a", value.False)
	dict.Put(value.NewTuple(value.Int(1), value.None), value.Bytes("\xff\x00"))
	return value.NewList(dict, value.Int(math.MinInt64), value.BigInt{Int: huge}, value.Float(-0.25),
		value.String("é {{ x }}"), value.Date{Time: moment.Truncate(24 * time.Hour)}, value.DateTime{Time: moment},
		value.DateTime{Time: moment.In(time.FixedZone("", 3600)), Aware: true}, value.NewList())
}

func TestRoundTrip(t *testing.T) {
	data, err := Encode(everyType())
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(data)
	if err != nil || value.Repr(got) != value.Repr(everyType()) {
		t.Fatalf("got %v, %v", got, err)
	}
	for cut := range data {
		if _, err := Decode(data[:cut]); err == nil {
			t.Errorf("the first %d bytes were accepted", cut)
		}
	}
}

func TestTrustTravelsOnlyWhenAsked(t *testing.T) {
	pos := diag.Pos{File: "site.yml", Line: 3, Col: 7}
	template := value.Authored("{{ x }}", pos)
	data, _ := Encode(template)
	if got, err := Decode(data); err != nil || value.IsLazy(got) {
		t.Errorf("a template stayed one: %v, %v", got, err)
	}
	for _, v := range []value.Value{template, value.Omit, &value.Vaulted{Ciphertext: "c", Pos: pos}} {
		e := Encoder{Authored: true}
		e.Value(value.NewList(v, v))
		data, _ := e.Finish()
		if _, err := Decode(data); err == nil {
			t.Errorf("%s was accepted as data", v.TypeName())
		}
		d := NewDecoder(data)
		d.Authored = true
		again := Encoder{Authored: true}
		again.Value(d.Value())
		if got, _ := again.Finish(); d.Finish() != nil || !bytes.Equal(got, data) {
			t.Errorf("%s changed on the way: %v", v.TypeName(), d.Finish())
		}
	}
	if _, err := Encode(value.Omit); err == nil {
		t.Error("omit was written as data")
	}
}

func TestHostileInput(t *testing.T) {
	for want, data := range map[string][]byte{
		"too soon":        {tagList, 0xff, 0xff, 0xff, 0xff, 0x0f},
		"too deeply":      bytes.Repeat([]byte{tagList, 1}, 10000),
		"more than":       append([]byte{tagList, 0x80, 0x80, 0x80, 0x02}, make([]byte, 4<<20)...),
		"cannot be a key": {tagDict, 1, tagList, 0, tagNone},
		"follow the end":  {tagNone, tagNone},
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := Encode(everyType())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(data)
		if err != nil {
			return
		}
		if value.IsLazy(v) {
			t.Fatal("data became a template")
		}
		again, _ := Encode(v)
		if w, err := Decode(again); err != nil || value.Repr(w) != value.Repr(v) {
			t.Fatalf("%s did not survive: %v", value.Repr(v), err)
		}
	})
}
