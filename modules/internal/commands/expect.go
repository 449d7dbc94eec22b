package commands

import (
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"

	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/ir/value/shlex"
	"playc/modules/module"
)

type expectArgs struct {
	Command   string      `is:"required" doc:"The command, as one line."`
	Responses *value.Dict `is:"required" doc:"For each prompt's regular expression, the answer, or a list of answers in turn."`
	Timeout   value.Value `default:"30" doc:"Seconds to wait for each prompt, or null for no limit."`
	Echo      bool        `default:"false" doc:"Let the answers show in the output."`
	Chdir     string      `type:"path" doc:"The folder to run it in."`
	Creates   string      `type:"path" doc:"Do nothing if this path exists."`
	Removes   string      `type:"path" doc:"Do nothing unless this path exists."`
}

var expect = module.Spec{
	Name:          "ansible.builtin.expect",
	Doc:           "Runs a program on a terminal, and answers its prompts.",
	Result:        &commandResult,
	TestedAgainst: "sh",
	Main:          module.Func[expectArgs](runExpect),
}

// prompt is a question that the program may ask. A list of answers is used up; a single one is not.
type prompt struct {
	pattern *pyre.Regexp
	answer  value.Value
	asked   int
}

func runExpect(h *module.Handle, args *expectArgs) *value.Dict {
	line, patience, prompts := args.Command, patienceOf(h, args), promptsOf(h, args)
	words, err := shlex.Split(line)
	if h.Must(err); len(words) == 0 {
		h.Fail("no command given", "rc", 256)
	}
	if path, state := needless(args.Creates, args.Removes, args.Chdir, h.Exists); path != "" {
		return module.Fields("cmd", line, "stdout", "skipped, since "+path+" "+state, "changed", false, "rc", 0)
	}
	if !strings.Contains(words[0], "/") && h.Which(words[0]) == "" {
		h.Failf("The command was not found or was not executable: %s.", words[0])
	}
	if !args.Echo {
		words = append([]string{"/bin/sh", "-c", `stty -echo && exec "$@"`, "sh"}, words...)
	}
	cmd, err := h.Prepare(module.Command{Args: words, Dir: args.Chdir})
	h.Must(err)
	start := time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	h.Must(err)
	defer terminal.Close()
	output, problem := converse(terminal, prompts, patience)
	if problem != "" {
		_ = cmd.Cancel() // it may have ended by itself
	}
	_ = cmd.Wait() // the state tells the rest
	result := module.Fields("cmd", line, "stdout", strings.TrimRight(output, "\r\n"), "rc", cmd.ProcessState.ExitCode())
	addTimes(result, start)
	switch module.Add(result, "changed", true); {
	case problem != "" && problem != timedOut:
		h.Fail(problem)
	case !cmd.ProcessState.Exited():
		h.FailWith(module.Add(result, "rc", nil), timedOut)
	case !cmd.ProcessState.Success():
		h.FailWith(result, "non-zero return code")
	}
	return result
}

const timedOut = "command exceeded timeout"

func patienceOf(h *module.Handle, args *expectArgs) time.Duration {
	if args.Timeout == value.None {
		return 1<<63 - 1
	}
	seconds, err := strconv.ParseInt(value.Text(args.Timeout), 10, 32)
	if err != nil {
		h.Failf("argument 'timeout' is of type %s and we were unable to convert to int", args.Timeout.TypeName())
	}
	return time.Duration(seconds) * time.Second
}

func promptsOf(h *module.Handle, args *expectArgs) (prompts []*prompt) {
	for source, answer := range args.Responses.All() {
		pattern, err := pyre.Compile(source, pyre.DotAll|pyre.ASCII)
		h.Must(err)
		prompts = append(prompts, &prompt{pattern: pattern, answer: answer})
	}
	return prompts
}

// converse answers prompts until the program closes its terminal, and returns all that it wrote.
func converse(terminal io.ReadWriter, prompts []*prompt, patience time.Duration) (output, problem string) {
	chunks, done := make(chan string), make(chan struct{})
	defer close(done)
	go relay(terminal, chunks, done)
	answered, timer := 0, time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			return output, timedOut
		case chunk, open := <-chunks:
			if output += chunk; !open {
				return output, ""
			}
		}
		for p, end := earliest(prompts, output[answered:]); p != nil; p, end = earliest(prompts, output[answered:]) {
			answer := p.answer
			if list, ok := answer.(*value.List); ok && p.asked == list.Len() {
				return output, "No remaining responses for '" + p.pattern.String() + "', output was '" + output[answered:answered+end] + "'"
			} else if ok {
				answer = list.Items()[p.asked]
			}
			p.asked, answered = p.asked+1, answered+end
			_, _ = io.WriteString(terminal, strings.TrimRight(value.Text(answer), "\n")+"\n") // a program that has gone shows in the next read
			timer.Reset(patience)
		}
	}
}

func relay(from io.Reader, chunks chan<- string, done <-chan struct{}) {
	defer close(chunks)
	// Linux may report that the program has closed its terminal before it gives what was written just before that.
	for buffer, failures := make([]byte, 32<<10), 0; failures < 2; {
		n, err := from.Read(buffer)
		select {
		case chunks <- string(buffer[:n]):
		case <-done:
			return
		}
		if err != nil {
			failures++
		}
	}
}

// earliest returns the prompt that matches first in text, and where its match ends.
func earliest(prompts []*prompt, text string) (first *prompt, end int) {
	start := len(text)
	for _, p := range prompts {
		if match, _ := p.pattern.Search(text); match != nil && match.End() > 0 && match.Start() < start {
			first, start, end = p, match.Start(), match.End()
		}
	}
	return first, end
}
