package mysql

import (
	"cmp"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/internal/extended/mysql/grants"
	"playc/modules/module"
)

var userSpec = module.Spec{
	Name: "community.mysql.mysql_user", Aliases: []string{"ansible.mysql.mysql_user"},
	Doc:   "Creates, alters or drops an account of MariaDB or MySQL, with its privileges.",
	Check: true, TestedAgainst: servers,
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"append_privs", "subtract_privs"}}},
	Result: &ir.Record{Name: "mysql_user", Fields: []ir.Field{{Name: "user", Type: ir.Str}, {Name: "password_changed"}, {Name: "attributes"}}},
	Main:   module.Func[userArgs](runUser),
}

type userArgs struct {
	client.Login
	Secret
	Privileges
	Name                   string            `aliases:"user" is:"required" doc:"The user."`
	Host                   string            `default:"localhost" doc:"The host that it connects from."`
	HostAll                bool              `default:"false" doc:"Take all of the user's existing accounts."`
	State                  string            `default:"present" choices:"absent|present" doc:"Whether it exists."`
	UpdatePassword         string            `default:"always" choices:"always|on_create|on_new_username" doc:"When to set the password. With on_new_username, a new account gets that of the user's others."`
	PasswordExpire         string            `choices:"now|never|default|interval" is:"secret" doc:"When the password ends."`
	PasswordExpireInterval argspec.Opt[int]  `is:"secret" doc:"The days of that interval."`
	TLSRequires            *value.Dict       `doc:"What it needs of TLS: SSL, X509, CIPHER, ISSUER or SUBJECT. Without this, nothing."`
	ResourceLimits         *value.Dict       `doc:"Limits such as MAX_QUERIES_PER_HOUR."`
	Attributes             *value.Dict       `doc:"Attributes for MySQL to keep. None removes one."`
	Locked                 argspec.Opt[bool] `doc:"Whether it is barred from logging in."`
	CheckImplicitAdmin     bool              `default:"false" doc:"First try root with no password."`
	SQLLogBin              bool              `default:"true" doc:"If false, the changes stay out of the binary log."`
	ForceContext           bool              `default:"false" doc:"Work in the database mysql, for replication filters."`
	SessionVars            *value.Dict       `doc:"Variables to set first."`
}

// userEdit brings accounts in line with a task, and keeps what the result tells of that.
type userEdit struct {
	*userArgs
	account
	wanted grants.List

	changed         bool
	message         string
	passwordChanged value.Value
	finalAttributes *value.Dict
}

func (e *userEdit) note(message string) { e.changed, e.message = true, message }

func runUser(h *module.Handle, a *userArgs) *value.Dict {
	if a.PasswordExpireInterval.V < 0 {
		h.Fail("password_expire_interval value should be positive number")
	}
	a.check(h)
	conn, _ := connect(h, &a.Login, when(a.ForceContext, "mysql"), a.CheckImplicitAdmin, badLogin)
	defer conn.Close()
	if !a.SQLLogBin {
		keepOutOfBinlog(h, conn)
	}
	setSession(h, conn, a.SessionVars)
	named := account{h, conn, a.Name, strings.ToLower(a.Host)}
	e := userEdit{userArgs: a, account: named, wanted: a.parse(h, conn), message: "User unchanged", passwordChanged: value.False}
	rows := e.ask("SELECT Host AS host, plugin, authentication_string, " + tlsColumns + " FROM mysql.user WHERE User = " + conn.Text(a.Name) +
		when(!a.HostAll, " AND Host = "+conn.Text(e.host)))
	if a.State == "present" && a.Attributes.Len() > 0 && conn.MariaDB {
		h.Fail("user attributes were specified but the server does not support user attributes")
	}
	for _, row := range rows {
		if e.host = cell(row, "host"); a.State == "present" {
			e.mend(row)
		} else {
			e.change("DROP USER IF EXISTS " + e.String())
			e.note("User deleted")
		}
	}
	switch e.account = named; {
	case len(rows) > 0:
	case a.State == "absent":
		e.message = "User doesn't exist"
	default:
		e.create()
	}
	if a.State == "present" && a.ResourceLimits.Len() > 0 {
		e.limit()
	}
	return module.Fields("changed", e.changed, "user", a.Name, "msg", e.message, "password_changed", e.passwordChanged, "attributes", e.finalAttributes)
}

func (e *userEdit) create() {
	if e.HostAll {
		e.h.Fail("host_all parameter cannot be used when adding a user")
	}
	if e.note("User added"); e.h.Check {
		e.passwordChanged, e.finalAttributes = value.None, e.Attributes
		return
	}
	secret, inherited := e.firstSecret()
	identified := ""
	if e.passwordChanged = value.Bool(!inherited); secret.Password != "" {
		identified = secret.byPassword(e.conn)
	} else if secret.Plugin != "" {
		identified = secret.byPlugin(e.conn)
	}
	// An account that is to be locked never is open, even if a grant fails.
	e.identify(e.account, "CREATE USER "+e.String()+" "+identified+" "+e.require(e.TLSRequires)+when(e.Locked.V, " ACCOUNT LOCK"))
	if e.PasswordExpire != "" {
		e.expire()
	}
	e.grantNew(e.account, e.wanted)
	if e.Attributes.Len() > 0 {
		e.setAttributes(e.Attributes)
		e.finalAttributes = e.attributes()
	}
}

