package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"playc/ir/value/shlex"
)

// Flag is the first argument of every agent process.
const Flag = "--playc-agent"

// Ready is what an agent says when it starts, before its process id. The number is the protocol's version.
const Ready = "ready 3"

// Limited is what an agent says in place of Ready, before the name of a limit under which it will not work.
const Limited = "limited "

// The limits that an agent names after Limited.
const (
	AddressLimit = "address space (ulimit -v); it needs 1.5 GiB"
	DataLimit    = "data (ulimit -d); it needs 256 MiB"
)

// refuseLimits opens a first script. Under a very low limit an agent is killed before it can say anything.
func refuseLimits(m Marker) string {
	const check = "if { test `ulimit %s` -lt 262144; } 2>/dev/null; then %s; exit; fi; "
	return fmt.Sprintf(check, "-v", m.Echo(`"`+Limited+AddressLimit+`"`)) + fmt.Sprintf(check, "-d", m.Echo(`"`+Limited+DataLimit+`"`))
}

// Agent is a running agent, as another one on its host can find it.
type Agent struct {
	Marker Marker
	PID    int
}

// NoAgentError means that there is no agent that a host can run, or none for one of its users.
type NoAgentError string

func (e NoAgentError) Error() string { return string(e) }

// Refused returns a NoAgentError if the last words of an agent that did not start blame the host, and otherwise nil.
func Refused(code int, said string) error {
	const cannotExecute = 126
	_, crash, crashed := strings.Cut(said, "fatal error: ")
	switch {
	case code == cannotExecute && strings.Contains(said, "agent-"):
		return NoAgentError("the host does not allow playc's agent to run: " + said)
	case crashed || strings.Contains(said, "runtime."): // a long trace may have pushed the first line out
		crash, _, _ = strings.Cut(crash, "\n")
		return NoAgentError(strings.TrimSuffix("playc's agent cannot start under the login's limit on address space (ulimit -v), "+
			"data (ulimit -d) or processes (ulimit -u): "+crash, ": "))
	}
	return nil
}

// Image is an agent's executable for one platform.
type Image struct {
	Unames []string // what `uname -sm` prints there
	SHA256 string
	CRC    uint32 // as cksum computes it
	Size   int64
	// Open returns the content and its length. It may compress with gzip if the host can undo that.
	Open func(mayCompress, near bool) (content io.Reader, length int64, compressed bool, err error)
}

// SharedFolders are where an agent goes when its user's home will not do.
const SharedFolders = `/var/tmp /tmp /dev/shm`

// cacheFolders lists, as shell words, where a user's agent may be kept.
func cacheFolders(remoteTmp string) string {
	const own = `/playc-${USER:-$(id -u)}"`
	var words []string
	if remoteTmp != "" {
		words = append(words, `"`+expandable(remoteTmp)+own)
	}
	words = append(words, `"$HOME/.ansible/playc"`)
	for folder := range strings.FieldsSeq(SharedFolders) {
		words = append(words, `"`+folder+own)
	}
	return strings.Join(words, " ")
}

