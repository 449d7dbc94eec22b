package golden

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var (
	record = flag.Bool("record", false, "run the chosen cases with the reference, and write their want sections")
	trace  = flag.String("trace", "", "run the chosen cases with the reference, and note in this folder which lines of its modules run")
	forks  = flag.Int("forks", 1, "run the cases with this many forks; with more than one, lines may come in any order")
)

func TestCases(t *testing.T) {
	eachCase(t, "cases/", "*/*.txtar", func(t *testing.T, sandbox, path string) {
		t.Parallel()
		compareCase(t, sandbox, path, filepath.Base(filepath.Dir(path)) == "python")
	})
}

func eachCase(t *testing.T, folder, pattern string, test func(t *testing.T, sandbox, path string)) {
	sandbox := needSandbox(t)
	paths, err := filepath.Glob(folder + pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, folder), ".txtar"), func(t *testing.T) { test(t, sandbox, path) })
	}
}

// compareCase runs a case under each of its releases, and compares what it prints with its want sections, or records those.
func compareCase(t *testing.T, sandbox, path string, bridge bool) {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	needPrograms(t, string(archive.Comment))
	helpers, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "helpers.sh")) // most groups have none
	releases := strings.Split(releaseOf(*archive), " ")
	wants := make([]txtar.File, len(releases))
	for i, release := range releases {
		if wants[i].Name = "want"; len(releases) > 1 {
			wants[i].Name += " " + release
		}
		wants[i].Data = []byte(take(archive, wants[i].Name))
	}
	script := *archive
	command := txtar.File{Name: "cmd", Data: append(helpers, take(&script, "cmd")...)}
	files := append(script.Files, command)
	for i, release := range releases {
		stdout, stderr := runCase(t, sandbox, txtar.Archive{Comment: []byte("\nRelease: " + release), Files: files}, bridge)
		if *record {
			wants[i].Data = []byte(stdout)
		} else {
			compareOutput(t, path+" "+release, string(wants[i].Data), stdout, stderr)
		}
	}
	if *record {
		archive.Files = append(archive.Files, wants...)
		must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
}

func compareOutput(t *testing.T, path, recorded, stdout, stderr string) {
	want := strings.Split(recorded, "\n")
	got := strings.Split(stdout, "\n")
	if *forks > 1 {
		slices.Sort(want)
		slices.Sort(got)
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("golden/%s (-reference +playc):\n%s\nstderr:\n%s", path, diff, stderr)
	}
}

// needPrograms skips a case whose comment has a line "Needs: PROGRAM..." with one that is not installed.
func needPrograms(t *testing.T, comment string) {
	_, needs, _ := strings.Cut(comment, "\nNeeds: ")
	for program := range strings.FieldsSeq(needs) {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s: see .ci/packages", program)
		}
	}
}

// releaseOf is the ansible-core that a case's comment names in a line "Release: 2.16", or "" for the reference.
func releaseOf(archive txtar.Archive) string {
	_, rest, _ := strings.Cut(string(archive.Comment), "\nRelease: ")
	release, _, _ := strings.Cut(rest, "\n")
	return release
}

// needSandbox returns the path of tools/sandbox, if it can work here.
func needSandbox(t *testing.T) string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, for tools/sandbox")
	}
	for _, program := range []string{"unshare", "ip", "sudo", "/usr/sbin/sshd"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s: install the packages in .ci/packages", program)
		}
	}
	sandbox, err := filepath.Abs("../tools/sandbox")
	must(t, err)
	if out, err := exec.Command(sandbox, "true").CombinedOutput(); err != nil {
		t.Skipf("tools/sandbox does not work here: %s", out)
	}
	return sandbox
}

// take removes a section from an archive and returns it.
func take(archive *txtar.Archive, name string) string {
	i := slices.IndexFunc(archive.Files, func(file txtar.File) bool { return file.Name == name })
	if i < 0 {
		return ""
	}
	text := string(archive.Files[i].Data)
	archive.Files = slices.Concat(archive.Files[:i], archive.Files[i+1:])
	return text
}

