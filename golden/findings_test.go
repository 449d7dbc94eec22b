package golden

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playc/optimize/finding"
)

type checkFinding struct {
	Name, Severity, File, Message, Hint string
	Line                                int
}

// check runs playc check, and returns its findings whatever its exit code.
func (p *project) check(args ...string) []checkFinding {
	p.t.Helper()
	var stderr strings.Builder
	cmd := p.command("playc", append([]string{"check", "--format", "json"}, args...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	var report struct{ Findings []checkFinding }
	if err := json.Unmarshal(out, &report); err != nil {
		p.t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return report.Findings
}

// asPlaybook wraps a list of tasks in a play, and keeps the numbers of its lines.
func asPlaybook(text string) string {
	if strings.HasPrefix(text, "- hosts:") {
		return text
	}
	return "- tasks:\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "hosts: all\n"
}

func TestFindingsPage(t *testing.T) {
	page, err := os.ReadFile("../docs/findings.md")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```")
	sections := strings.Split(string(page), "\n## ")
	p := newProject(t, "")
	for _, block := range blocks.FindAllStringSubmatch(sections[0], -1) {
		head, content, _ := strings.Cut(block[1], "\n")
		p.write(strings.TrimPrefix(head, "# file: "), content)
	}
	p.write("password", "open sesame")
	var documented []string
	for _, section := range sections[1:] {
		name, text, _ := strings.Cut(section, "\n\n")
		examples := blocks.FindAllStringSubmatch(text, -1)
		documented = append(documented, name)
		severity := "error"
		if strings.HasPrefix(text, "Warning.") {
			severity = "warning"
		}
		if name == finding.UndecryptableVault {
			p.env = append(p.env, "ANSIBLE_VAULT_PASSWORD_FILE=password")
		}
		args := []string{"-i", "hosts.yml", "site.yml"}
		if strings.HasPrefix(name, "upgrade-") {
			args = append(args, "--ansible-core", "2.16", "--upgrade-to", "2.20")
		}
		p.write("site.yml", asPlaybook(examples[0][1]))
		if found := p.check(args...); len(found) != 1 || found[0].Name != name || found[0].Severity != severity || found[0].Line == 0 {
			t.Errorf("%s: the mistake gives %+v", name, found)
		}
		p.write("site.yml", asPlaybook(examples[1][1]))
		if found := p.check(args...); len(found) != 0 {
			t.Errorf("%s: the near miss gives %+v", name, found)
		}
	}
	if !slices.Equal(documented, finding.Names()) {
		t.Errorf("the page has %q, and the table %q", documented, finding.Names())
	}
}
