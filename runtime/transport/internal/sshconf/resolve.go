package sshconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"playc/builtins/gate"
	"playc/ir/nss"
	"playc/ir/value/pypath"
)

const maxIncludeDepth = 16

// Local is the controller's side. It reads each file once, and again when it changes.
type Local struct {
	User, Home string
	Dir        string
	Environ    []string
	SystemFile string

	mu    sync.Mutex
	files map[string]parsedFile
}

type parsedFile struct {
	info  fs.FileInfo
	lines []line
}

// line is a keyword in lower case, with its arguments. They are nil if their quotes do not balance.
type line struct {
	name string
	args []string
}

// NewLocal describes the current user. Like ssh, it takes the home folder from the account, not from $HOME.
func NewLocal(environ []string, dir string) *Local {
	l := &Local{Environ: environ, Dir: dir, SystemFile: "/etc/ssh/ssh_config"}
	l.User, l.Home = l.Getenv("USER"), l.Getenv("HOME")
	if u := nss.CurrentUser(); u != nil {
		l.User, l.Home = u.Username, u.HomeDir
	}
	return l
}

// Getenv returns a variable of the run's environment.
func (l *Local) Getenv(name string) string {
	for _, pair := range slices.Backward(l.Environ) {
		if key, text, _ := strings.Cut(pair, "="); key == name {
			return text
		}
	}
	return ""
}

// Command prepares a command line of ssh_config, for the user's shell.
func (l *Local) Command(ctx context.Context, command string) *exec.Cmd {
	cmd := gate.Command(ctx, cmp.Or(l.Getenv("SHELL"), "/bin/sh"), "-c", command)
	cmd.Env, cmd.Dir = l.Environ, l.Dir
	return cmd
}

func (l *Local) path(name, base string) string {
	if name = pypath.ExpandUser(name, func(string) (string, bool) { return l.Home, true }, nss.Home); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(base, name)
}

// Resolve reads ssh's arguments, which come before the host's name, and then the configuration files.
func (l *Local) Resolve(ctx context.Context, args []string, host string) (*Config, error) {
	c := &Config{Alias: host, local: l, values: map[string][]string{}}
	c.readArguments(args)
	if login, name, found := cutLast(host, "@"); found {
		c.Alias = name
		c.set(line{"user", []string{login}})
	}
	// Both may end up in a ProxyCommand, and both may come from a host's facts by way of add_host.
	if !isPlain(c.Alias, `\,`) || c.Alias == "" {
		return nil, fmt.Errorf("the host name %q contains invalid characters", c.Alias)
	}
	if !isPlain(strings.TrimSuffix(strings.ReplaceAll(c.Get("user"), " ", ""), "$"), "") {
		return nil, fmt.Errorf("the remote user %q contains invalid characters", c.Get("user"))
	}

	w := &walk{ctx: ctx, config: c}
	err := w.files()
	if err == nil && w.wantsFinal {
		c.values["hostname"] = []string{strings.ReplaceAll(c.Host(), "%", "%%")}
		w.final = true
		err = w.files()
	}
	if port, bad := strconv.Atoi(c.Port()); err == nil && (bad != nil || port < 1 || port > 65535) {
		err = fmt.Errorf("bad port %q", c.Port())
	}
	return c, err
}

func cutLast(text, sep string) (before, after string, found bool) {
	if i := strings.LastIndex(text, sep); i >= 0 {
		return text[:i], text[i+len(sep):], true
	}
	return "", text, false
}

func isPlain(name, alsoBad string) bool {
	return !strings.HasPrefix(name, "-") && !strings.ContainsAny(name, "'`\"$;&<>|(){} "+alsoBad) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

// flagOptions are ssh's flags as options. One that ends with = takes an argument.
var flagOptions = []struct {
	flag   byte
	option string
}{
	{'4', "addressfamily=inet"}, {'6', "addressfamily=inet6"}, {'A', "forwardagent=yes"}, {'a', "forwardagent=no"},
	{'C', "compression=yes"}, {'k', "gssapidelegatecredentials=no"}, {'q', "loglevel=quiet"}, {'v', "loglevel=debug"},
	{'T', "requesttty=no"}, {'t', "requesttty=yes"}, {'x', "forwardx11=no"}, {'2', "protocol=2"},
	{'b', "bindaddress="}, {'c', "ciphers="}, {'i', "identityfile="}, {'J', "proxyjump="}, {'l', "user="},
	{'m', "macs="}, {'p', "port="}, {'S', "controlpath="}, {'F', "file="}, {'o', "option="},
}

func optionOf(flag byte) (name, setting string) {
	for _, row := range flagOptions {
		if row.flag == flag {
			name, setting, _ = strings.Cut(row.option, "=")
		}
	}
	return name, setting
}

func (c *Config) readArguments(args []string) {
	for len(args) > 0 {
		flags, isFlag := strings.CutPrefix(args[0], "-")
		if args = args[1:]; !isFlag {
			c.refuse("the argument %q is not a flag", flags)
			continue
		}
		for flags != "" {
			flag := flags[0]
			name, setting := optionOf(flag)
			if flags = flags[1:]; name == "" {
				c.refuse("the flag -%c is given", flag)
				break
			}
			if setting == "" {
				if setting, flags = flags, ""; setting == "" && len(args) > 0 {
					setting, args = args[0], args[1:]
				}
			}
			switch flag {
			case 'F':
				c.File = setting
			case 'o':
				c.set(parseLine(setting))
			case 'A', 'a', '4', '6', 'c', 'm', 'b', 'S': // these flags override an earlier option
				c.values[name] = []string{setting}
			default:
				c.set(line{name, []string{setting}})
			}
		}
	}
}

func parseLine(text string) line {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text+" ", " \t=")
	l := line{name: strings.ToLower(text[:end])}
	rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[end:]), "="))
	if l.name == "proxycommand" && rest != "" {
		l.args = []string{rest} // for a shell, as it stands
	} else {
		l.args = splitArguments(rest)
	}
	return l
}

