package accounts

import (
	"slices"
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

func (e userEditor) shadow() shadowEntry {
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
func (e userEditor) checkPassword() {
	password := e.args.Password.V
	if strings.ContainsAny(password, ":\n") && e.args.State == "present" {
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
func (e userEditor) passwordChange(user *module.User) (set bool, lock []string) {
	if !e.args.Password.Given && !e.args.PasswordLock.Given {
		return false, nil
	}
	current := user.Password
	if len(current) < 2 {
		current = e.shadow().password
	}
	locked := strings.HasPrefix(current, "!")
	switch {
	case e.args.Password.Given && e.args.UpdatePassword == "always" && strings.TrimLeft(current, "!") != strings.TrimLeft(e.args.Password.V, "!"):
		return true, nil
	case e.args.PasswordLock.V && !locked:
		return false, []string{"-L"}
	case e.args.PasswordLock.Given && !e.args.PasswordLock.V && locked:
		return false, []string{"-U"}
	}
	return false, nil
}

// setPassword uses chpasswd, since usermod would show the hash to everyone in its arguments.
func (e userEditor) setPassword() {
	hash := e.args.Password.V
	if e.args.PasswordLock.V {
		hash = "!" + hash
	}
	e.run(e.name+":"+hash+"\n", "chpasswd", "-e")
}

func (e userEditor) setAgeing() {
	if !e.args.PasswordExpireMin.Given && !e.args.PasswordExpireMax.Given && !e.args.PasswordExpireWarn.Given {
		return
	}
	entry := e.shadow()
	options := slices.Concat(differing("-m", e.args.PasswordExpireMin, entry.min), differing("-M", e.args.PasswordExpireMax, entry.max),
		differing("-W", e.args.PasswordExpireWarn, entry.warn))
	if !entry.known {
		e.Warn("The password's ageing was left alone: no shadow entry of " + e.name + " can be read.")
	} else if options != nil {
		e.run("", "chage", append(options, e.name)...)
	}
}