// The stage is copied to /srv, so that a case prints the same paths everywhere.
const caseScript = `umask 022; rm -rf /root/.ssh /root/.ansible; cp -r "$1/case" "$1/bin" /srv/; cd /srv/case
[[ -z $2 ]] || . "$2/install.sh"
chmod -R a+rX /srv/case /srv/bin; . "$1/helpers.sh"; set -o pipefail; (stage=$1; set --; . "$stage/cmd"); echo "[exit $?]"`

func runCase(t *testing.T, sandbox string, archive txtar.Archive, bridge bool) (stdout, stderr string) {
	python, limit := "none", 2*time.Minute
	if bridge {
		python = filepath.Join(reference(t), "python")
	}
	var commands string
	release := releaseOf(archive)
	if *record || *trace != "" {
		commands, limit = referenceOf(t, release), 20*time.Minute
	} else {
		commands = binaries(t)
	}
	helpers, err := os.ReadFile("helpers.sh")
	must(t, err)
	stage := t.TempDir()
	writeFiles(t, stage, []txtar.File{{Name: "cmd", Data: []byte(take(&archive, "cmd"))}, {Name: "helpers.sh", Data: helpers}})
	must(t, os.Mkdir(filepath.Join(stage, "case"), 0o755))
	must(t, os.Mkdir(filepath.Join(stage, "bin"), 0o755))
	writeFiles(t, filepath.Join(stage, "case"), archive.Files)
	must(t, linkCommands(filepath.Join(stage, "bin"), func(name string) string { return filepath.Join(commands, name) }))

	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	// The temporary folder may be a file system of its own, which the sandbox would not see.
	cmd := exec.CommandContext(ctx, sandbox, "--keep", stage, "--keep", buildDir, "--keep", cmp.Or(*trace, stage),
		"bash", "-c", caseScript, "bash", stage, *trace)
	cmd.Env = append([]string{
		"PATH=/srv/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "USER=root", "LOGNAME=root",
		"SHELL=/bin/bash", "LANG=C.UTF-8", "TZ=UTC", "ANSIBLE_FORKS=" + strconv.Itoa(*forks), "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		"PLAYC_PYTHON=" + python, "REFERENCE_PYTHON=" + filepath.Join(referenceFolder(""), "python"), "PLAYC_BOOTED=" + filepath.Join(filepath.Dir(sandbox), "booted"),
	}, playcVariables()...)
	if release != "" {
		cmd.Env = append(cmd.Env, "PLAYC_ANSIBLE_CORE="+release)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to prompt on
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v (%v)\n%s%s", err, ctx.Err(), &out, &errOut)
	}
	return normalize(out.String()), errOut.String()
}

var (
	lineBreak      = regexp.MustCompile(`[\n\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}]`)
	noticeStart    = regexp.MustCompile(`^\[(ERROR|WARNING|DEPRECATION WARNING)\]`)
	transcriptLine = regexp.MustCompile(`^((ok|changed|skipping|fatal|failed|included|rescued): |\.\.\.ignoring|FAILED - RETRYING|ASYNC ` +
		`|(PLAY|TASK|RUNNING HANDLER|NO MORE HOSTS|DRY RUN)\b.*\*\*\*|\[exit \d+\]|\S+ \| [A-Z]+|==|--- before)`)
	moment   = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}`)
	duration = regexp.MustCompile(`\d:\d\d:\d\d\.\d{6}`)
)

// normalize drops empty lines, and error and warning blocks, whose wording is each engine's own. It masks times.
func normalize(output string) string {
	var kept strings.Builder
	inNotice := false
	for _, line := range lineBreak.Split(output, -1) {
		inNotice = noticeStart.MatchString(line) || inNotice && !transcriptLine.MatchString(line)
		if !inNotice && strings.TrimSpace(line) != "" {
			kept.WriteString(duration.ReplaceAllString(moment.ReplaceAllString(spelt(line), "<time>"), "<delta>") + "\n")
		}
	}
	return kept.String()
}

// spelt writes out a carriage return and each byte that is not UTF-8, which an editor would lose from a case.
func spelt(line string) string {
	var text strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == '\r' || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, "<%02x>", line[0])
		} else {
			text.WriteRune(r)
		}
		line = line[size:]
	}
	return text.String()
}