func splitArguments(text string) []string {
	var args []string
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && i+1 < len(text) && (strings.IndexByte(`\"'`, text[i+1]) >= 0 || quote == 0 && text[i+1] == ' '):
			i++
			word, started = append(word, text[i]), true
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
			word = append(word, b)
		case b == '"' || b == '\'':
			quote, started = b, true
		case b == '#' && !started:
			return args
		case b != ' ' && b != '\t':
			word, started = append(word, b), true
		case started:
			args, word, started = append(args, string(word)), nil, false
		}
	}
	if quote != 0 {
		return nil
	} else if started {
		args = append(args, string(word))
	}
	return args
}

func (l *Local) read(path string) ([]line, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.files[path]; ok && Unchanged(known.info, info) {
		return known.lines, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var lines []line
	for text := range strings.Lines(string(data)) {
		if parsed := parseLine(text); parsed.name != "" && parsed.name[0] != '#' {
			lines = append(lines, parsed)
		}
	}
	if l.files == nil {
		l.files = map[string]parsedFile{}
	}
	l.files[path] = parsedFile{info, lines}
	return lines, nil
}

// Unchanged reports whether a file is as it was. A task may write a key, a host key or a Host block in mid-run.
func Unchanged(then, now fs.FileInfo) bool {
	return os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime())
}

// walk applies files to a Config. `Match final` asks for a second walk.
type walk struct {
	config            *Config
	ctx               context.Context
	final, wantsFinal bool
}

func (w *walk) files() error {
	userFolder := filepath.Join(w.config.local.Home, ".ssh")
	if w.config.File == "none" {
		return nil
	} else if w.config.File != "" {
		return w.file(w.config.local.path(w.config.File, w.config.local.Dir), userFolder, 0)
	}
	for _, path := range []string{filepath.Join(userFolder, "config"), w.config.local.SystemFile} {
		if err := w.file(path, filepath.Dir(path), 0); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (w *walk) file(path, base string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: Include is nested too deeply", path)
	}
	lines, err := w.config.local.read(path)
	if err != nil {
		return err
	}
	if depth == 0 && w.config.File == "" && path != w.config.local.SystemFile && othersCanWrite(path) {
		w.config.refuse("other users can write to %s", path)
		return nil
	}
	active := true
	for _, l := range lines {
		switch {
		case l.name == "host" && w.final:
			active = MatchAny(l.args, w.config.Host())
		case l.name == "host":
			active = MatchAny(l.args, w.config.Alias)
		case l.name == "match":
			active = w.matches(l.args)
		case !active:
		case l.name == "include":
			if err := w.include(l.args, base, depth); err != nil {
				return err
			}
		default:
			w.config.set(l)
		}
	}
	return nil
}

func othersCanWrite(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Perm()&0o002 != 0 && filepath.Separator == '/'
}

func (w *walk) include(patterns []string, base string, depth int) error {
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "%$") {
			w.config.refuse("an Include has tokens")
		}
		paths, _ := filepath.Glob(w.config.local.path(pattern, base)) // a bad pattern matches nothing
		for _, path := range paths {
			if err := w.file(path, base, depth+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (w *walk) matches(criteria []string) bool {
	all := true
	for len(criteria) > 0 {
		name, negated := strings.CutPrefix(strings.ToLower(criteria[0]), "!")
		criteria = criteria[1:]
		holds := name == "all" || w.final
		w.wantsFinal = w.wantsFinal || name == "final"
		if !among(" all final canonical ", name) {
			if len(criteria) == 0 || !among(" host originalhost user localuser exec ", name) {
				w.config.refuse("a Match has the criterion %s", name)
				return false
			}
			holds = all && w.holds(name, criteria[0])
			criteria = criteria[1:]
		}
		all = all && holds != negated
	}
	return all
}

func (w *walk) holds(criterion, argument string) bool {
	switch criterion {
	case "host":
		return MatchAny(strings.Split(strings.ToLower(argument), ","), w.config.Host())
	case "originalhost":
		return MatchAny(strings.Split(strings.ToLower(argument), ","), strings.ToLower(w.config.Alias))
	case "user":
		return MatchAny(strings.Split(argument, ","), w.config.User())
	case "localuser":
		return MatchAny(strings.Split(argument, ","), w.config.local.User)
	}
	return w.config.local.Command(w.ctx, w.config.Tokens(argument)).Run() == nil
}
