package replication

import (
	"errors"
	"fmt"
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

// Subscription is the module postgresql_subscription.
var Subscription = module.Spec{
	Name:  "community.postgresql.postgresql_subscription",
	Doc:   "Creates, alters, refreshes or drops a PostgreSQL subscription.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_subscription", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "exists", Type: ir.Bool}, {Name: "initial_state"}, {Name: "final_state"}, pg.Queries,
	}},
	Main: module.Func[subscriptionArgs](runSubscription),
}

type subscriptionArgs struct {
	pg.Login
	LoginDB      string              `aliases:"db" is:"required" doc:"The database."`
	Name         string              `is:"required" doc:"The subscription."`
	State        string              `default:"present" choices:"absent|present|refresh" doc:"What to do with it."`
	Publications []string            `doc:"The publications that it follows."`
	Connparams   *value.Dict         `doc:"How it reaches their server. A password among these is masked in all output."`
	Subsparams   *value.Dict         `doc:"Its settings. Of an existing one, enabled and slot_name are kept up."`
	Owner        string              `doc:"The role that owns it."`
	Comment      argspec.Opt[string] `doc:"Its comment."`
	Cascade      bool                `default:"false" doc:"Also drop what depends on it."`
}

// runSubscription leaves the password in a result, where tasks read it and the controller masks it for output. A failure may quote it anywhere.
func runSubscription(h *module.Handle, a *subscriptionArgs) (result *value.Dict) {
	defer func() {
		if result == nil {
			h.Hide(pg.Cell(a.Connparams, "password"))
			h.Hide(pg.Cell(a.Connparams, "sslpassword"))
		}
	}()
	settings := strings.Join(pg.Assignments(a.Subsparams, func(v value.Value) string {
		if _, isBool := v.(value.Bool); isBool {
			return strings.ToLower(value.Text(v))
		}
		return value.Text(v)
	}), ", ")
	a.Screen(h, slices.Concat([]string{a.Name}, a.Publications, []string{a.Owner, a.SessionRole, a.source(), settings, a.Comment.V})...)
	for name, v := range a.Connparams.All() {
		if strings.ContainsAny(value.Text(v), `'\ `) { // for which tasks have written their own quoting
			h.Refuse("a quote, backslash or space in the " + name + " of connparams")
		}
	}
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	conn.Failure = func(sql string, err error) string {
		if refusal, ok := errors.AsType[*libpq.Error](err); ok && a.Connparams.Has("password") {
			refusal.Position = 0 // the piece of the statement that it points at may be a piece of the password
		}
		return fmt.Sprintf("Cannot execute SQL '%s': %s", sql, err)
	}
	name, before := pg.Phrase(h, "name", a.Name), a.look(conn)
	alter := "ALTER SUBSCRIPTION " + name
	switch {
	case a.State == "absent" && before != nil:
		conn.Change("DROP SUBSCRIPTION " + name + pg.When(a.Cascade, " CASCADE"))
	case a.State == "absent":
	case a.State == "refresh" && before == nil:
		h.Failf("Refresh failed: subscription '%s' does not exist", a.Name)
	case a.State == "refresh":
		conn.Change(alter + " REFRESH PUBLICATION")
	case before == nil:
		conn.Change("CREATE SUBSCRIPTION " + name + " CONNECTION " + libpq.Text(a.source()) + " PUBLICATION " + a.followed(h) +
			pg.When(settings != "", " WITH ("+pg.Phrase(h, "subsparams", settings)+")"))
	default:
		a.alter(h, conn, alter, before)
	}
	if a.State == "present" && a.Owner != "" && a.Owner != pg.Cell(before, "owner") {
		conn.Change(alter + " OWNER TO " + libpq.Name(a.Owner))
	}
	if a.State == "present" && a.Comment.Given && !value.Equal(value.String(a.Comment.V), before.At("comment")) {
		conn.Change(pg.CommentOn("SUBSCRIPTION", libpq.Name(a.Name), a.Comment.V))
	}
	after := before
	if conn.Changed() {
		after = a.look(conn)
	}
	if conn.Changed() && !h.Check && value.Truth(after.At("enabled")) {
		h.StartsService() // its worker, which copies the tables
	}
	none := module.Fields("owner", nil, "enabled", nil, "synccommit", nil, "conninfo", module.Fields(), "slotname", nil, "publications", []string{}, "comment", nil)
	return module.Fields("changed", conn.Changed(), "name", a.Name, "exists", after != nil, "queries", conn.Queries,
		"initial_state", module.Fields().Update(before), "final_state", none.Update(after))
}

