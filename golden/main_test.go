package golden

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"playc/runtime/transport/sshtest"

	"golang.org/x/tools/txtar"
)

var ansibleCommands = []string{
	"ansible", "ansible-playbook", "ansible-inventory", "ansible-vault", "ansible-galaxy",
	"ansible-pull", "ansible-doc", "ansible-config", "ansible-console",
}

// buildDir holds the binary under test. Every user may read it, as `become` needs.
var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "playc-golden-"); err == nil {
		err = os.Chmod(buildDir, 0o755)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

var build = sync.OnceValue(func() error {
	binary := filepath.Join(buildDir, "playc")
	cmd := exec.Command("go", "build", "-o", binary, "../cmd/playc")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return linkCommands(buildDir, func(string) string { return binary })
})

// binaries returns the folder that holds playc under its own name and Ansible's.
func binaries(t *testing.T) string {
	t.Helper()
	must(t, build())
	return buildDir
}

func linkCommands(dir string, target func(name string) string) error {
	var err error
	for _, name := range ansibleCommands {
		err = errors.Join(err, os.Symlink(target(name), filepath.Join(dir, name)))
	}
	return err
}

// reference returns the folder of the reference's commands.
func reference(t *testing.T) string {
	t.Helper()
	return referenceOf(t, "")
}

// referenceOf is reference for another release of ansible-core, such as 2.16.
func referenceOf(t *testing.T, release string) string {
	t.Helper()
	dir := referenceFolder(release)
	if _, err := os.Stat(filepath.Join(dir, "ansible-playbook")); err != nil {
		t.Skip("needs the reference, which tools/reference installs")
	}
	return dir
}

func referenceFolder(release string) string {
	return filepath.Join(strings.TrimSuffix(cmp.Or(os.Getenv("PLAYC_REFERENCE"), "/opt/playc-reference")+"-"+strings.TrimSuffix(release, "2.20"), "-"), "bin")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFiles lays files out under dir. One that starts with #! is executable.
func writeFiles(t *testing.T, dir string, files []txtar.File) {
	t.Helper()
	for _, file := range files {
		path, mode := filepath.Join(dir, file.Name), os.FileMode(0o644)
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, file.Data, mode))
	}
}

// project is a folder of playbooks, which is also the home of whoever runs them.
type project struct {
	t   *testing.T
	dir string
	env []string
}

// newProject makes a project of the files in a txtar archive.
func newProject(t *testing.T, archive string) *project {
	t.Helper()
	dir := sshtest.Home(t)
	writeFiles(t, dir, txtar.Parse([]byte(archive)).Files)
	env := []string{"PATH=" + binaries(t) + ":" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8", "PLAYC_PYTHON=none"}
	return &project{t, dir, append(env, playcVariables()...)}
}

// playcVariables lets a whole test run have other settings, such as PLAYC_OPTIMIZE=0.
func playcVariables() (env []string) {
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "PLAYC_") {
			env = append(env, variable)
		}
	}
	return env
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(buildDir, name)
	}
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run runs a command, checks its exit code and returns its two streams.
func (p *project) run(wantCode int, name string, args ...string) (stdout, stderr string) {
	p.t.Helper()
	var out, errOut strings.Builder
	cmd := p.command(name, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		p.t.Fatalf("%s %q: %v, want exit code %d\n%s%s", name, args, err, wantCode, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	must(p.t, err)
	return string(data)
}

func (p *project) write(name, text string) {
	p.t.Helper()
	writeFiles(p.t, p.dir, []txtar.File{{Name: name, Data: []byte(text)}})
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}
