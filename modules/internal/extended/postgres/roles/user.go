// Package roles has the modules for PostgreSQL's roles, and for what they own and may do.
package roles

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// User is the module postgresql_user.
var User = module.Spec{
	Name:  "community.postgresql.postgresql_user",
	Doc:   "Creates, alters or drops a PostgreSQL role.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_user", Fields: []ir.Field{{Name: "user", Type: ir.Str}, {Name: "user_removed", Type: ir.Bool}, pg.Queries}},
	Main:   module.Func[userArgs](runUser),
}

type userArgs struct {
	pg.Login
	LoginDB                       string              `aliases:"db" default:"" doc:"The database to log in to."`
	User                          string              `aliases:"name" is:"required" doc:"The role."`
	State                         string              `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Password                      argspec.Opt[string] `is:"secret" doc:"Its password, or a hash of that. An empty one removes it."`
	Encrypted                     bool                `default:"true" doc:"Have the server store a hash."`
	NoPasswordChanges             bool                `default:"false" doc:"Of an existing role, look at the flags alone."`
	RoleAttrFlags                 string              `default:"" doc:"Flags such as CREATEDB,NOLOGIN."`
	Expires                       argspec.Opt[string] `doc:"When the password ends."`
	ConnLimit                     argspec.Opt[int]    `doc:"How many sessions it may have."`
	Comment                       argspec.Opt[string] `doc:"Its comment."`
	FailOnUser                    bool                `aliases:"fail_on_role" default:"true" doc:"Fail if it cannot be dropped."`
	Configuration                 *value.Dict         `default:"{}" doc:"Settings for its sessions."`
	ResetUnspecifiedConfiguration bool                `default:"false" doc:"Remove its other settings."`
	QuoteConfigurationValues      bool                `default:"true" doc:"If false, those values are written as SQL."`
}

// flagColumn is where the catalog keeps a flag, and what it then holds.
func flagColumn(flag string) (column string, set bool) {
	name, negated := strings.CutPrefix(flag, "NO")
	switch name {
	case "SUPERUSER":
		column = "rolsuper"
	case "LOGIN":
		column = "rolcanlogin"
	case "CREATEROLE", "CREATEDB", "INHERIT", "REPLICATION", "BYPASSRLS":
		column = "rol" + strings.ToLower(name)
	}
	return column, !negated
}

type role struct {
	*userArgs
	h     *module.Handle
	conn  *libpq.Conn
	flags []string
}

func runUser(h *module.Handle, a *userArgs) *value.Dict {
	suspects := []string{a.User, a.Password.V, a.Expires.V, a.RoleAttrFlags, a.Comment.V, a.SessionRole, a.Comment.V}
	for key, v := range a.Configuration.All() {
		suspects = append(suspects, key, value.Text(v))
	}
	a.Screen(h, suspects...)
	r := role{userArgs: a, h: h, conn: a.Connect(h, a.LoginDB)}
	defer r.conn.Close()
	r.conn.Atomic = true
	r.checkArgs()
	found, result := r.lookUp(), module.Fields("user", a.User)
	if a.State == "absent" {
		removed := (found != nil || a.User == "PUBLIC") && r.drop()
		if found != nil {
			module.Add(result, "user_removed", removed)
		}
		return module.Add(result, "changed", removed, "queries", r.conn.Queries)
	}
	if found == nil {
		found = r.create()
	} else {
		r.alter(found)
	}
	if a.Comment.V != pg.Cell(found, "comment") {
		r.conn.Failure = pg.FailsWith("Unable to add comment on role: ")
		r.conn.Change(pg.CommentOn("ROLE", libpq.Name(a.User), a.Comment.V))
	}
	r.configure(found)
	r.conn.Commit()
	return module.Add(result, "changed", r.conn.Changed(), "queries", r.conn.Queries)
}

func (r *role) checkArgs() {
	for key := range r.Configuration.All() {
		if r.QuoteConfigurationValues && strings.ContainsAny(key, `"'`) {
			r.h.Fail("The key of a configuration may not contain single or double quotes")
		}
	}
	var unknown []string
	for flag := range strings.SplitSeq(strings.ToUpper(r.RoleAttrFlags), ",") {
		if column, _ := flagColumn(flag); column == "" && flag != "" {
			unknown = append(unknown, flag)
		} else if flag != "" && !slices.Contains(r.flags, flag) {
			r.flags = append(r.flags, flag)
		}
	}
	if unknown != nil {
		r.h.Fail("Invalid role_attr_flags specified: " + strings.Join(unknown, " "))
	}
}

func (r *role) lookUp() *value.Dict {
	columns := "*" + pg.When(r.Comment.Given, ", shobj_description(oid, 'pg_authid') AS comment")
	if r.Expires.Given && !r.NoPasswordChanges && r.State == "present" {
		columns += ", rolvaliduntil IS DISTINCT FROM " + libpq.Text(r.Expires.V) + "::timestamptz AS expires_otherwise"
	}
	return r.conn.Row("SELECT " + columns + " FROM pg_catalog.pg_roles WHERE rolname = " + libpq.Text(r.User))
}