func (a *subscriptionArgs) source() string {
	var pairs []string
	for name, v := range a.Connparams.All() {
		pairs = append(pairs, name+"="+value.Text(v))
	}
	return strings.Join(pairs, " ")
}

func (a *subscriptionArgs) followed(h *module.Handle) string {
	return pg.Phrase(h, "publications", strings.Join(a.Publications, ", "))
}

func conninfo(text string) *value.Dict {
	settings := pg.SettingsIn(value.Strings(strings.Fields(text)))
	for name, v := range settings.Copy().All() {
		if n, err := strconv.Atoi(value.Text(v)); err == nil {
			module.Add(settings, name, n)
		}
	}
	return settings
}

func (a *subscriptionArgs) look(conn *libpq.Conn) *value.Dict {
	source := "''" // which an ordinary role may not read
	if value.Truth(conn.Row("SELECT has_column_privilege('pg_catalog.pg_subscription', 'subconninfo', 'SELECT') AS may").At("may")) {
		source = "subconninfo"
	}
	// The reference gives subenabled as synccommit.
	row := conn.Row("SELECT pg_get_userbyid(subowner) AS owner, subenabled AS enabled, subenabled AS synccommit, "+source+" AS conninfo, subslotname AS slotname, "+
		"subpublications AS publications, coalesce(obj_description(oid, 'pg_subscription'), '') AS comment FROM pg_catalog.pg_subscription "+
		"WHERE subname = %s AND subdbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())", a.Name)
	if row != nil {
		row.Set("conninfo", conninfo(pg.Cell(row, "conninfo")))
	}
	return row
}

func (a *subscriptionArgs) alter(h *module.Handle, conn *libpq.Conn, alter string, found *value.Dict) {
	if !value.Truth(found.At("conninfo")) {
		h.Warn("'connparams' is ignored because pg_subscription.subconninfo is not accessible in your instance.")
	} else if a.Connparams.Len() > 0 && !value.Equal(conninfo(a.source()), found.At("conninfo")) {
		conn.Change(alter + " CONNECTION " + libpq.Text(a.source()))
	}
	if len(a.Publications) > 0 && !sameMembers(texts(found.At("publications")), a.Publications) {
		conn.Change(alter + " SET PUBLICATION " + a.followed(h))
	}
	var settings []string
	for name, v := range a.Subsparams.All() {
		wanted, isBool := v.(value.Bool)
		switch turns := isBool && bool(wanted) != value.Truth(found.At("enabled")); {
		case name == "enabled" && turns:
			conn.Change(alter + map[value.Bool]string{true: " ENABLE", false: " DISABLE"}[wanted])
		case name == "synchronous_commit" && turns:
			settings = append(settings, name+" = "+strings.ToLower(value.Text(v)))
		case name == "slot_name" && pg.Cell(found, "slotname") != "" && pg.Cell(found, "slotname") != value.Text(v):
			settings = append(settings, name+" = "+pg.Phrase(h, name, value.Text(v)))
		case name != "enabled" && name != "synchronous_commit" && name != "slot_name":
			h.Warn("Parameter '" + name + "' is not in params supported for update '('enabled', 'synchronous_commit', 'slot_name')', ignored...")
		}
	}
	if settings != nil {
		conn.Change(alter + " SET (" + strings.Join(settings, ", ") + ")")
	}
}
