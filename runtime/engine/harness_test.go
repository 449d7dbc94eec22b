package engine_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"playc/golden/generate"
	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/engine"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/output"
	"playc/runtime/transport"
	"playc/runtime/transport/sshtest"
)

func TestMain(m *testing.M) {
	transport.RunAgentIfAsked()
	os.Exit(m.Run())
}

// project is a folder with site.yml, hosts and whatever else they need.
type project struct {
	t     testing.TB
	dir   string
	input string // what is typed at prompts
	tweak func(*engine.Options)
}

func newProject(t testing.TB, content map[string]string) *project {
	p := &project{t: t, dir: sshtest.Home(t)}
	p.write(map[string]string{"ansible.cfg": "", "hosts": "a ansible_connection=local\nb ansible_connection=local\nc ansible_connection=local\n"})
	p.write(content)
	return p
}

func (p *project) write(content map[string]string) {
	if err := generate.Write(p.dir, content); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) open(out *bytes.Buffer, env ...string) *engine.Engine {
	env = append([]string{"HOME=" + p.dir, "PATH=" + os.Getenv("PATH"), "PLAYC_PYTHON=none", "ANSIBLE_CONFIG=" + p.dir + "/ansible.cfg"}, env...)
	quiet := func(*diag.Diagnostic) {}
	cfg, err := config.Load(env, p.dir, quiet)
	if err != nil {
		p.t.Fatal(err)
	}
	loader := files.New(cfg, nil, quiet)
	hosts, err := inventory.Load(p.t.Context(), []string{p.dir + "/hosts"}, inventory.Options{Config: cfg, Files: loader, Warn: quiet})
	if err != nil {
		p.t.Fatal(err)
	}
	events, err := output.New(display.New(out, out, display.Style{Config: cfg}), output.Options{Config: cfg})
	if err != nil {
		p.t.Fatal(err)
	}
	options := engine.Options{Config: cfg, Files: loader, Inventory: hosts, Events: events, Terminal: &typist{lines: strings.Fields(p.input), out: out}}
	if p.tweak != nil {
		p.tweak(&options)
	}
	return engine.New(options)
}

func (p *project) compile(e *engine.Engine) (*ir.Program, error) {
	program, err := e.Compile(p.t.Context(), p.dir+"/site.yml")
	if err == nil {
		if broken := ir.Verify(program); broken != nil {
			p.t.Error(broken)
		}
	}
	return program, err
}

// run returns all that the run printed, and its exit code.
func (p *project) run(env ...string) (string, int) {
	var out bytes.Buffer
	e := p.open(&out, env...)
	program, err := p.compile(e)
	code := diag.ExitCode(err)
	if err == nil {
		code, err = e.Run(p.t.Context(), program)
	}
	e.Close()
	if err != nil {
		out.WriteString("[ERROR]: " + err.Error() + "\n")
	}
	return out.String(), code
}
