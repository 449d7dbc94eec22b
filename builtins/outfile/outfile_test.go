//go:build unix

package outfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"playc/builtins/outfile"
)

func shell(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func TestAFileStaysWhatItWas(t *testing.T) {
	const old = "echo the old content >"
	inputs := func() *outfile.Inputs {
		in := &outfile.Inputs{}
		in.Add("site.yml", "missing")
		return in
	}
	for name, c := range map[string]struct {
		before, look, want string
		options            outfile.Options
		refused, root      bool
	}{
		"new":           {look: "stat -c %a out; cat out", want: "600 new"},
		"new with mode": {options: outfile.Options{Mode: 0o666}, look: "touch plain; stat -c %a out plain | uniq | wc -l", want: "1"},
		"mode":          {before: old + "out; chmod 664 out", look: "stat -c %a out; cat out", want: "664 new"},
		"fresh":         {before: old + "out; ln out two", options: outfile.Options{Fresh: true}, look: "stat -c %a out; cat out two", want: "600 new the old content"},
		"link":          {before: old + "real; ln -s real out", look: "readlink out; cat real", want: "real new"},
		"dangling link": {before: "mkdir -p a/b; ln -s a/b c; ln -s c/../real out", look: "cat a/real", want: "new"},
		"circle":        {before: "ln -s out out", refused: true, look: "readlink out", want: "out"},
		"longer links":  {before: old + "out; ln out two", look: "cat two", want: "new"},
		"shorter links": {before: "echo >out; ln out two", look: "cat two", want: "new"},
		"device":        {before: "ln -s /dev/null out", look: "stat -L -c %F out", want: "character special file"},
		"folder":        {before: "mkdir out", refused: true, look: "ls out"},
		"input":         {before: old + "site.yml; ln site.yml out", options: outfile.Options{Inputs: inputs()}, refused: true, look: "cat out", want: "the old content"},
		"no input":      {before: old + "site.yml; cp site.yml out", options: outfile.Options{Inputs: inputs()}, look: "cat out", want: "new"},
		"exclusive":     {before: old + "out", options: outfile.Options{Exclusive: true}, refused: true, look: "cat out", want: "the old content"},
		"owner and ACL": {
			root: true, before: old + "out; chown 7:8 out; chmod 600 out; setfacl -m u:9:r out",
			look: "stat -c '%u %g' out; getfacl -cn out | grep -e :9: -e group; cat out", want: "7 8 user:9:r-- group::--- new",
		},
		"planted": {root: true, before: "chmod 1777 .; " + old + "real; ln -s real out; chown -h 7 out", refused: true, look: "cat real", want: "the old content"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.root && os.Geteuid() != 0 {
				t.Skip("needs root")
			}
			t.Chdir(t.TempDir())
			shell(t, c.before)
			if err := outfile.Write("out", []byte("new\n"), c.options); (err != nil) != c.refused {
				t.Errorf("error: %v", err)
			}
			if got := shell(t, c.look+"; find . -name '.playc*'"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestPipesAndOpenFilesAreWrittenTo(t *testing.T) {
	t.Chdir(t.TempDir())
	shell(t, "mkfifo pipe; echo first >held")
	read := make(chan []byte)
	go func() {
		data, _ := os.ReadFile("pipe")
		read <- data
	}()
	if err := outfile.Write("pipe", []byte("new"), outfile.Options{}); err != nil {
		t.Fatal(err)
	} else if got := <-read; string(got) != "new" {
		t.Errorf("the pipe gave %q", got)
	}
	held, err := os.OpenFile("held", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	err = outfile.Write(fmt.Sprint("/dev/fd/", held.Fd()), []byte("new"), outfile.Options{})
	if got := shell(t, "cat held"); err != nil || got != "first new" {
		t.Errorf("the open file has %q: %v", got, err)
	}
}

func TestTheFirstExclusiveDraftWins(t *testing.T) {
	t.Chdir(t.TempDir())
	options := outfile.Options{Exclusive: true}
	late, err := outfile.Create("out", options)
	if err != nil {
		t.Fatal(err)
	}
	defer late.Discard()
	if err := outfile.Write("out", []byte("first"), options); err != nil {
		t.Fatal(err)
	} else if err := late.Commit(); !errors.Is(err, fs.ErrExist) || shell(t, "cat out") != "first" {
		t.Errorf("the second gave %v", err)
	}
}
