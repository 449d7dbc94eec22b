package accounts

import (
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

const elsewhere = "Concerns another system than Linux, where it has no effect."

var userSpec = module.Spec{
	Name:  "ansible.builtin.user",
	Doc:   "Adds, changes and removes user accounts.",
	Check: true,
	Params: []argspec.Param{
		{Name: "name", Aliases: []string{"user"}, Required: true, Doc: "The user."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the account is to exist."},
		{Name: "uid", Type: argspec.Int, Doc: "Its number."},
		{Name: "uid_min", Type: argspec.Int, Doc: "The lowest number that a new account may get."},
		{Name: "uid_max", Type: argspec.Int, Doc: "The highest number that a new account may get."},
		{Name: "non_unique", Type: argspec.Bool, Default: false, Doc: "Allow a number that another account has."},
		{Name: "system", Type: argspec.Bool, Default: false, Doc: "Make a new account a system account."},
		{Name: "group", Doc: "The primary group."},
		{Name: "groups", Type: argspec.List, Elements: argspec.Str, Doc: "The other groups."},
		{Name: "append", Type: argspec.Bool, Default: false, Doc: "Keep the groups that are not listed."},
		{Name: "comment", Doc: "The full name or description."},
		{Name: "shell", Type: argspec.Path, Doc: "The login shell."},
		{Name: "home", Type: argspec.Path, Doc: "The home folder."},
		{Name: "create_home", Aliases: []string{"createhome"}, Type: argspec.Bool, Default: true, Doc: "Make the home folder if it is missing."},
		{Name: "move_home", Type: argspec.Bool, Default: false, Doc: "Move the content when `home` changes."},
		{Name: "skeleton", Doc: "The folder that a new home is copied from."},
		{Name: "umask", Doc: "The umask for a new home."},
		{Name: "seuser", Doc: "The SELinux user of a new account."},
		{Name: "password", NoLog: true, Doc: "The password's hash."},
		{Name: "update_password", Default: "always", Choices: []string{"always", "on_create"}, Doc: "When `password` is set."},
		{Name: "password_lock", Type: argspec.Bool, Doc: "Lock or unlock the password."},
		{Name: "password_expire_min", Type: argspec.Int, Doc: "Days before the password may be changed again."},
		{Name: "password_expire_max", Type: argspec.Int, Doc: "Days for which a password is valid."},
		{Name: "password_expire_warn", Type: argspec.Int, Doc: "Days of warning before it expires."},
		{Name: "password_expire_account_disable", Type: argspec.Int, Doc: "Days after it expires until the account is disabled."},
		{Name: "expires", Type: argspec.Float, Doc: "When the account expires, in seconds since 1970. A negative number means never."},
		{Name: "remove", Type: argspec.Bool, Default: false, Doc: "Remove the home and mail along with the account."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Remove an account that is in use, or overwrite its SSH key."},
		{Name: "local", Type: argspec.Bool, Doc: "Look only in /etc/passwd, and use libuser's tools."},
		{Name: "generate_ssh_key", Type: argspec.Bool, Doc: "Make an SSH key if there is none."},
		{Name: "ssh_key_type", Default: "rsa", Doc: "The kind of key."},
		{Name: "ssh_key_bits", Type: argspec.Int, Default: 0, Doc: "Its size; 0 leaves that to ssh-keygen."},
		{Name: "ssh_key_file", Type: argspec.Path, Doc: "Its file, from the home folder. By default `.ssh/id_TYPE`."},
		{Name: "ssh_key_comment", Doc: "Its comment. By default `ansible-generated on HOST`."},
		{Name: "ssh_key_passphrase", NoLog: true, Doc: "Its passphrase."},
		{Name: "login_class", Doc: elsewhere},
		{Name: "hidden", Type: argspec.Bool, Doc: elsewhere},
		{Name: "profile", Doc: elsewhere},
		{Name: "authorization", Doc: elsewhere},
		{Name: "role", Doc: elsewhere},
	},
	Result: &ir.Record{Name: "user", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "uid", Type: ir.Int}, {Name: "group", Type: ir.Int},
		{Name: "groups", Type: ir.Str}, {Name: "comment", Type: ir.Str}, {Name: "home", Type: ir.Str}, {Name: "shell", Type: ir.Str},
		{Name: "system", Type: ir.Bool}, {Name: "create_home", Type: ir.Bool}, {Name: "append", Type: ir.Bool},
		{Name: "move_home", Type: ir.Bool}, {Name: "force", Type: ir.Bool}, {Name: "remove", Type: ir.Bool},
		{Name: "password", Type: ir.Str}, {Name: "ssh_fingerprint", Type: ir.Str}, {Name: "ssh_key_file", Type: ir.Str},
		{Name: "ssh_public_key"}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "shadow-utils, ssh-keygen",
	Run:           manageUser,
}

func manageUser(h *module.Handle) *value.Dict {
	e := newEditor(h, "umask", "uid_min", "uid_max")
	e.reportsCode = true
	if h.Bool("append") && !h.Given("groups") {
		h.Warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups.")
	}
	e.checkPassword()
	result, user := module.Fields("name", e.name, "state", h.Str("state")), e.user()
	if h.Str("state") == "absent" {
		if user != nil {
			e.removeUser()
			module.Add(result, "force", h.Bool("force"), "remove", h.Bool("remove"))
		}
		return e.finish(result)
	}
	if user == nil {
		e.addUser()
		module.Add(result, "system", h.Bool("system"), "create_home", h.Bool("create_home"))
	} else {
		e.changeUser(user)
		module.Add(result, "append", h.Bool("append"), "move_home", h.Bool("move_home"))
	}
	if h.Given("password") {
		module.Add(result, "password", "NOT_LOGGING_PASSWORD")
	}
	if user = e.user(); user == nil {
		h.Fail("failed to look up user name: " + e.name)
	}
	module.Add(result, "uid", user.UID, "group", user.GID, "comment", user.Comment, "home", user.Home, "shell", user.Shell)
	if h.Given("groups") {
		module.Add(result, "groups", strings.Join(h.Strs("groups"), ","))
	}
	e.ensureHome(user)
	if h.Bool("generate_ssh_key") {
		e.ensureKey(user, result)
	}
	e.setAgeing()
	return e.finish(result)
}

func (e *editor) user() *module.User {
	if e.Bool("local") && e.localEntry("passwd") == nil {
		return nil
	}
	return e.LookupUser(e.name)
}

func (e *editor) removeUser() {
	e.exitIfChecking()
	switch {
	case usesBusyBox():
		e.run("", "deluser", append(platform.Flags(e.Handle, "remove", "--remove-home"), e.name)...)
	case e.Bool("local"):
		e.edit("userdel", platform.Flags(e.Handle, "remove", "-r")...)
	default:
		e.edit("userdel", platform.Flags(e.Handle, "force", "-f", "remove", "-r")...)
	}
}

func (e *editor) addUser() {
	e.exitIfChecking()
	if e.Given("group") {
		e.requireGroup(e.Str("group"))
	}
	groups := e.wantedGroups()
	// Older tools make no parents for a home.
	needsParents := e.Given("home") && e.Bool("create_home") && !e.IsDir(path.Dir(e.Str("home")))
	if needsParents {
		e.makeHome(e.Str("home"))
	}
	if usesBusyBox() {
		e.addWithBusyBox()
		e.changeMembership(groups, nil)
	} else if e.Bool("local") {
		e.edit("useradd", e.addOptions()...)
		e.changeMembership(groups, nil)
		e.expireLocally()
	} else {
		options := e.addOptions()
		if groups != nil {
			options = append(options, "-G", strings.Join(groups, ","))
		}
		if e.Given("expires") {
			options = append(options, "-e", e.expiryDate())
		}
		e.edit("useradd", options...)
	}
	if e.Given("password") {
		e.setPassword()
	}
	if user := e.user(); needsParents && user != nil {
		e.giveHome(e.Str("home"), user)
	}
}

func (e *editor) addOptions() []string {
	h, local := e.Handle, e.Bool("local")
	options := slices.Concat(e.uidOptions(), platform.Flags(h, "system", "-r"), e.limits("uid_min", "uid_max"),
		platform.Options(h, "seuser", "-Z", "group", "-g", "comment", "-c", "home", "-d", "shell", "-s", "password_expire_account_disable", "-f"))
	// The tools refuse to make the user's own group if it is there already.
	if ownGroupExists := !e.Given("group") && e.findGroup(e.name) != nil; ownGroupExists && local {
		options = append(options, "-n")
	} else if ownGroupExists {
		options = append(options, "-N")
	}
	if !e.Bool("create_home") {
		return append(options, "-M")
	}
	if !local {
		options = append(options, "-m")
	}
	return slices.Concat(options, platform.Options(h, "skeleton", "-k"), e.limits("umask"))
}

func (e *editor) addWithBusyBox() {
	for _, param := range []string{"expires", "seuser", "password_expire_account_disable"} {
		if e.Given(param) {
			e.Refuse(param + " with BusyBox's adduser")
		}
	}
	options := slices.Concat([]string{"-D"}, platform.Flags(e.Handle, "system", "-S"), e.limits("umask", "uid_min", "uid_max"),
		platform.Options(e.Handle, "uid", "-u", "group", "-G", "comment", "-g", "home", "-h", "shell", "-s", "skeleton", "-k"))
	if !e.Bool("create_home") {
		options = append(options, "-H")
	}
	e.run("", "adduser", append(options, e.name)...)
}

func (e *editor) uidOptions() []string {
	if !e.Given("uid") {
		return nil
	}
	return append([]string{"-u", e.Str("uid")}, platform.Flags(e.Handle, "non_unique", "-o")...)
}

func (e *editor) changeUser(user *module.User) {
	var options []string
	if e.Given("uid") && e.Int("uid") != user.UID {
		options = e.uidOptions()
	}
	if e.Given("group") {
		if group := e.requireGroup(e.Str("group")); group.GID != user.GID {
			options = append(options, "-g", strconv.Itoa(group.GID))
		}
	}
	for _, field := range [...]struct{ param, flag, now string }{{"comment", "-c", user.Comment}, {"shell", "-s", user.Shell}, {"home", "-d", user.Home}} {
		if e.Given(field.param) && e.Str(field.param) != field.now {
			if options = append(options, field.flag, e.Str(field.param)); field.param == "home" && e.Bool("move_home") {
				options = append(options, "-m")
			}
		}
	}
	// ansible-core 2.20 sets this one, and reports a change, whatever it was.
	options = append(options, platform.Options(e.Handle, "password_expire_account_disable", "-f")...)
	newExpiry := e.Given("expires") && e.expiryDay() != e.shadow().expires
	if newExpiry && !e.Bool("local") {
		options = append(options, "-e", e.expiryDate())
	}
	newPassword, lock := e.passwordChange(user)
	options = append(options, lock...)

	join, leave := e.membershipChange()
	oneByOne := len(join)+len(leave) > 0 && (e.Bool("local") || usesBusyBox())
	if len(join)+len(leave) > 0 && !oneByOne {
		options = slices.Concat(options, platform.Flags(e.Handle, "append", "-a"), []string{"-G", strings.Join(e.wantedGroups(), ",")})
	}
	if options != nil {
		e.edit("usermod", options...)
	}
	if oneByOne {
		e.changeMembership(join, leave)
	}
	if newExpiry && e.Bool("local") {
		e.expireLocally()
	}
	if newPassword {
		e.setPassword()
	}
}

const secondsPerDay = 86400

// expiryDay counts days since 1970, as /etc/shadow does.
func (e *editor) expiryDay() int {
	if e.Float("expires") < 0 {
		return never
	}
	return int(e.Float("expires") / secondsPerDay)
}

func (e *editor) expiryDate() string {
	if e.expiryDay() == never {
		return ""
	}
	return time.Unix(int64(e.Float("expires")), 0).UTC().Format(time.DateOnly)
}

func (e *editor) expireLocally() {
	if e.Given("expires") {
		e.edit("chage", "-E", strconv.Itoa(e.expiryDay()))
	}
}
