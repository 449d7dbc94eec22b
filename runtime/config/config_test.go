package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
)

func project(t testing.TB, cfg string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(cfg), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestValuesAndOrigins(t *testing.T) {
	dir := project(t, "[DEFAULT]\nremote_port=2\n[defaults]\r\nForks: 7 ; c\rtimeout=3\nremote_user='a' # b\nroles_path=r:~/r:$X/$Y\ncallbacks_enabled = a,\n  'b'\n[ssh_connection]\ntimeout=4")
	c, err := config.Load([]string{"HOME=/h", "X=/x", "ANSIBLE_FORKS=9", "ANSIBLE_VERBOSITY=", "ANSIBLE_HOME=/a"}, dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"DEFAULT_FORKS":       "9 env: ANSIBLE_FORKS",
		"DEFAULT_TIMEOUT":     "3 DIR/ansible.cfg",
		"DEFAULT_REMOTE_PORT": "2 DIR/ansible.cfg",
		"ssh.timeout":         "4 DIR/ansible.cfg",
		"DEFAULT_REMOTE_USER": "'a' # b DIR/ansible.cfg",
		"DEFAULT_ROLES_PATH":  "['DIR/r', '/h/r', '/x/$Y'] DIR/ansible.cfg",
		"CALLBACKS_ENABLED":   "['a', 'b'] DIR/ansible.cfg",
		"DEFAULT_VERBOSITY":   "0 default",
		"GALAXY_TOKEN_PATH":   "/a/galaxy_token default",
		"DEFAULT_LOG_PATH":    "None default",
	} {
		v, origin, _ := c.Value(name)
		if got := strings.ReplaceAll(value.Text(v)+" "+origin, dir, "DIR"); got != want {
			t.Errorf("%s = %s, want %s", name, got, want)
		}
	}
	if c.With("DEFAULT_FORKS", value.Int(2)).Int("DEFAULT_FORKS") != 2 || c.Int("DEFAULT_FORKS") != 9 {
		t.Error("With must change the copy alone")
	}
}

func TestEveryDefaultIsValid(t *testing.T) {
	var defaults *config.Config
	for _, s := range config.Settings() {
		if v, _, ok := defaults.Value(s.Name); v == nil || !ok || s.State != config.Honoured && s.Note == "" {
			t.Errorf("%s: default %v, note %q", s.Name, v, s.Note)
		}
	}
}

func TestWorldWritableFolderIsIgnored(t *testing.T) {
	dir := project(t, "[defaults]\nforks=7")
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	warnings := 0
	c, err := config.Load([]string{"HOME=" + t.TempDir()}, dir, func(*diag.Diagnostic) { warnings++ })
	if err != nil || c.Int("DEFAULT_FORKS") == 7 || warnings != 1 {
		t.Errorf("file %q, %d warnings, %v", c.File(), warnings, err)
	}
	if c, err = config.Load([]string{"ANSIBLE_CONFIG=."}, dir, nil); err != nil || c.Int("DEFAULT_FORKS") != 7 {
		t.Errorf("a named file must be read: %q, %v", c.File(), err)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"forks=1":                      "cfg:1: Error reading config file: this line is in no section",
		"[defaults]\nforks=1\nforks=2": "cfg:3: Error reading config file: option 'forks'",
		"[defaults]\nforks":            "cfg:2: Error reading config file: expected",
		"[defaults]\nforks=many":       "cfg:2: Config 'DEFAULT_FORKS'",
		"[defaults]\ngathering=some":   "cfg:2: Invalid value 'some'",
	} {
		_, err := config.Load(nil, project(t, text), nil)
		if diag.ExitCode(err) != diag.ExitOptions || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func TestRefused(t *testing.T) {
	for extensions, want := range map[string]int{"": 0, "jinja2.ext.do, jinja2.ext.loopcontrols": 0, "jinja2.ext.do,my.ext": 1} {
		c, err := config.Load(nil, project(t, "[defaults]\njinja2_extensions="+extensions), nil)
		if err != nil || len(c.Refused()) != want {
			t.Errorf("%q: %v, %v", extensions, c.Refused(), err)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	dir := project(b, "[defaults]\nforks=7\nroles_path=roles\n")
	for b.Loop() {
		if _, err := config.Load(os.Environ(), dir, nil); err != nil {
			b.Fatal(err)
		}
	}
}
