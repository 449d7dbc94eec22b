package host

import "testing"

func FuzzListings(f *testing.F) {
	f.Add("BYT;\n/d:64.0MiB:file:512:512:gpt::;\n1:1.00MiB:2.00MiB:1.00MiB::a\\:b:boot, esp;\n")
	f.Add("CHS;\n/d:1,2,3:file:512:512:msdos::;\n8:4:32:65.5kB;\n1:0,0,1:1,1,1:::;\n")
	f.Add("tcp 0 0 127.0.0.1:80 0.0.0.0:* LISTEN 7/nginx: master\nudp UNCONN 0 0 [::1]:53 *:* users:((\"a\",pid=1,fd=3))\n")
	f.Fuzz(func(t *testing.T, listing string) {
		if table, err := parseTable(listing); err == nil && len(table.partitions) != len(table.described) {
			t.Errorf("%d partitions, but %d descriptions", len(table.partitions), len(table.described))
		}
		for _, s := range append(parseNetstat(listing), parseSS(listing)...) {
			if s.protocol == "" || s.peer == "" {
				t.Errorf("a socket is incomplete: %+v", s)
			}
		}
	})
}
