package rpm

import (
	"fmt"
	"testing"
)

const dnf5Table = `Updating and loading repositories:
Repositories loaded.
Package              Arch   Version        Repository      Size
Upgrading:
 app                 noarch 0:2.0-1        local        1.0 KiB
   replacing app     noarch 0:1.0-1        local        1.0 KiB
Installing group/module packages:
 tool                x86_64 3:1.0-1.fc41   local        0.0   B
Installing groups:
 Some Tools For Every Day And Night
Removing unused dependencies:
 lib                 noarch 0:1.0-1        local        0.0   B

Transaction Summary:
 Installing:         1 package
`

const moduleTable = `Dependencies resolved.
=======================================
 Package  Architecture  Version  Repository  Size
=======================================
Enabling module streams:
 nodejs                 20

Transaction Summary
`

func TestParsePlan(t *testing.T) {
	p := parsePlan(dnf5Table)
	p.addReplaced([]Package{{"app", "", "1.0", "1", "noarch"}, {"other", "", "1.0", "1", "noarch"}})
	const want = "[app-2.0-1.noarch tool-3:1.0-1.fc41.x86_64] [lib-1.0-1.noarch app-1.0-1.noarch] false"
	if got := fmt.Sprint(p.coming, p.going, p.switchesModules); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if p := parsePlan(moduleTable); !p.switchesModules || p.coming != nil {
		t.Errorf("%+v", p)
	}
}
