package inventory_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playc/runtime/inventory"
)

var foldSeeds = flag.Uint64("folds", 300, "how many generated inventories are folded")

func inventoryOf(t *testing.T, hosts, groups []string) *inventory.Inventory {
	inv, _ := load(t, write(t, filepath.Join(t.TempDir(), "hosts"), "[all]\nspare\n"))
	for i, name := range hosts {
		var in []string
		if len(groups) > 0 {
			in = []string{groups[i%len(groups)]}
		}
		if _, err := inv.AddHost(name, in, nil); err != nil {
			t.Fatal(err)
		}
	}
	return inv
}

func limited(t *testing.T, inv *inventory.Inventory, limit string) []string {
	t.Helper()
	if err := inv.SetLimit(limit); err != nil {
		t.Fatal(err)
	}
	hosts, err := inv.Match("all")
	if err != nil {
		t.Fatalf("%s: %v", limit, err)
	}
	return slices.Sorted(slices.Values(hosts))
}

func TestFoldedForms(t *testing.T) {
	for _, c := range [][3]string{
		{"web09 web07 db02 web08", "", "db02,web[07:09]"},
		{"web09 web07 web08", "web", "=web[07:09]"},
		{"w1.lan w2.lan w3.lan", "", "=w[1:3].lan"},
		{"n8 n9 n10 n11 n099 n100 n101", "", "n[8:11],n[099:101]"},
		{"w1.dc1 w2.dc1 w3.dc1 w1.dc2 w2.dc2 w3.dc2", "", "w[1:3].dc[1:2]"},
		{"10.0.0.2 10.0.0.4 10.0.0.6 10.0.0.8 10.0.1.1", "", "=10.0.0.[2:8:2],10.0.1.1"},
	} {
		hosts := strings.Fields(c[0])
		if got := inventoryOf(t, hosts, strings.Fields(c[1])).Fold(hosts); got != c[2] {
			t.Errorf("%s folds to %s, want %s", c[0], got, c[2])
		}
	}
}

func TestRangesLeaveSubscriptsAndPlaysAlone(t *testing.T) {
	hosts := strings.Fields("web1 web2 web3 db1 db2 db3")
	inv := inventoryOf(t, hosts, []string{"web"})
	for limit, want := range map[string]string{
		"web[1:2]": "web2 web3", "db[1:2]": "db1 db2", "web,!db[1:2]": "db3 web1 web2 web3",
		"db*,&db[2:9]": "db2 db3", "db[1:3:1]": "db1 db3", "=web[1:2]": "web1 web2", "=db[1:3],!=db[2:3]": "db1",
	} {
		if got := strings.Join(limited(t, inv, limit), " "); got != want {
			t.Errorf("%s selects %s, want %s", limit, got, want)
		}
	}
	if got, _ := inv.MatchUnlimited("db[1:2]"); len(got) > 0 {
		t.Errorf("a play's pattern selects %v", got)
	}
}

func TestAFoldedSetSelectsExactlyItself(t *testing.T) {
	shapes := []string{
		"web%d", "web%02d", "web%03d", "web0%d", "web%d.example.com", "web-%d-a", "r1n%d", "r2n%d", "r%dn1", "%d", "%02d", "10.0.0.%d", "10.0.%d.1", "fe80::%d", "db%d", "db%02d",
		"caf\u00e9%d", "a b%d", "x,%d", "!%d", "@%d", "~%d", "=%d", "=web%d", "w*%d", "web[1:%d]", "h:%dx", "9999999999999999999%d", "-%d", "_%d_",
	}
	for seed := range *foldSeeds {
		dice, all := rand.New(rand.NewPCG(seed, 0)), map[string]bool{}
		for range 1 + dice.IntN(5) {
			shape, first := shapes[dice.IntN(len(shapes))], []int{0, 1, 7, 95}[dice.IntN(4)]
			for n := range 1 + dice.IntN(14) {
				all[fmt.Sprintf(shape, first+n)] = true
			}
		}
		inv := inventoryOf(t, slices.Sorted(maps.Keys(all)), []string{"web", "db", "r1n", "web0"}[:dice.IntN(5)])
		share, step := dice.Float64()+0.3, 1+dice.IntN(4)/3
		var chosen []string
		for i, name := range slices.Sorted(slices.Values(inv.Hosts())) {
			if i == 0 || i%step == 0 && dice.Float64() < share {
				chosen = append(chosen, name)
			}
		}
		folded := inv.Fold(chosen)
		if got := limited(t, inv, folded); !slices.Equal(got, chosen) {
			want, _ := json.Marshal(chosen)
			t.Fatalf("seed %d: %s selects %q, want %s", seed, folded, got, want)
		}
	}
}

// A play's pattern is read as the reference reads any.
func TestATermThatSelectsHostsAsAPatternKeepsThemAsALimit(t *testing.T) {
	hosts := strings.Fields("web1 web2 web3 web5 web10 web11 w1.lan w2.lan w3.lan w12.lan db01 db02 db03 na nb nc =n1 =n2 n1 n2 n3")
	inv := inventoryOf(t, hosts, []string{"web", "db0", "n2"})
	for _, stem := range strings.Fields("web web1 w db db0 n =n =web") {
		for _, bounds := range strings.Fields("0:2 1:3 1:12 01:03 1:5:1 1:11:2 01:03:1 a:c a:c:1") {
			for _, end := range []string{"", ".lan"} {
				term := stem + "[" + bounds + "]" + end
				want, err := inv.MatchUnlimited(term)
				if err != nil || len(want) == 0 {
					continue
				}
				if got := limited(t, inv, term); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
					t.Errorf("%s selects %v, want %v", term, got, want)
				}
			}
		}
	}
}