func (e *userEdit) firstSecret() (secret Secret, inherited bool) {
	if e.UpdatePassword != "on_new_username" {
		return e.Secret, false
	}
	others := e.ask("SELECT DISTINCT plugin, authentication_string FROM mysql.user WHERE User = " + e.conn.Text(e.user))
	if len(others) == 1 {
		secret = e.Secret
		secret.Password, secret.Plugin, secret.PluginHashString = "", cell(others[0], "plugin"), cell(others[0], "authentication_string")
		return secret, true
	} else if len(others) > 1 {
		e.h.Warn("An account with the username " + e.user + " has a different password than the others existing accounts. Thus on_new_username can't decide " +
			"which password to reuse so it will use your provided password instead. If no password is provided, the account will have an empty password!")
	}
	return e.Secret, false
}

func (e *userEdit) mend(row *value.Dict) {
	setsSecret := e.UpdatePassword == "always"
	if setsSecret && e.Password != "" {
		e.updatePassword(row)
	}
	if e.PasswordExpire != "" && !e.h.Check && !e.expiresAsWanted() { // of which the reference's check mode says nothing
		e.expire()
		e.changed, e.passwordChanged = true, value.True
	}
	if setsSecret && e.Plugin != "" && e.pluginDiffers(e.row("plugin, authentication_string")) {
		e.identify(e.account, "ALTER USER "+e.String()+" "+e.byPlugin(e.conn))
		e.changed, e.passwordChanged = true, value.True
	}
	if e.wanted != nil {
		changed, message := e.update(e.account, e.wanted)
		e.changed, e.message = e.changed || changed, cmp.Or(message, e.message)
	}
	if e.finalAttributes = module.Fields(); !e.conn.MariaDB {
		e.updateAttributes()
	}
	if e.Locked.Given && e.Locked.V != e.locked() {
		e.alter("ACCOUNT " + when(!e.Locked.V, "UN") + "LOCK")
		e.note("User " + when(e.h.Check, "will be ") + when(!e.Locked.V, "un") + "locked")
	}
	if wanted := e.require(e.TLSRequires); wanted != e.require(requirements(row)) {
		e.alter(wanted)
		e.note("TLS requires updated")
	}
}

func (e *userEdit) updatePassword(row *value.Dict) {
	if !isNativeHash(e.nativeHash()) {
		e.h.Fail("encrypted was specified however it does not appear to be a valid hash expecting: *SHA1(SHA1(your_password))")
	}
	if cell(row, "authentication_string") != e.nativeHash() {
		e.alter(e.byPassword(e.conn))
		e.note("Password updated" + when(!e.h.Check, " (new style)"))
		e.passwordChanged = value.True
	}
}

func (e *userEdit) expiresAsWanted() bool {
	if e.PasswordExpire == "now" {
		return cell(e.row("password_expired"), "password_expired") == "Y"
	}
	if e.PasswordExpire == "interval" && !e.PasswordExpireInterval.Given {
		return false
	}
	source := "password_lifetime, -1) FROM mysql.user"
	if e.conn.MariaDB {
		source = "JSON_VALUE(Priv, '$.password_lifetime'), -1) FROM mysql.global_priv"
	}
	days := map[string]int{"default": -1, "never": 0, "interval": e.PasswordExpireInterval.V}[e.PasswordExpire]
	return firsts(e.ask("SELECT IFNULL(" + source + e.where()))[0] == fmt.Sprint(days)
}

func (e *userEdit) expire() {
	if e.PasswordExpire == "interval" && !e.PasswordExpireInterval.Given { // only now, as in the reference, which has made the account by then
		e.h.Fail("the days are missing: give password_expire_interval")
	}
	e.alter("PASSWORD EXPIRE" + map[string]string{
		"never": " NEVER", "default": " DEFAULT", "interval": fmt.Sprintf(" INTERVAL %d DAY", e.PasswordExpireInterval.V),
	}[e.PasswordExpire])
}

func (e *userEdit) setAttributes(attributes *value.Dict) {
	text, err := pyjson.Encode(attributes, pyjson.Options{})
	e.h.Must(err)
	e.alter("ATTRIBUTE " + e.conn.Text(text))
}

func (e *userEdit) updateAttributes() {
	e.finalAttributes = e.attributes()
	final, news, told := module.Fields().Update(e.finalAttributes), module.Fields(), []string(nil)
	for key, v := range e.Attributes.All() {
		if current, ok := final.Get(key); ok && value.Equal(current, v) {
			continue
		}
		news.Set(key, v)
		if told = append(told, key+": "+value.Text(v)); v == value.None {
			final.Delete(key)
		} else {
			final.Set(key, v)
		}
	}
	if told == nil {
		return
	}
	e.setAttributes(news)
	e.note("Attributes updated: " + strings.Join(told, ", "))
	if e.finalAttributes = final; !e.h.Check {
		e.finalAttributes = e.attributes()
	} else if final.Len() == 0 {
		e.finalAttributes = nil
	}
}

func (e *userEdit) limit() {
	if e.ResourceLimits.Has("MAX_STATEMENT_TIME") && !e.conn.MariaDB {
		e.h.Fail("MAX_STATEMENT_TIME resource limit is only supported by MariaDB.")
	}
	current, clause := e.limits(), ""
	if current == nil && e.h.Check {
		e.changed = true
		return
	} else if current == nil {
		e.h.Failf("resource_limits are set for one host, and there is no account %s", e.account)
	}
	for name, v := range e.ResourceLimits.All() {
		if !current.Has(name) {
			e.h.Failf("resource_limits: key '%s' is unsupported.", name)
		}
		n, isNumber := value.AsFloat(typed(value.Text(v)))
		if !isNumber {
			e.h.Failf("Can't convert value '%s' to integer.", value.Text(v))
		}
		if !value.Equal(value.Int(n), current.At(name)) {
			clause += fmt.Sprintf(" %s %d", name, int64(n))
		}
	}
	if clause != "" {
		e.alter("WITH" + clause)
		e.changed = true
	}
}
