package container

import (
	"encoding/binary"
	"io"
	"net/http"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// ExecSpec is docker_container_exec.
var ExecSpec = module.Spec{
	Name: "community.docker.docker_container_exec", Doc: "Runs a command in a running container.", TestedAgainst: engine.TestedAgainst,
	Rules: argspec.Rules{
		RequiredTogether: engine.Together, MutuallyExclusive: [][]string{{"argv", "command"}}, RequiredOneOf: [][]string{{"argv", "command"}},
	},
	Result: &ir.Record{Name: "docker_container_exec", Fields: []ir.Field{
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "rc", Type: ir.Int}, {Name: "exec_id", Type: ir.Str},
	}},
	Main: module.Func[execArgs](runExec),
}

type execArgs struct {
	engine.Options
	Container       string      `is:"required" doc:"The container's name or id."`
	Argv            []string    `doc:"The command, as words."`
	Command         text        `doc:"The command, as a line. No shell reads it."`
	Chdir           text        `doc:"The folder to run it in."`
	Detach          bool        `default:"false" doc:"Do not wait for it."`
	User            string      `doc:"The user to run it as."`
	Stdin           text        `doc:"Its input."`
	StdinAddNewline bool        `default:"true" doc:"End the input with a newline."`
	StripEmptyEnds  bool        `default:"true" doc:"Drop the newlines at the end of its output."`
	TTY             bool        `default:"false" doc:"Take its two streams as one."`
	Env             *value.Dict `doc:"Environment variables, all of them texts."`
}

func runExec(h *module.Handle, a *execArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	e.Needs("1.35", "chdir", a.Chdir.Given)
	env := engine.Joined(e.Environment(a.Env), "=")
	if a.Command.Given {
		var err error
		a.Argv, err = shlex.Split(a.Command.V)
		e.Checked(err, "Cannot split the command into words: ")
	}
	if a.Detach && a.Stdin.Given {
		e.Failf("If detach=true, stdin cannot be provided.")
	}
	if a.Stdin.Given && a.StdinAddNewline {
		a.Stdin.V += "\n"
	}
	must := func(err error) {
		if engine.Missing(err) {
			e.Failf(`Could not find container "%s"`, a.Container)
		} else if engine.Status(err) == http.StatusConflict {
			e.Failf(`The container "%s" has been paused (%v)`, a.Container, err)
		}
		e.Must(err)
	}
	made, err := e.Post("/containers/"+strings.TrimPrefix(a.Container, "/")+"/exec", module.Fields("User", a.User, "AttachStdin", a.Stdin.V != "",
		"AttachStdout", true, "AttachStderr", true, "Cmd", a.Argv, "Env", env, "WorkingDir", str(a.Chdir)))
	must(err)
	path, how := "/exec/"+engine.Text(made, "Id"), module.Fields("Tty", a.TTY, "Detach", a.Detach)
	if a.Detach {
		_, err := e.Post(path+"/start", how)
		must(err)
		return module.Fields("changed", true, "exec_id", engine.At(made, "Id"))
	}
	var stream []byte
	must(e.Read(engine.Request{Method: http.MethodPost, Path: path + "/start", JSON: how, Unlimited: true,
		Header: map[string]string{"Connection": "Upgrade", "Upgrade": "tcp"}}, func(body io.Reader) (err error) {
		if input, ok := body.(halfCloser); ok && a.Stdin.V != "" {
			go func() { // the command need not read it all, so errors mean nothing
				_, _ = io.WriteString(input, a.Stdin.V)
				_ = input.CloseWrite()
			}()
		}
		stream, err = module.ReadAll(body)
		return err
	}))
	ending, err := e.Get(path + "/json")
	must(err)
	stdout, stderr := string(stream), ""
	if !a.TTY {
		stdout, stderr = unframe(stream, func(n byte) bool { return n == 1 }), unframe(stream, func(n byte) bool { return n != 1 })
	}
	if a.StripEmptyEnds {
		stdout, stderr = strings.TrimRight(stdout, "\r\n"), strings.TrimRight(stderr, "\r\n")
	}
	return module.Fields("changed", true, "stdout", stdout, "stderr", stderr, "rc", engine.Or(engine.At(ending, "ExitCode"), 0))
}

type halfCloser interface {
	io.Writer
	CloseWrite() error
}

// unframe returns what some of a container's streams carried. Each frame starts with its stream's number and its length.
func unframe(framed []byte, wanted func(stream byte) bool) string {
	const header = 8
	var text strings.Builder
	for len(framed) >= header {
		end := min(header+uint64(binary.BigEndian.Uint32(framed[4:])), uint64(len(framed)))
		if wanted(framed[0]) {
			text.Write(framed[header:end])
		}
		framed = framed[end:]
	}
	return text.String()
}
