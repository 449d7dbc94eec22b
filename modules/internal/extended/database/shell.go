package database

import (
	"playc/ir/value/shlex"
	"playc/modules/module"
)

// Pipe is the script "from | to" for any sh, which fails if either does: half a dump must not pass for a whole one.
func Pipe(h *module.Handle, from, to string) string {
	fifo := shlex.Quote(h.TempDir() + "/fifo")
	return "mkfifo " + fifo + " || exit\n{ " + from + "\n} >" + fifo + " &\n{ " + to + "\n} <" + fifo +
		"\nlast=$?; wait $!; first=$?; [ $last = 0 ] && exit $first; exit $last"
}

// Option is " --name=text" for a shell, or nothing without a text.
func Option(name, text string) string { return When(text != "", " --"+name+"="+shlex.Quote(text)) }
