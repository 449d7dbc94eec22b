package inventory_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnEmptyLimitFileSelectsNoHost(t *testing.T) {
	inv := inventoryOf(t, []string{"web1", "db1"}, nil)
	for _, text := range []string{"", "\n", " \r\n\r\n"} {
		file := "@" + write(t, filepath.Join(t.TempDir(), "limit"), text)
		for _, limit := range []string{file, file + ",!db1", file + ",&web1", file + "," + file} {
			if err := inv.SetLimit(limit); err == nil || !strings.Contains(err.Error(), "no host is selected") {
				t.Errorf("%s with %q gives %v", limit, text, err)
			}
		}
		if hosts := limited(t, inv, file+",db1"); !slices.Equal(hosts, []string{"db1"}) {
			t.Errorf("beside db1, %q selects %v", text, hosts)
		}
	}
}
