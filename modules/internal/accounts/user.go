package accounts

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type userArgs struct {
	Name                         string               `aliases:"user" is:"required" doc:"The user."`
	State                        string               `default:"present" choices:"absent|present" doc:"Whether the account is to exist."`
	UID                          argspec.Opt[int]     `doc:"Its number."`
	UIDMin                       argspec.Opt[int]     `doc:"The lowest number that a new account may get."`
	UIDMax                       argspec.Opt[int]     `doc:"The highest number that a new account may get."`
	NonUnique                    bool                 `default:"false" doc:"Allow a number that another account has."`
	System                       bool                 `default:"false" doc:"Make a new account a system account."`
	Group                        argspec.Opt[string]  `doc:"The primary group."`
	Groups                       []string             `doc:"The other groups."`
	Append                       bool                 `default:"false" doc:"Keep the groups that are not listed."`
	Comment                      argspec.Opt[string]  `doc:"The full name or description."`
	Shell                        argspec.Opt[string]  `type:"path" doc:"The login shell."`
	Home                         argspec.Opt[string]  `type:"path" doc:"The home folder."`
	CreateHome                   bool                 `aliases:"createhome" default:"true" doc:"Make the home folder if it is missing."`
	MoveHome                     bool                 `default:"false" doc:"Move the content when 'home' changes."`
	Skeleton                     argspec.Opt[string]  `doc:"The folder that a new home is copied from."`
	Umask                        argspec.Opt[string]  `doc:"The umask for a new home."`
	Seuser                       argspec.Opt[string]  `doc:"The SELinux user of a new account."`
	Password                     argspec.Opt[string]  `is:"secret" doc:"The password's hash."`
	UpdatePassword               string               `default:"always" choices:"always|on_create" doc:"When 'password' is set."`
	PasswordLock                 argspec.Opt[bool]    `doc:"Lock or unlock the password."`
	PasswordExpireMin            argspec.Opt[int]     `doc:"Days before the password may be changed again."`
	PasswordExpireMax            argspec.Opt[int]     `doc:"Days for which a password is valid."`
	PasswordExpireWarn           argspec.Opt[int]     `doc:"Days of warning before it expires."`
	PasswordExpireAccountDisable argspec.Opt[int]     `doc:"Days after it expires until the account is disabled."`
	Expires                      argspec.Opt[float64] `doc:"When the account expires, in seconds since 1970. A negative number means never."`
	Remove                       bool                 `default:"false" doc:"Remove the home and mail along with the account."`
	Force                        bool                 `default:"false" doc:"Remove an account that is in use, or overwrite its SSH key."`
	Local                        bool                 `doc:"Look only in /etc/passwd, and use libuser's tools."`
	GenerateSSHKey               bool                 `doc:"Make an SSH key if there is none."`
	SSHKeyType                   string               `default:"rsa" doc:"The kind of key."`
	SSHKeyBits                   int                  `default:"0" doc:"Its size; 0 leaves that to ssh-keygen."`
	SSHKeyFile                   string               `type:"path" doc:"Its file, from the home folder. By default '.ssh/id_TYPE'."`
	SSHKeyComment                argspec.Opt[string]  `doc:"Its comment. By default 'ansible-generated on HOST'."`
	SSHKeyPassphrase             string               `is:"secret" doc:"Its passphrase."`
	LoginClass                   string               `is:"inert" doc:"Concerns another system than Linux, where it has no effect."`
	Hidden                       bool                 `is:"inert" doc:"Concerns another system than Linux, where it has no effect."`
	Profile                      string               `is:"inert" doc:"Concerns another system than Linux, where it has no effect."`
	Authorization                string               `is:"inert" doc:"Concerns another system than Linux, where it has no effect."`
	Role                         string               `is:"inert" doc:"Concerns another system than Linux, where it has no effect."`
}

var userSpec = module.Spec{
	Name:  "ansible.builtin.user",
	Doc:   "Adds, changes and removes user accounts.",
	Check: true,
	Result: &ir.Record{Name: "user", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "uid", Type: ir.Int}, {Name: "group", Type: ir.Int},
		{Name: "groups", Type: ir.Str}, {Name: "comment", Type: ir.Str}, {Name: "home", Type: ir.Str}, {Name: "shell", Type: ir.Str},
		{Name: "system", Type: ir.Bool}, {Name: "create_home", Type: ir.Bool}, {Name: "append", Type: ir.Bool},
		{Name: "move_home", Type: ir.Bool}, {Name: "force", Type: ir.Bool}, {Name: "remove", Type: ir.Bool},
		{Name: "password", Type: ir.Str}, {Name: "ssh_fingerprint", Type: ir.Str}, {Name: "ssh_key_file", Type: ir.Str},
		{Name: "ssh_public_key"}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "shadow-utils, ssh-keygen; stand-ins for libuser and BusyBox",
	Main:          module.Func[userArgs](manageUser),
}

