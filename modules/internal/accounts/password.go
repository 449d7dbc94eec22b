package accounts

import (
	"strconv"
	"strings"

	"playc/ir/value/pypath"
	"playc/modules/module"
)

// never is an empty number in /etc/shadow.
const never = -1

// shadowEntry is what the shadow database holds of a user.
type shadowEntry struct {
	known                   bool
	password                string
	min, max, warn, expires int
}

func (e *editor) shadow() shadowEntry {
	fields := e.localEntry("shadow")
	if getent := e.Which("getent"); fields == nil && getent != "" {
		fields = strings.Split(e.Query(getent, "shadow", e.name).Stdout, ":")
	}
	if len(fields) < 8 {
		return shadowEntry{}
	}
	days := func(i int) int {
		if n, err := strconv.Atoi(fields[i]); err == nil {
			return n
		}
		return never
	}
	return shadowEntry{true, fields[1], days(3), days(4), days(5), days(7)}
}

// checkPassword refuses what would corrupt the line given to chpasswd, and warns of a password in the clear.
func (e *editor) checkPassword() {
	password := e.Str("password")
	if strings.ContainsAny(password, ":\n") && e.Str("state") == "present" {
		e.Fail("the password must be a hash, which has no colon or line break: see the password_hash filter", "name", e.name)
	}
	if password == "" || password == "!" || strings.Trim(password, "*") == "" {
		return
	}
	fields := strings.Split(password, "$")
	length := 0
	if len(fields) > 2 {
		length = map[string]int{"1": 22, "5": 43, "6": 86, "y": 43}[fields[1]]
	}
	digest := fields[len(fields)-1]
	if len(fields) < 3 || strings.ContainsAny(password, "*!") || length != 0 && len(digest) != length || pypath.Match("*[!a-zA-Z0-9./=]*", digest) {
		e.Warn("The input password appears not to have been hashed. The 'password' argument must be encrypted for this module to work properly.")
	}
}

// passwordChange says whether the hash must be set, and else which option locks or unlocks it.
func (e *editor) passwordChange(user *module.User) (set bool, lock []string) {
	if !e.Given("password") && !e.Given("password_lock") {
		return false, nil
	}
	current := user.Password
	if len(current) < 2 {
		current = e.shadow().password
	}
	locked := strings.HasPrefix(current, "!")
	switch {
	case e.Given("password") && e.Str("update_password") == "always" && strings.TrimLeft(current, "!") != strings.TrimLeft(e.Str("password"), "!"):
		return true, nil
	case e.Bool("password_lock") && !locked:
		return false, []string{"-L"}
	case e.Given("password_lock") && !e.Bool("password_lock") && locked:
		return false, []string{"-U"}
	}
	return false, nil
}

// setPassword uses chpasswd, since usermod would show the hash to everyone in its arguments.
func (e *editor) setPassword() {
	hash := e.Str("password")
	if e.Bool("password_lock") {
		hash = "!" + hash
	}
	e.run(e.name+":"+hash+"\n", "chpasswd", "-e")
}

func (e *editor) setAgeing() {
	if !e.Given("password_expire_min") && !e.Given("password_expire_max") && !e.Given("password_expire_warn") {
		return
	}
	entry := e.shadow()
	var options []string
	for _, field := range [...]struct {
		param, flag string
		now         int
	}{{"password_expire_min", "-m", entry.min}, {"password_expire_max", "-M", entry.max}, {"password_expire_warn", "-W", entry.warn}} {
		if e.Given(field.param) && e.Int(field.param) != field.now {
			options = append(options, field.flag, e.Str(field.param))
		}
	}
	if !entry.known {
		e.Warn("The password's ageing was left alone: no shadow entry of " + e.name + " can be read.")
	} else if options != nil {
		e.run("", "chage", append(options, e.name)...)
	}
}
