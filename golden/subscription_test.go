//go:build systems

package golden

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The reference shows it, so this cannot be a recorded case.
func TestAFailedSubscriptionHidesItsPassword(t *testing.T) {
	t.Parallel()
	helpers, err := os.ReadFile("systems/postgresql/helpers.sh")
	must(t, err)
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte("-- cmd --\n" + string(helpers) + `
postgres_up
steps list
-- list --
subscription {login_db: postgres, name: away, publications: [news], connparams: {host: /srv/none, password: hunter2}}
subscription {login_db: postgres, name: typo, publications: [1st], connparams: {host: /srv/none, password: a-password-that-is-longer-than-what-the-error-shows-of-the-line-hunter2}}
subscription {login_db: postgres, name: odd, publications: [news], connparams: {password: hunter2;select}, trust_input: false}
`)), false)
	if strings.Count(got, "FAILED!") != 3 || strings.Count(got, "password=********") != 3 || strings.Contains(got, "hunter2") {
		t.Errorf("got\n%s%s", got, stderr)
	}
}