type userEditor struct {
	*editor
	args *userArgs
}

func (a *userArgs) umask() limit { return limit{"umask", a.Umask} }

func (a *userArgs) limits() []limit {
	return []limit{a.umask(), {"uid_min", a.UIDMin}, {"uid_max", a.UIDMax}}
}

func manageUser(h *module.Handle, args *userArgs) *value.Dict {
	e := userEditor{newEditor(h, args.Name, args.Local, args.limits()...), args}
	e.reportsCode = true
	if args.Append && args.Groups == nil {
		h.Warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups.")
	}
	if seconds := args.Expires.V; math.IsNaN(seconds) || math.Abs(seconds) > lastSecond {
		h.Failf("Invalid value for 'expires' %s: it is no time that a date can show", value.FormatFloat(seconds))
	}
	e.checkPassword()
	result, user := module.Fields("name", e.name, "state", args.State), e.user()
	if args.State == "absent" {
		if user != nil {
			e.removeUser()
			module.Add(result, "force", args.Force, "remove", args.Remove)
		}
		return e.finish(result)
	}
	if user == nil {
		e.addUser()
		module.Add(result, "system", args.System, "create_home", args.CreateHome)
	} else {
		e.changeUser(user)
		module.Add(result, "append", args.Append, "move_home", args.MoveHome)
	}
	if args.Password.Given {
		module.Add(result, "password", "NOT_LOGGING_PASSWORD")
	}
	if user = e.user(); user == nil {
		h.Fail("failed to look up user name: " + e.name)
	}
	module.Add(result, "uid", user.UID, "group", user.GID, "comment", user.Comment, "home", user.Home, "shell", user.Shell)
	if args.Groups != nil {
		module.Add(result, "groups", strings.Join(args.Groups, ","))
	}
	e.ensureHome(user)
	if args.GenerateSSHKey {
		e.ensureKey(user, result)
	}
	e.setAgeing()
	return e.finish(result)
}

func (e userEditor) user() *module.User {
	if e.local && e.localEntry("passwd") == nil {
		return nil
	}
	return e.LookupUser(e.name)
}

func (e userEditor) removeUser() {
	e.exitIfChecking()
	switch {
	case usesBusyBox():
		e.run("", "deluser", append(platform.Flag("--remove-home", e.args.Remove), e.name)...)
	case e.local:
		e.edit("userdel", platform.Flag("-r", e.args.Remove)...)
	default:
		e.edit("userdel", slices.Concat(platform.Flag("-f", e.args.Force), platform.Flag("-r", e.args.Remove))...)
	}
}

func (e userEditor) addUser() {
	e.exitIfChecking()
	if e.args.Group.Given {
		e.requireGroup(e.args.Group.V)
	}
	groups := e.wantedGroups()
	// Older tools make no parents for a home.
	needsParents := e.args.Home.Given && e.args.CreateHome && !e.IsDir(path.Dir(e.args.Home.V))
	if needsParents {
		e.makeHome(e.args.Home.V)
	}
	if usesBusyBox() {
		e.addWithBusyBox()
		e.changeMembership(groups, nil)
	} else if e.local {
		e.edit("useradd", e.addOptions()...)
		e.expireLocally()
		e.changeMembership(groups, nil)
	} else {
		options := e.addOptions()
		if groups != nil {
			options = append(options, "-G", strings.Join(groups, ","))
		}
		if e.args.Expires.Given {
			options = append(options, "-e", e.expiryDate())
		}
		e.edit("useradd", options...)
	}
	if e.args.Password.Given {
		e.setPassword()
	}
	if user := e.user(); needsParents && user != nil {
		e.giveHome(e.args.Home.V, user)
	}
}

