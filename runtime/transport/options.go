package transport

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playc/ir/nss"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/runtime/config"
	"playc/runtime/transport/internal/become"
	"playc/runtime/transport/internal/conn"
)

// Flags are the command line's connection options. A zero field was not given.
type Flags struct {
	Connection, User, PrivateKeyFile string
	SSHCommonArgs, SSHExtraArgs      string
	Timeout                          int
	Become                           bool
	BecomeMethod, BecomeUser         string
	Password, BecomePassword         string
}

// Defaults are what applies where neither a variable nor a keyword does. They are safe for concurrent use.
type Defaults struct {
	config    *config.Config
	flags     map[string]conn.Secret // two are passwords
	localUser func() string

	configured sync.Map // *option to value.Value, or to nil
	methods    sync.Map // *become.Method to *becomeOptions
}

// NewDefaults joins a run's configuration, which may be nil, and its command line.
func NewDefaults(cfg *config.Config, flags Flags) *Defaults {
	d := &Defaults{config: cfg, flags: map[string]conn.Secret{}, localUser: sync.OnceValue(currentUser)}
	set := func(name, text string) {
		if text != "" {
			d.flags[name] = conn.NewSecret(text)
		}
	}
	set("connection", flags.Connection)
	set("remote_user", flags.User)
	set("private_key_file", flags.PrivateKeyFile)
	set("ssh_common_args", flags.SSHCommonArgs)
	set("ssh_extra_args", flags.SSHExtraArgs)
	set("become_method", flags.BecomeMethod)
	set("become_user", flags.BecomeUser)
	set("password", flags.Password)
	set("become_pass", flags.BecomePassword)
	if flags.Timeout != 0 {
		set("timeout", strconv.Itoa(flags.Timeout))
	}
	if flags.Become {
		set("become", "true")
	}
	return d
}

func currentUser() string {
	if u := nss.CurrentUser(); u != nil {
		return u.Username
	}
	return os.Getenv("USER")
}

// option says where one setting comes from, strongest source first. Within a source the last name wins.
type option struct {
	vars     string      // separated by spaces, as env and ini are
	key      string      // of the task's keywords, and then of the flags
	setting  config.Name // the row of the settings' table that has the names of the next two
	env      string
	ini      string // section.key
	fallback string
}

func (o *option) row() *config.Setting {
	if o.setting == "" {
		return &config.Setting{Env: o.env, INI: o.ini}
	}
	return config.Find(string(o.setting))
}

func (d *Defaults) lookup(o *option) value.Value {
	found, known := d.configured.Load(o)
	if !known {
		if text, ok := d.text(o); ok {
			found = value.String(text)
		}
		d.configured.Store(o, found)
	}
	v, _ := found.(value.Value)
	return v
}

func (d *Defaults) text(o *option) (string, bool) {
	if flag, ok := d.flags[o.key]; ok {
		return flag.Reveal(), true
	}
	if text, ok := d.config.Written(o.row()); ok {
		return text, true
	}
	return o.fallback, o.fallback != ""
}

// reader reads options for one host and task, and keeps the first error.
type reader struct {
	Inputs
	err error
}

// value is nil if the option is not set.
func (r *reader) value(o *option) value.Value {
	for rest := o.vars; rest != "" && r.Var != nil && r.err == nil; {
		space := strings.LastIndexByte(rest, ' ')
		name := rest[space+1:]
		rest = rest[:max(space, 0)]
		v, ok, err := r.Var(name)
		if undefined, is := v.(*value.Undefined); is && err == nil {
			err = undefined.Err
		}
		if r.err = err; err == nil && ok && isGiven(v) {
			return v
		}
	}
	if v, ok := r.Keywords.Get(o.key); ok && isGiven(v) {
		return v
	}
	return r.Defaults.lookup(o)
}

func isGiven(v value.Value) bool { return v != value.None && v != value.Omit }

func (r *reader) fail(o *option, want string, got value.Value) {
	if name, _, _ := strings.Cut(cmp.Or(o.vars, o.row().Env), " "); r.err == nil {
		r.err = fmt.Errorf("%s must be %s, not %s", name, want, value.Repr(got))
	}
}

func (r *reader) text(o *option) string {
	if v := r.value(o); v != nil {
		return value.Text(v)
	}
	return ""
}

func (r *reader) secret(o *option) conn.Secret { return conn.NewSecret(r.text(o)) }

func (r *reader) bool(o *option) bool {
	v := r.value(o)
	if v == nil {
		return false
	}
	b, ok := value.ParseBool(v)
	if !ok && value.Text(v) != "" {
		r.fail(o, "true or false", v)
	}
	return b
}

func (r *reader) int(o *option) int {
	text := strings.TrimSpace(r.text(o))
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if text != "" && (err != nil || n < 0) {
		r.fail(o, "a whole number", value.String(text))
	}
	return n
}

// words splits an option as a shell would.
func (r *reader) words(o *option) []string {
	text := r.text(o)
	words, err := shlex.Split(text)
	if err != nil {
		r.fail(o, "arguments with balanced quotes", value.String(text))
	}
	return words
}

func (r *reader) list(o *option) []string {
	var items []string
	switch v := r.value(o).(type) {
	case nil:
	case *value.List:
		for _, item := range v.Items() {
			items = append(items, value.Text(item))
		}
	default:
		for item := range strings.SplitSeq(value.Text(v), ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// environment reads a dict as NAME=value.
func (r *reader) environment(o *option) []string {
	v := r.value(o)
	dict, ok := v.(*value.Dict)
	if v != nil && !ok {
		r.fail(o, "a dict", value.String(v.TypeName()))
	}
	var pairs []string
	for name, member := range dict.All() {
		pairs = append(pairs, name+"="+value.Text(member))
	}
	return pairs
}

// becomeOptions are the options of one method, which has its own spelling of each beside the common one.
type becomeOptions struct{ user, exe, flags, password, prompts, chdir, wrap option }

func (d *Defaults) optionsOf(m *become.Method) *becomeOptions {
	if known, ok := d.methods.Load(m); ok {
		return known.(*becomeOptions)
	}
	family := cmp.Or(m.Family, m.Name)
	own := func(name, iniKey string) option {
		return option{
			vars: "ansible_" + family + "_" + name,
			env:  strings.ToUpper("ansible_" + family + "_" + name),
			ini:  family + "_become_plugin." + iniKey,
		}
	}
	common := func(name, iniKey, fallback string) option {
		o := own(name, iniKey)
		return option{
			vars: "ansible_become_" + name + " " + o.vars, key: "become_" + name, fallback: fallback,
			env: "ANSIBLE_BECOME_" + strings.ToUpper(name) + " " + o.env, ini: "privilege_escalation.become_" + name + " " + o.ini,
		}
	}
	options := &becomeOptions{
		user: common("user", "user", "root"), exe: common("exe", "executable", cmp.Or(m.Exe, m.Name)),
		flags: common("flags", "flags", m.Flags), password: common("pass", "password", ""),
		prompts: own("prompt_l10n", "localized_prompts"), chdir: own("chdir", "chdir"), wrap: own("wrap_execution", "wrap_execution"),
	}
	options.password.vars = "ansible_become_password " + options.password.vars
	known, _ := d.methods.LoadOrStore(m, options)
	return known.(*becomeOptions)
}
