package vars

import (
	"fmt"
	"testing"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/files"
	"playc/runtime/inventory"
)

func one(v string) *value.Dict { return value.NewDict(1).Set("x", value.String(v)) }

func newStore(t testing.TB, extra *value.Dict) *Store {
	hosts, err := inventory.Load(t.Context(), []string{"h,"}, inventory.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return NewStore(Options{Inventory: hosts, Files: files.New(nil, nil, nil), Extra: extra, InjectFacts: true, Warn: func(*diag.Diagnostic) {}})
}

func open(t testing.TB, s *Store, place Place) *View {
	v := &View{}
	if err := s.Open(v, place); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestDefinitionsStartWithWhatLookupFinds(t *testing.T) {
	s := newStore(t, nil)
	var roles []*ir.Role
	for i := range 4 {
		roles = append(roles, &ir.Role{Name: fmt.Sprint(i), Public: true, Defaults: one(fmt.Sprint("default", i))})
	}
	play := &ir.Play{Scope: &ir.Scope{}, Name: value.None, Roles: roles}
	v := open(t, s, Place{Play: s.Play(play), Host: s.Host("h"), Scope: &ir.Scope{Parent: play.Scope}})
	for n, set := range []func(){func() {}, func() { s.Host("h").AddFacts(one("fact")) }, func() { s.Host("h").Include(one("included")) }, func() { s.Host("h").Set(one("set")) }} {
		set()
		found, _ := v.Lookup("x")
		if all := v.Definitions("x"); len(all) != len(roles)+n || all[0].Value != found {
			t.Errorf("after %d changes Lookup gives %v, and Definitions %v", n, found, all)
		}
	}
}

func TestFactsCannotSteerConnections(t *testing.T) {
	s := newStore(t, nil)
	v := open(t, s, Place{Host: s.Host("h")})
	for name, kept := range map[string]bool{
		"ansible_host": false, "ansible_ssh_common_args": false, "ansible_become_exe": false, "ansible_sudo_flags": false,
		"ansible_python_interpreter": false, "ansible_ssh_host_key_checking": false, "ansible_remote_tmp": false,
		"ansible_hostname": true, "ansible_ssh_host_key_rsa_public": true, "ansible_docker_gwbridge": true,
	} {
		s.Host("h").AddFacts(value.NewDict(1).Set(name, value.True))
		if _, ok := v.Lookup(name); ok != kept {
			t.Errorf("%s is a variable: %t", name, ok)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint("facts=", count), func(b *testing.B) {
			s, facts := newStore(b, nil), &value.Dict{}
			for i := range count {
				facts.Set(fmt.Sprint("ansible_fact", i), value.Int(i))
			}
			s.Host("h").AddFacts(facts)
			play := &ir.Play{Scope: &ir.Scope{}, Name: value.None, Roles: []*ir.Role{{Public: true, Defaults: one("default")}}}
			v := open(b, s, Place{Play: s.Play(play), Host: s.Host("h"), Scope: &ir.Scope{Parent: play.Scope}})
			b.ReportAllocs()
			for b.Loop() {
				v.Lookup("x") // a role default lies below the facts
				v.Lookup("ansible_fact7")
			}
		})
	}
}