func (e userEditor) addOptions() []string {
	options := slices.Concat(e.uidOptions(), platform.Flag("-r", e.args.System), overrides(e.args.limits()[1:]...),
		platform.Option("-Z", e.args.Seuser), platform.Option("-g", e.args.Group), platform.Option("-c", e.args.Comment),
		platform.Option("-d", e.args.Home), platform.Option("-s", e.args.Shell), platform.Option("-f", e.args.PasswordExpireAccountDisable))
	// The tools refuse to make the user's own group if it is there already.
	if ownGroupExists := !e.args.Group.Given && e.findGroup(e.name) != nil; ownGroupExists && e.local {
		options = append(options, "-n")
	} else if ownGroupExists {
		options = append(options, "-N")
	}
	if !e.args.CreateHome {
		return append(options, "-M")
	}
	if !e.local {
		options = append(options, "-m")
	}
	return slices.Concat(options, platform.Option("-k", e.args.Skeleton), overrides(e.args.umask()))
}

func (e userEditor) addWithBusyBox() {
	if e.args.Expires.Given || e.args.Seuser.Given || e.args.PasswordExpireAccountDisable.Given {
		e.Refuse("expires, seuser or password_expire_account_disable with BusyBox's adduser")
	}
	options := slices.Concat([]string{"-D"}, platform.Flag("-S", e.args.System), overrides(e.args.limits()...),
		platform.Option("-u", e.args.UID), platform.Option("-G", e.args.Group), platform.Option("-g", e.args.Comment),
		platform.Option("-h", e.args.Home), platform.Option("-s", e.args.Shell), platform.Option("-k", e.args.Skeleton))
	if !e.args.CreateHome {
		options = append(options, "-H")
	}
	e.run("", "adduser", append(options, e.name)...)
}

func (e userEditor) uidOptions() []string {
	if !e.args.UID.Given {
		return nil
	}
	return append([]string{"-u", strconv.Itoa(e.args.UID.V)}, platform.Flag("-o", e.args.NonUnique)...)
}

func (e userEditor) changeUser(user *module.User) {
	var options []string
	if e.args.UID.Given && e.args.UID.V != user.UID {
		options = e.uidOptions()
	}
	if e.args.Group.Given {
		if group := e.requireGroup(e.args.Group.V); group.GID != user.GID {
			options = append(options, "-g", strconv.Itoa(group.GID))
		}
	}
	options = slices.Concat(options, differing("-c", e.args.Comment, user.Comment), differing("-s", e.args.Shell, user.Shell))
	if home := differing("-d", e.args.Home, user.Home); home != nil {
		options = slices.Concat(options, home, platform.Flag("-m", e.args.MoveHome))
	}
	// ansible-core 2.20 sets this one, and reports a change, whatever it was.
	options = append(options, platform.Option("-f", e.args.PasswordExpireAccountDisable)...)
	newExpiry := e.args.Expires.Given && e.expiryDay() != e.shadow().expires
	if newExpiry && !e.local {
		options = append(options, "-e", e.expiryDate())
	}
	newPassword, lock := e.passwordChange(user)
	options = append(options, lock...)

	join, leave := e.membershipChange()
	oneByOne := len(join)+len(leave) > 0 && (e.local || usesBusyBox())
	if len(join)+len(leave) > 0 && !oneByOne {
		options = slices.Concat(options, platform.Flag("-a", e.args.Append), []string{"-G", strings.Join(e.wantedGroups(), ",")})
	}
	if options != nil {
		e.edit("usermod", options...)
	}
	if newExpiry && e.local {
		e.expireLocally()
	}
	if oneByOne {
		e.changeMembership(join, leave)
	}
	if newPassword {
		e.setPassword()
	}
}

// differing returns the option that sets a field, unless the account has that value.
func differing[T comparable](flag string, wanted argspec.Opt[T], now T) []string {
	if wanted.V == now {
		return nil
	}
	return platform.Option(flag, wanted)
}

const (
	secondsPerDay = 86400
	lastSecond    = 1 << 55 // whose year still fits the C library's int
)

// expiryDay counts days since 1970, as /etc/shadow does.
func (e userEditor) expiryDay() int {
	if e.args.Expires.V < 0 {
		return never
	}
	return int(e.args.Expires.V / secondsPerDay)
}

func (e userEditor) expiryDate() string {
	if e.expiryDay() == never {
		return ""
	}
	return time.Unix(int64(e.args.Expires.V), 0).UTC().Format(time.DateOnly)
}

func (e userEditor) expireLocally() {
	if e.args.Expires.Given {
		e.edit("chage", "-E", strconv.Itoa(e.expiryDay()))
	}
}
