package golden

import (
	"os"
	"strings"
	"testing"
)

const projectWithPathsInFindings = `
-- .git/HEAD --
-- plays/site.yml --
- hosts: all
  roles: [gone]
- hosts: all
  roles: [../roles/app]
-- roles/app/tasks/main.yml --
- include_tasks: "{{ role_path }}/tasks/gone.yml"
- ping: {date: x}
`

// checkPlays checks that project from its folder of playbooks, so that the role lies outside the working folder.
func (p *project) checkPlays(code int, args ...string) string {
	p.t.Helper()
	below := *p
	below.dir += "/plays"
	out, _ := below.run(code, "playc", append([]string{"check", "-i", "web1,", "site.yml", "--baseline", "baseline.json"}, args...)...)
	return out
}

func TestABaselineHoldsInAnotherCheckout(t *testing.T) {
	first, second := newProject(t, projectWithPathsInFindings), newProject(t, projectWithPathsInFindings)
	for _, p := range []*project{first, second} {
		p.env = append(p.env, "HOME="+t.TempDir())
	}
	first.checkPlays(0, "--write-baseline")
	written := first.read("plays/baseline.json")
	if strings.Contains(written, os.TempDir()) {
		t.Errorf("the baseline has a path of the machine:\n%s", written)
	}
	second.write("plays/baseline.json", written)
	contains(t, second.checkPlays(0), "0 errors, 0 warnings, 3 in the baseline")
}

// The file is as the first release wrote it, in /srv/first with the home folder /home/first.
func TestTheFirstBaselinesOpenInAnotherCheckout(t *testing.T) {
	old, err := os.ReadFile("check/first-baseline.json")
	must(t, err)
	p := newProject(t, projectWithPathsInFindings)
	p.env = append(p.env, "HOME="+t.TempDir())
	p.write("plays/baseline.json", string(old))
	contains(t, p.checkPlays(0), "0 errors, 0 warnings, 3 in the baseline")

	p.write("roles/app/tasks/main.yml", p.read("roles/app/tasks/main.yml")+"- ping: {date: y}\n")
	contains(t, p.checkPlays(1), "2 errors")
}
