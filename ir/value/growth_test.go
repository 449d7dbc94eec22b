package value

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Versions branch from any earlier one, and are changed as their owner may. None must see what was done to another.
func TestVersionsThatShareRoomStayApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int) int { return max(0, n-1-random.IntN(2)*random.IntN(2)*random.IntN(8)) }
	lists, dicts := []*List{NewList()}, []*Dict{NewDict(0)}
	items, entries := [][]Value{nil}, [][]Entry{nil}
	for step := range 1500 {
		i, v := pick(len(lists)), Int(step)
		sum, _ := Add(lists[i], NewList(v))
		list, want := sum.(*List), append(slices.Clone(items[i]), v)
		dict, key := dicts[i].Extensible(), String(fmt.Sprint("k", step))
		dict.Put(key, v)
		wanted := append(slices.Clone(entries[i]), Entry{key, v})
		switch random.IntN(12) {
		case 2:
			list = list.Copy()
			list.SetAt(0, False)
			want[0] = False
		case 0:
			list.SetAt(0, None)
			dict.Put(wanted[0].Key, None)
			want[0], wanted[0].Value = None, None
		case 1:
			list.Append(True)
			dict.Remove(wanted[0].Key)
			want, wanted = append(want, True), wanted[1:]
		}
		lists, items, dicts, entries = append(lists, list), append(items, want), append(dicts, dict), append(entries, wanted)
	}
	for i, dict := range dicts {
		if !slices.Equal(lists[i].Items(), items[i]) || !slices.Equal(dict.Entries(), entries[i]) {
			t.Fatalf("version %d has changed", i)
		}
		for step := max(0, i-20); step < i+20; step++ {
			key := fmt.Sprint("k", step)
			if has := slices.ContainsFunc(entries[i], func(e Entry) bool { return Text(e.Key) == key }); dict.Has(key) != has {
				t.Fatalf("version %d has %s: %v", i, key, !has)
			}
		}
	}
}

func TestDistinctSeesOnlyItsOwnVersion(t *testing.T) {
	add := func(l *List, text string) *List { sum, _ := Add(l, NewList(String(text))); return sum.(*List) }
	base := NewList()
	for i := range 100 {
		base = add(base, fmt.Sprint("k", i))
	}
	longer, branch := add(base, "new"), add(base, "other")
	repeated := add(longer, "NEW")
	for _, c := range []struct {
		list  *List
		holds string
	}{{longer, "new"}, {branch, "other"}, {base, "k7"}} {
		has, distinct := c.list.Distinct(strings.ToLower)
		if _, wrongly := repeated.Distinct(strings.ToLower); !distinct || wrongly {
			t.Fatalf("with %s: distinct is %v, and with a repeat %v", c.holds, distinct, wrongly)
		}
		for _, text := range []string{"new", "other", "K7", c.holds} {
			if has(String(text)) != (text == c.holds) {
				t.Errorf("the list with %s is wrong about %s", c.holds, text)
			}
		}
	}
}

func TestEqualValuesHaveOneDigest(t *testing.T) {
	seed := maphash.MakeSeed()
	a := NewDict(2).Set("x", NewList(Int(1), Float(math.Copysign(0, -1)))).Set("y", None)
	b := NewDict(2).Set("y", None).Set("x", NewList(True, Int(0)))
	first, _ := Digest(seed, a)
	second, ok := Digest(seed, b)
	other, _ := Digest(seed, b.Copy().Set("y", Int(2)))
	if !Equal(a, b) || !ok || first != second || first == other {
		t.Errorf("digests %d, %d and %d", first, second, other)
	}
}
