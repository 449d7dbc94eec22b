package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"playc/builtins/internal/define"
	"playc/builtins/internal/passhash"
	"playc/builtins/internal/random"
	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/ir/value/pypath"
	"playc/parse/kv"
	"playc/parse/source"
	"playc/vm"
)

// passwordFiles makes hosts take turns, so that all get the password that the first one stored.
var passwordFiles sync.Mutex

// stored is the line in a password file.
type stored struct{ password, salt, ident string }

func parseStored(line string) stored {
	const saltMark, identMark = " salt=", " ident="
	at := strings.LastIndex(line, saltMark)
	if at < 0 {
		return stored{password: line}
	}
	salt, ident, _ := strings.Cut(line[at+len(saltMark):], identMark)
	return stored{line[:at], salt, ident}
}

func (s stored) line() string {
	switch {
	case s.salt == "":
		return s.password + "\n"
	case s.ident == "":
		return s.password + " salt=" + s.salt + "\n"
	}
	return s.password + " salt=" + s.salt + " ident=" + s.ident + "\n"
}

func password(env vm.Env, term string, o define.Options) ([]value.Value, error) {
	name, rest, _ := strings.Cut(term, " ")
	given, err := kv.Parse(value.String(rest), false)
	if err != nil {
		return nil, err
	}
	if words, ok := given.Delete(kv.RawParams); ok {
		if name += " " + value.Text(words); !strings.HasPrefix(term, name) {
			return nil, errors.New("Unrecognized value after key=value parameters given to password lookup")
		}
	}
	if given.Len() > 0 {
		// The reference then forgets every named option. Those that shape the password are forgotten
		// here too, or a seed would give another one. Without the other two, plain text would stand for a hash.
		kept := o.Defaults().With(value.NewDict(2).Set("encrypt", o.Value("encrypt")).Set("ident", o.Value("ident")))
		if !o.Equal(kept) {
			define.Warn(env, diag.Warning, "The password lookup forgets a named length, chars or seed when the term has options too: give them all in one way.")
		}
		o = kept
	}
	if o = o.With(given); o.Err() != nil {
		return nil, o.Err()
	}
	path := filepath.Clean(pypath.Join(baseFolder(env), source.ExpandUser(pypath.ExpandVars(kv.Unquote(name), define.Getenv(env)))))
	s, err := storedPassword(path, o)
	if run, ok := env.Controller().(interface{ Conceal(secret string) }); ok {
		run.Conceal(s.password)
	}
	if scheme := o.Text("encrypt"); scheme != "" && err == nil {
		s.password, err = passhash.Hash(scheme, s.password, crypt.Settings{Salt: s.salt, Ident: s.ident})
	}
	return single(s.password), err
}

// storedPassword reads the file, and first writes it if it lacks something.
func storedPassword(path string, o define.Options) (stored, error) {
	passwordFiles.Lock()
	defer passwordFiles.Unlock()
	content, err := os.ReadFile(path)
	old := parseStored(strings.TrimRight(string(content), " \t\n\r\v\f"))
	s, throwaway := old, path == "/dev/null"
	isNew := throwaway || errors.Is(err, fs.ErrNotExist)
	if isNew {
		s.password, err = generate(o)
	}
	scheme, ident := o.Text("encrypt"), o.Text("ident")
	if err = cmp.Or(o.Err(), err); err != nil {
		return s, err
	} else if ident != "" && s.ident != "" && ident != s.ident {
		return s, fmt.Errorf("The ident parameter provided (%s) does not match the stored one (%s).", ident, s.ident)
	}
	if scheme != "" && s.salt == "" {
		s.salt = crypt.Salt(saltSize(scheme))
	}
	if scheme == "bcrypt" {
		s.ident = cmp.Or(s.ident, ident, "2b")
	}
	if throwaway || !isNew && s == old {
		return s, nil
	}
	return store(path, s, isNew)
}

func saltSize(scheme string) int {
	switch scheme {
	case "bcrypt":
		return 22
	case "sha256_crypt", "sha512_crypt":
		return 16
	}
	return 8
}

// store writes the file whole. If another run has just made it, that run's password stands.
func store(path string, s stored, isNew bool) (stored, error) {
	err := outfile.Write(path, []byte(s.line()), outfile.Options{Folders: 0o700, Exclusive: isNew})
	if errors.Is(err, fs.ErrExist) {
		content, err := os.ReadFile(path)
		return parseStored(strings.TrimSuffix(string(content), "\n")), err
	}
	return s, err
}

func generate(o define.Options) (string, error) {
	sets := []string{"ascii_letters", "digits", ".,:-_"}
	if s, ok := o.Value("chars").(value.Str); ok {
		// Commas part the sets, and two in a row stand for the comma itself.
		if sets = strings.Split(s.Text, ","); strings.Contains(s.Text, ",,") {
			sets = append([]string{","}, sets...)
		}
	} else if o.IsSet("chars") {
		sets = nil
		for _, set := range o.List("chars") {
			sets = append(sets, value.Text(set))
		}
	}
	characters := ""
	for _, set := range sets {
		characters += namedSet(set)
	}
	seed := value.None
	if o.IsSet("seed") {
		seed = value.String(o.Text("seed"))
	}
	source, err := random.New(seed)
	if err != nil {
		return "", err
	}
	return source.Text(strings.NewReplacer(`"`, "", "'", "").Replace(characters), o.Int("length"))
}

// namedSet gives the constant of that name in Python's string module, or else the name's own characters.
func namedSet(name string) string {
	const (
		digits      = "0123456789"
		lower       = "abcdefghijklmnopqrstuvwxyz"
		upper       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
		whitespace  = " \t\n\r\v\f"
	)
	return cmp.Or(map[string]string{
		"ascii_letters": lower + upper, "ascii_lowercase": lower, "ascii_uppercase": upper,
		"digits": digits, "hexdigits": digits + "abcdefABCDEF", "octdigits": digits[:8],
		"punctuation": punctuation, "whitespace": whitespace, "printable": digits + lower + upper + punctuation + whitespace,
	}[name], name)
}
