package grants

import (
	"strings"
	"testing"
)

// What a task writes is granted as one statement on one object, and is then found again in what the server would show.
func FuzzGrants(f *testing.F) {
	for _, text := range []string{"a.*:ALL,GRANT/*.*:USAGE", "a.b:SELECT (y, `x`), INSERT (z)", "FUNCTION a.b:EXECUTE", "a` TO x; --.*:ALL", "a.*:ALL ON *.* TO x --", "a TO b. ON :A(`)", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Shown([]string{text, "GRANT " + text}, false)
		list, _ := Parse(text, "`", true)
		for _, grant := range list {
			sql, err := SQL(grant.Privileges)
			if err != nil {
				continue
			}
			for _, mark := range []string{";", "-", "#", "/", "'", `"`, "@"} {
				if _, _, found := cut(strings.NewReplacer("(", " ", ")", " ").Replace(sql+" "+grant.On), mark); found {
					t.Fatalf("%s stands outside quotes in %s ON %s", mark, sql, grant.On)
				}
			}
			shown, err := Shown([]string{"GRANT SELECT ON " + grant.On + " TO `u`@`h` WITH GRANT OPTION"}, false)
			if err != nil || !shown.Equal(List{{grant.On, []string{"SELECT", Option}}}) {
				t.Fatalf("%s is shown as %v: %v", grant.On, shown, err)
			}
		}
	})
}