// expandable returns path for use between double quotes, where ~ and variables expand but commands do not.
func expandable(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "$HOME" + path[1:]
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$(", `\$(`).Replace(path)
}

// askForInstaller ends a first script: it names the platform, and runs the line that it is then sent.
// It has no dollar sign, which `sudo -i` would expand too early.
func askForInstaller(m Marker) string {
	return m.Echo("need `uname -sm` `command -v gzip`") + "; eval \"`head -n 1`\""
}

// CachedScript starts the cached agent if it is whole and nobody else can write to it, and otherwise asks for one.
//
// It is one line without a single quote, backslash or exclamation mark, so that csh and fish pass it on to
// /bin/sh unharmed. It enters a folder before checking it, so that the folder cannot be swapped afterwards.
func CachedScript(m Marker, images []Image, remoteTmp string) string {
	var s strings.Builder
	s.WriteString(refuseLimits(m) + `_w=$PWD _h=none; case $(uname -sm) in `)
	for _, image := range images {
		fmt.Fprintf(&s, `"%s") _h=%s _c="%d %d";; `, strings.Join(image.Unames, `"|"`), image.SHA256, image.CRC, image.Size)
	}
	fmt.Fprintf(&s, `esac; _a=agent-$_h; for _d in %s; do `, cacheFolders(remoteTmp))
	s.WriteString(`[ -f "$_d/$_a" ] && cd "$_d" && [ -O . ] && [ -O $_a ] && [ -x $_a ] && `)
	s.WriteString(`case $(exec 2>/dev/null; ls -ldn . $_a; cksum <$_a || sha256sum <$_a) in `)
	fmt.Fprintf(&s, `%[1]s"$_c"|%[1]s"$_h  -") exec ./$_a %s serve %s "$_w";; `, privateFolder+`-r-x------*`, Flag, m)
	s.WriteString(`esac; cd "$_w" 2>/dev/null; done; ` + askForInstaller(m))
	return s.String()
}

// privateFolder matches what `ls -ld` prints for a folder that only its owner can enter.
const privateFolder = `drwx--[-S]---*`

// PathScript starts the agent at path if its user can, and otherwise asks for one. The path may be empty.
func PathScript(m Marker, path string) string {
	if path == "" {
		return refuseLimits(m) + askForInstaller(m)
	}
	return refuseLimits(m) + fmt.Sprintf("test -x %[1]s && exec %[1]s %s serve %s; %s", shlex.Quote(path), Flag, m, askForInstaller(m))
}

// ErrNowhere means that the far end has no folder from which a program may run.
const ErrNowhere = NoAgentError("the agent has nowhere to run: the home folder, " + SharedFolders +
	" are all full, read-only or noexec; set ansible_remote_tmp to a folder that allows programs")

const errFileSize = NoAgentError("playc's agent is larger than the login's limit on the size of a file (ulimit -f)")

// Installer says how a missing agent is put in place.
type Installer struct {
	Marker Marker
	// Image returns the agent for what `uname -sm` printed.
	Image func(uname string) (Image, error)
	// Cache keeps the agent for later runs. Without it the agent removes itself.
	Cache     bool
	Near      bool // the way to the host is faster than compression, and a round trip costs next to nothing
	RemoteTmp string
}

// Finish takes a CachedScript or PathScript from its first words to a running agent.
func (in Installer) Finish(ctx context.Context, c *Console, words string) (Agent, error) {
	if need := strings.Fields(words); len(need) >= 3 && need[0] == "need" {
		image, err := in.Image(need[1] + " " + need[2])
		if err != nil {
			return Agent{}, err
		}
		if words, err = in.upload(ctx, c, image, len(need) > 3); err != nil {
			return Agent{}, err
		}
	}
	if limit, limited := strings.CutPrefix(words, Limited); limited {
		return Agent{}, NoAgentError(fmt.Sprintf("playc's agent could run out of memory in a task, under the login's limit on %.60s", limit))
	}
	agent := Agent{Marker: in.Marker}
	if _, err := fmt.Sscanf(words, Ready+" %d", &agent.PID); err != nil {
		return agent, fmt.Errorf("the agent said %.60q where this playc expects %q; build both from the same source", words, Ready)
	}
	return agent, nil
}

// piece is how much a near host is sent at a time. When more waits for the reader, OpenSSH 9.2 copies its
// whole buffer for each packet, which was measured at 0.2 s of CPU for one upload.
const piece = 512 << 10

func (in Installer) upload(ctx context.Context, c *Console, image Image, hasGzip bool) (string, error) {
	content, length, compressed, err := image.Open(hasGzip, in.Near)
	if err != nil {
		return "", err
	}
	// A write fails only if the command has ended, which Await reports.
	_, _ = io.WriteString(c.Stdin, in.script(image, length, compressed)+"\n")
	var sending sync.Mutex
	for range length/piece + 2 {
		words, err := c.Await(ctx, in.Marker)
		size := length
		switch {
		case err != nil:
			return "", err
		case words == "nowhere":
			return "", ErrNowhere
		case words == "large":
			return "", errFileSize
		case words == "piece":
			size = piece
		case words != "send":
			return words, nil
		}
		go func() {
			sending.Lock()
			defer sending.Unlock()
			_, _ = io.CopyN(c.Stdin, content, size)
		}()
	}
	return "", errors.New("the host asked for more of the agent than there is")
}

// runFromMemory is the last resort, for a Linux host on which every writable folder is noexec.
const runFromMemory = `import os,subprocess,sys; f=os.memfd_create("playc-agent"); ` +
	`print("playc-"+sys.argv[4],"send",flush=True); subprocess.check_call(sys.argv[1],shell=True,stdout=f); ` +
	`os.execv("/proc/self/fd/%d"%f,["playc-agent"]+sys.argv[2:])`

// script writes the agent beside its final name and renames it, so that two runs can upload at once.
func (in Installer) script(image Image, length int64, compressed bool) string {
	m := in.Marker
	receive := fmt.Sprintf("head -c %d", length)
	if compressed {
		receive += " | gzip -dc"
	}
	store := m.Echo("send") + "; " + receive + " >$_t"
	if in.Near && !compressed {
		sizes := strings.Repeat(fmt.Sprint(piece, " "), int((length-1)/piece)) + fmt.Sprint((length-1)%piece+1)
		store = fmt.Sprintf(`: >$_t; for _n in %s; do %s; head -c $_n >>$_t || exit 1; done`, sizes, m.Echo("piece"))
	}
	lines := []string{
		fmt.Sprintf(`_w=$PWD _t=upload-%s _a=agent-%s _mode=`, m, image.SHA256),
		// Only a write tells of a full disk, a quota and a limit on file size alike, and the upload cannot be repeated.
		fmt.Sprintf(`_room() { [ ! -c /dev/zero ] || (ulimit -c 0; head -c %d /dev/zero >$_t); }`, image.Size),
		`_try() { (umask 077; mkdir -p "$1") && cd "$1" && [ -O . ] && case $(ls -ldn .) in ` + privateFolder +
			`) _room && echo '#!/bin/sh' >$_t && chmod 700 $_t && ./$_t && return;; esac; rm -f $_t; cd "$_w"; rmdir "$1"; return 1; }`,
	}
	if in.Cache {
		lines = append(lines, `for _d in `+cacheFolders(in.RemoteTmp)+`; do _try "$_d" 2>/dev/null && _mode=serve && break; done`)
	}
	once := SharedFolders + ` "${XDG_RUNTIME_DIR:-/run}" "$HOME"`
	if in.RemoteTmp != "" {
		once += ` "` + expandable(in.RemoteTmp) + `"`
	}
	return strings.Join(append(lines,
		fmt.Sprintf(`[ "$_mode" ] || for _d in %s; do [ -d "$_d" ] && _d=$_d/playc-%s && _try "$_d" 2>/dev/null && _mode=once && break; done`, once, m),
		fmt.Sprintf(`[ "$_mode" ] || [ $(ulimit -f) = unlimited ] || [ $(ulimit -f) -gt %d ] || { %s; exit 1; }`, image.Size/512, m.Echo("large")),
		fmt.Sprintf(`[ "$_mode" ] || { python3 -Ic 'from os import memfd_create' 2>/dev/null && exec python3 -Ic %s %s %s serve %s; %s; exit 1; }`,
			shlex.Quote(runFromMemory), shlex.Quote(receive), Flag, m, m.Echo("nowhere")),
		`trap 'rm -f $_t; cd "$_w"; rmdir "$_d" 2>/dev/null' EXIT; trap 'exit 1' HUP PIPE TERM`,
		`find . -type f \( -name 'agent-*' -o -name 'upload-*' \) -mtime +0 -exec rm -f {} + 2>/dev/null`,
		fmt.Sprintf(`%s && [ $(wc -c <$_t) -eq %d ] && chmod 500 $_t && mv -f $_t $_a && exec ./$_a %s $_mode %s "$_w"`, store, image.Size, Flag, m),
		`exit 1`,
	), "; ")
}
