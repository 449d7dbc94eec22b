package postgres

import (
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

var setSpec = module.Spec{
	Name:  "community.postgresql.postgresql_set",
	Doc:   "Sets a parameter of a PostgreSQL server. postgresql_alter_system is its successor.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_set", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "restart_required", Type: ir.Bool}, {Name: "prev_val_pretty", Type: ir.Str}, {Name: "value_pretty"},
		{Name: "value"}, {Name: "context", Type: ir.Str}, pg.Queries,
	}},
	Main: module.Func[setArgs](runSet),
}

var alterSystemSpec = module.Spec{
	Name:  "community.postgresql.postgresql_alter_system",
	Doc:   "Sets a parameter of a PostgreSQL server, and has the server read it.",
	Check: true, Diff: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_alter_system", Fields: []ir.Field{
		{Name: "attrs"}, {Name: "diff"}, {Name: "executed_queries", Type: ir.List}, {Name: "restart_required", Type: ir.Bool},
	}},
	Main: module.Func[alterSystemArgs](runAlterSystem),
}

type setArgs struct {
	pg.Login
	LoginDB string              `aliases:"db" doc:"The database to log in to."`
	Name    string              `is:"required" doc:"The parameter."`
	Value   argspec.Opt[string] `doc:"Its value, or default."`
	Reset   bool                `default:"false" doc:"Take it out of postgresql.auto.conf."`
}

type alterSystemArgs struct {
	pg.Login
	LoginDB string `doc:"The database to log in to."`
	Param   string `is:"required" doc:"The parameter."`
	Value   string `is:"required" doc:"Its value, or _RESET."`
}

const reload = "SELECT pg_reload_conf()"

// setting is a row of pg_settings. Its name is the server's own, and so needs no quotes.
type setting struct {
	*value.Dict
	name, unit string
	major      int
}

func readSetting(conn *libpq.Conn, name string) setting {
	row := conn.Row("SELECT setting, unit, context, vartype, enumvals, boot_val, min_val, max_val, pending_restart, current_setting(name) AS shown "+
		"FROM pg_catalog.pg_settings WHERE name = %s", name)
	return setting{row, name, pg.Cell(row, "unit"), conn.Major}
}

// reread asks a new session, since an open one keeps some settings. The server has reloaded before it accepts that.
func reread(h *module.Handle, l *pg.Login, db, name string) setting {
	conn := l.Connect(h, db)
	defer conn.Close()
	return readSetting(conn, name)
}

func (s setting) text(column string) string { return pg.Cell(s.Dict, column) }

// unquoted evens out a list of names, which the server shows with quotes where it sees fit.
func (s setting) unquoted(text string) string {
	if !strings.HasSuffix(s.name, "_preload_libraries") && s.name != "search_path" && s.name != "temp_tablespaces" &&
		(s.name != "unix_socket_directories" || s.major < 14) {
		return text
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.Trim(item, `" `)
	}
	return strings.Join(items, ", ")
}

// assignment takes text with commas for a list, but in a command or a prefix.
func (s setting) assignment(text string, quote, quoteItem func(string) string) string {
	if strings.Contains(text, ",") && !strings.HasSuffix(s.name, "_command") && !strings.HasSuffix(s.name, "_prefix") &&
		(s.name != "unix_socket_directories" || s.major >= 14) {
		return "ALTER SYSTEM SET " + s.name + " = " + libpq.List(strings.Split(text, ","), func(item string) string { return quoteItem(strings.TrimSpace(item)) })
	}
	return "ALTER SYSTEM SET " + s.name + " = " + quote(text)
}

func onOff(text string) string {
	switch text {
	case "True":
		return "on"
	case "False":
		return "off"
	}
	return text
}