// limits are the clauses after the password, with the placeholder that results show.
func (r *role) limits() string {
	return pg.When(r.Expires.Given, " VALID UNTIL %(expires)s") + pg.When(r.ConnLimit.Given, " CONNECTION LIMIT "+strconv.Itoa(r.ConnLimit.V))
}

func (r *role) passwordClause() string {
	return " WITH " + pg.When(!r.Encrypted, "UN") + "ENCRYPTED PASSWORD %(password)s"
}

// send runs a statement whose clauses have placeholders. An error never quotes it, since that would show part of the password.
func (r *role) send(verb, clauses, failure string) {
	head := verb + " USER " + libpq.Name(r.User)
	r.conn.Prepare(head + clauses)
	_, err := r.conn.Try(head + strings.NewReplacer("%(password)s", libpq.Text(r.Password.V), "%(expires)s", libpq.Text(r.Expires.V)).Replace(clauses))
	if refusal, ok := errors.AsType[*libpq.Error](err); ok {
		const readOnly, unsupported = "25006", "0A000"
		if refusal.Position = 0; verb == "ALTER" && (refusal.Code == readOnly || refusal.Code == unsupported) {
			r.h.Fail(refusal.Message)
		}
	}
	if err != nil {
		r.h.Fail(failure + err.Error())
	}
}

func (r *role) create() *value.Dict {
	switch {
	case r.User == "PUBLIC" && r.Password.Given:
		r.h.Fail("cannot change the password for PUBLIC user")
	case r.User == "PUBLIC" && r.flags != nil:
		r.h.Fail("cannot change the role_attr_flags for PUBLIC user")
	case strings.HasPrefix(r.User, `"`) != strings.HasSuffix(r.User, `"`):
		r.h.Fail("The value of the user-field can't contain a double-quote in the end if it doesn't start with one and vice-versa.")
	case r.User == "PUBLIC" || strings.HasPrefix(r.User, `"`):
		r.h.Failf("Can't find user %s in 'pg_roles'", r.User)
	case strings.Contains(r.User, `"`):
		r.h.Fail("User escaped identifiers must escape extra quotes")
	}
	r.send("CREATE", pg.When(r.Password.V != "", r.passwordClause())+r.limits()+" "+strings.Join(r.flags, " "), "Unable to add user with given requirement due to : ")
	return module.Fields()
}

func (r *role) alter(found *value.Dict) {
	differs := slices.ContainsFunc(r.flags, func(flag string) bool {
		column, set := flagColumn(flag)
		return value.Truth(found.At(column)) != set
	})
	flags := strings.Join(r.flags, " ")
	clauses := pg.When(flags != "", " WITH "+flags)
	if !r.NoPasswordChanges {
		if r.Password.Given && !r.hasPassword() {
			if differs, clauses = true, r.passwordClause()+" "+flags; r.Password.V == "" {
				clauses = " WITH PASSWORD NULL " + flags
			}
		}
		clauses += r.limits()
		differs = differs || value.Truth(found.At("expires_otherwise")) || r.ConnLimit.Given && strconv.Itoa(r.ConnLimit.V) != pg.Cell(found, "rolconnlimit")
	}
	if differs {
		r.send("ALTER", clauses, "Task failed: Module failed: ")
	}
}

// hasPassword is false for a session that may not read the hashes, which then sets the password each time.
func (r *role) hasPassword() bool {
	answer, err := r.conn.Try("SELECT rolpassword, current_setting('password_encryption') FROM pg_catalog.pg_authid WHERE rolname = " + libpq.Text(r.User))
	if err != nil || len(answer.Rows) == 0 {
		return false
	}
	hashesWithMD5 := r.Encrypted && pg.Cell(answer.Rows[0], "current_setting") == "md5"
	return isPassword(pg.Cell(answer.Rows[0], "rolpassword"), r.Password.V, r.User, hashesWithMD5)
}

func (r *role) configure(found *value.Dict) {
	r.conn.Failure = pg.FailsWith("Unable to update configuration for '" + r.User + "' due to: ")
	alter, current := "ALTER ROLE "+libpq.Name(r.User), pg.SettingsIn(found.At("rolconfig"))
	for key := range current.All() {
		if r.ResetUnspecifiedConfiguration && !r.Configuration.Has(key) {
			r.conn.Change(alter + " RESET " + libpq.Name(key) + ";")
		}
	}
	for key, v := range r.Configuration.All() {
		wanted := value.Text(v)
		if current.Has(key) && pg.Cell(current, key) == wanted {
			continue
		}
		if r.QuoteConfigurationValues {
			wanted = libpq.Text(wanted)
		} else {
			wanted = pg.Phrase(r.h, "a value in configuration", wanted)
		}
		r.conn.Change(alter + " SET " + libpq.Name(key) + " TO " + wanted + ";")
	}
}

func (r *role) drop() bool {
	if r.h.Check {
		return true
	}
	sql := "DROP USER " + libpq.Name(r.User)
	r.conn.Prepare(sql)
	_, err := r.conn.Try(sql)
	if err == nil {
		r.conn.Commit()
	} else if r.FailOnUser {
		r.h.Fail("Unable to remove user: " + err.Error())
	}
	return err == nil
}