// cutUnit splits 64MB.
func cutUnit(text string) (number, unit string) {
	number = strings.TrimRightFunc(text, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' })
	return number, text[len(number):]
}

func bytesIn(unit string) int64 {
	return map[string]int64{"B": 1, "kB": 1 << 10, "8kB": 8 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}[unit]
}

func microsecondsIn(unit string) int64 {
	return map[string]int64{"us": 1, "ms": 1e3, "s": 1e6, "min": 60e6, "h": 3600e6, "d": 86400e6}[unit]
}

func refuseNoLibraries(h *module.Handle, name, text, instead string) {
	if name == "shared_preload_libraries" && text == "" {
		h.Fail("Due to a PostgreSQL bug in resetting shared_preload_libraries with ALTER SYSTEM SET, setting it as an empty string " +
			"is not supported by the module to avoid crashes. Use " + instead + " instead. If you think the bug has been fixed, please let us know.")
	}
}

const presetsPage = "cannot be changed (internal context). See https://www.postgresql.org/docs/current/runtime-config-preset.html"

func runSet(h *module.Handle, a *setArgs) *value.Dict {
	wanted := a.wanted(h)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	before := readSetting(conn, a.Name)
	if before.Dict == nil {
		if _, err := conn.Try("SHOW " + libpq.Name(a.Name)); err != nil {
			h.Failf("Unable to get %s value due to : %s", a.Name, err)
		}
		h.Failf("No such parameter: %s. Please check its spelling or presence in your PostgreSQL version (https://www.postgresql.org/docs/current/runtime-config.html)", a.Name)
	}
	context, shown := before.text("context"), before.unquoted(onOff(before.text("shown")))
	if context == "internal" {
		h.Fail(a.Name + ": " + presetsPage)
	}
	needsRestart := context == "postmaster"
	result := module.Fields("name", a.Name, "restart_required", needsRestart, "prev_val_pretty", shown, "value_pretty", shown, "context", context)
	switch {
	case h.Check:
		changed := a.Reset || !value.Equal(amount(wanted), amount(shown))
		if changed {
			result.Set("value_pretty", map[bool]value.Value{true: value.None, false: value.String(wanted)}[a.Reset])
		}
		return module.Add(result, "changed", changed, "value", before.measured(), "queries", conn.Queries)
	case a.Reset && value.Equal(before.raw(), before.scaled("boot_val")):
		return module.Add(result, "restart_required", false, "value", before.measured(), "queries", conn.Queries)
	case a.Reset:
		conn.Failure = pg.FailsWith("Unable to reset " + a.Name + " due to : ")
		conn.Change("ALTER SYSTEM RESET " + a.Name)
	case wanted == shown:
	case wanted == "default":
		conn.Failure = pg.FailsWith("Unable to set default value for " + a.Name + " due to : ")
		conn.Change("ALTER SYSTEM SET " + a.Name + " = DEFAULT")
	default:
		conn.Failure = pg.FailsWith("Unable to set " + a.Name + " value due to : ")
		conn.Change(before.assignment(wanted, libpq.Text, libpq.Text))
	}
	module.Add(result, "changed", conn.Changed(), "queries", conn.Queries)
	if needsRestart {
		if conn.Changed() {
			h.Warn("Restart of PostgreSQL is required for setting " + a.Name)
		}
		return module.Add(result, "value_pretty", pg.When(a.Reset, shown)+wanted)
	}
	after := before
	if conn.Changed() {
		conn.Must(reload)
		after = reread(h, &a.Login, a.LoginDB, a.Name)
	}
	return module.Add(result, "changed", !value.Equal(before.raw(), after.raw()), "value_pretty", after.unquoted(onOff(after.text("shown"))), "value", after.measured())
}

func (a *setArgs) wanted(h *module.Handle) string {
	if a.Screen(h, a.Name, a.Value.V, a.SessionRole); a.Value.Given {
		refuseNoLibraries(h, a.Name, a.Value.V, "the `value: default` or `reset: true` argument")
	}
	if a.Value.Given && a.Reset {
		h.Fail(a.Name + ": value and reset params are mutually exclusive")
	} else if !a.Value.Given && !a.Reset {
		h.Fail(a.Name + ": at least one of value or reset param must be specified")
	}
	number, unit := cutUnit(a.Value.V)
	if _, err := strconv.ParseUint(number, 10, 64); err == nil && slices.Contains([]string{"b", "mb", "gb", "tb"}, unit) {
		return strings.ToUpper(a.Value.V)
	}
	return onOff(a.Value.V)
}

// amount makes numbers and sizes comparable.
func amount(text string) value.Value {
	number, unit := cutUnit(text)
	if n, err := strconv.ParseFloat(number, 64); err == nil && (unit == "" || bytesIn(unit) > 0) {
		return value.Float(n * float64(max(bytesIn(unit), 1)))
	}
	return value.String(text)
}

func (s setting) inBytes() bool { return s.unit == "kB" || s.unit == "MB" }

func (s setting) scaled(column string) value.Value {
	if n, _ := strconv.ParseInt(s.text(column), 10, 64); n > 0 && s.inBytes() {
		return value.Int(n * bytesIn(s.unit))
	}
	return s.At(column)
}

func (s setting) raw() value.Value {
	if s.inBytes() {
		return s.scaled("setting")
	}
	return value.String(s.unquoted(s.text("setting")))
}

func (s setting) measured() *value.Dict {
	if s.inBytes() {
		return module.Fields("value", s.raw(), "unit", "b")
	}
	return module.Fields("value", s.raw(), "unit", s.At("unit"))
}

func runAlterSystem(h *module.Handle, a *alterSystemArgs) *value.Dict {
	refuseNoLibraries(h, a.Param, a.Value, "`value: _RESET`")
	a.Screen(h, a.Param, a.Value, a.SessionRole)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	before := readSetting(conn, a.Param)
	if before.Dict == nil {
		h.Failf("Parameter %s does not exist", a.Param)
	} else if before.text("context") == "internal" {
		h.Fail(a.Param + " " + presetsPage)
	}
	conn.Failure = pg.FailsWith("Cannot set " + a.Param + ": ")
	if a.Value == "_RESET" {
		conn.Change("ALTER SYSTEM RESET " + a.Param)
	} else if !value.Equal(before.meaning(h, a.Value), before.meaning(h, before.text("setting"))) {
		quote := libpq.Text
		if conn.Major < 14 { // for which the reference has tasks write their own quotes
			quote = func(text string) string { return pg.Phrase(h, "value", text) }
		}
		conn.Change(before.assignment(a.Value, quote, func(item string) string {
			if strings.HasPrefix(item, `"`) {
				return pg.Phrase(h, "value", item)
			}
			return libpq.Text(item)
		}))
	}
	after := before
	if conn.Changed() {
		conn.Failure = pg.FailsWith("Cannot run '" + reload + "': ")
		conn.Change(reload)
		after = reread(h, &a.Login, a.LoginDB, a.Param)
	}
	attrs := module.Fields()
	for _, column := range [...]string{"context", "boot_val", "enumvals", "unit", "vartype", "min_val", "max_val"} {
		attrs.Set(column, before.typed(column))
	}
	return module.Fields("changed", conn.Changed(), "attrs", attrs, "executed_queries", conn.Queries,
		"diff", module.Fields("before", before.state(), "after", after.state()), "restart_required", after.At("pending_restart"))
}

func (s setting) state() *value.Dict {
	return module.Fields("setting", s.typed("setting"), "pending_restart", s.At("pending_restart"))
}

func (s setting) typed(column string) value.Value {
	if kind, text := s.text("vartype"), s.text(column); kind == "integer" || kind == "real" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && !strings.Contains(text, "e+") {
			return value.Float(f)
		}
	}
	return s.At(column)
}

// meaning is what a value comes to for this setting, whatever its unit or spelling.
func (s setting) meaning(h *module.Handle, text string) value.Value {
	switch s.text("vartype") {
	case "string":
		return value.String(s.unquoted(text))
	case "bool", "enum":
		return value.String(onOff(text))
	}
	number, unit, size, units := text, "", bytesIn, "B, kB, MB, GB, TB"
	if microsecondsIn(s.unit) > 0 {
		size, units = microsecondsIn, "us, ms, s, min, h, d"
	}
	if s.unit != "" {
		number, unit = cutUnit(text)
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || s.text("vartype") == "integer" && strings.ContainsAny(number, ".eE") {
		h.Failf("Value %s cannot be converted to int", pg.When(number == "", text)+number)
	}
	switch {
	case n == -1 || s.unit == "":
		return value.Float(n)
	case unit == "":
		unit = s.unit
	case size(unit) == 0:
		h.Failf(`invalid value for parameter "%s": "%s", Valid units for this parameter are %s`, s.name, text, units)
	}
	return value.Float(n * float64(size(unit)))
}
