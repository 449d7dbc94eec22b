package mysql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

var dbSpec = module.Spec{
	Name: "community.mysql.mysql_db", Aliases: []string{"ansible.mysql.mysql_db"},
	Doc:   "Creates, drops, dumps or imports MariaDB or MySQL databases.",
	Check: true, TestedAgainst: servers,
	Result: &ir.Record{Name: "mysql_db", Fields: []ir.Field{{Name: "db"}, {Name: "db_list", Type: ir.List}, {Name: "executed_commands", Type: ir.List}}},
	Main:   module.Func[dbArgs](runDB),
}

type dbArgs struct {
	client.Login
	Name                    []string `aliases:"db" is:"required" doc:"The databases, or all for a dump or import."`
	State                   string   `default:"present" choices:"absent|dump|import|present" doc:"What to do with them."`
	Encoding                string   `default:"" doc:"The character set of a new database, or of a dump."`
	Collation               string   `default:"" doc:"The collation of a new database."`
	SQLLogBin               bool     `default:"true" doc:"If false, creating and dropping stay out of the binary log."`
	CheckImplicitAdmin      bool     `default:"false" doc:"First try root with no password."`
	ConfigOverridesDefaults bool     `default:"false" doc:"Let the option file's host and port beat the task's."`
	Target                  string   `type:"path" doc:"The dump, packed if it ends in .gz, .bz2, .xz or .zst."`
	Chdir                   string   `type:"path" doc:"The folder to work in."`
	SingleTransaction       bool     `default:"false" doc:"Dump in one transaction."`
	Quick                   bool     `default:"true" doc:"Dump row by row."`
	IgnoreTables            []string `default:"[]" doc:"Tables to leave out, as db.table."`
	HexBlob                 bool     `default:"false" doc:"Dump binary columns in hexadecimal."`
	MasterData              int      `default:"0" choices:"0|1|2" doc:"Note the binary log's position: 1 as a statement, 2 as a comment."`
	SkipLockTables          bool     `default:"false" doc:"Dump without locks."`
	DumpExtraArgs           string   `doc:"Shell words for the dump program."`
	Force                   bool     `default:"false" doc:"Go on after an error in SQL."`
	Pipefail                bool     `default:"true" doc:"If false, a packed dump succeeds whenever its packer does."`
	RestrictConfigFile      bool     `default:"false" doc:"Have the programs read no other option file."`
	UseShell                bool     `default:"false" is:"inert" doc:"Has no effect: an import works the same either way."`
	UnsafeLoginPassword     bool     `default:"false" is:"secret" doc:"Has no effect: no shell sees the password."`
}

func runDB(h *module.Handle, a *dbArgs) *value.Dict {
	if len(a.Name) == 0 {
		return module.Fields("changed", false, "db", a.Name, "db_list", a.Name)
	}
	a.checkArgs(h)
	conn, asRoot := connect(h, &a.Login, "", a.CheckImplicitAdmin, badLoginOrNoFile)
	defer conn.Close()
	if !a.SQLLogBin && !a.transfers() {
		keepOutOfBinlog(h, conn)
	}
	var there, missing []string
	for _, name := range a.Name {
		switch {
		case a.all():
		case len(conn.Rows("SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = "+conn.Text(name))) > 0:
			there = append(there, name)
		default:
			missing = append(missing, name)
		}
	}
	if a.State == "dump" && missing != nil {
		h.Failf("Cannot dump database(s) %s - not found", value.Repr(value.String(strings.Join(missing, ", "))))
	}
	names, verb, options, failure := missing, "CREATE", "", "error creating database: "
	if a.State == "absent" {
		names, verb, failure = there, "DROP", "error deleting database: "
	} else {
		options = when(a.Encoding != "", " CHARACTER SET "+conn.Text(a.Encoding)) + when(a.Collation != "", " COLLATE "+conn.Text(a.Collation))
	}
	result := module.Fields("changed", names != nil || a.transfers(), "db", strings.Join(a.Name, " "), "db_list", a.Name)
	if h.Check {
		return result
	}
	var executed []string
	for _, name := range names {
		quoted, err := dotted(name, "database")
		if executed = append(executed, verb+" DATABASE "+quoted+options); err == nil {
			err = conn.Change(executed[len(executed)-1])
		}
		if err != nil {
			h.Fail(failure + err.Error())
		}
	}
	if a.transfers() {
		shown, printed := transfer{a, h, conn, asRoot}.run()
		conn.Wrote = conn.Wrote || a.State == "import"
		executed = append(executed, shown)
		module.Add(result, "msg", printed)
	}
	return module.Add(result, "executed_commands", executed)
}

func (a *dbArgs) transfers() bool { return a.State == "dump" || a.State == "import" }

func (a *dbArgs) all() bool { return slices.Equal(a.Name, []string{"all"}) }

// locate takes a path as from chdir.
func (a *dbArgs) locate(name string) string {
	return when(a.Chdir != "" && !strings.HasPrefix(name, "/") && name != "", a.Chdir+"/") + name
}

func (a *dbArgs) checkArgs(h *module.Handle) {
	for i, name := range a.Name {
		a.Name[i] = strings.TrimSpace(name)
	}
	switch {
	case a.LoginPort < 0 || a.LoginPort > 65535:
		h.Fail("login_port must be a valid unix port number (0-65535)")
	case slices.Contains(a.IgnoreTables, ""):
		h.Fail("Name of ignored table cannot be empty")
	case a.Chdir != "" && !h.IsDir(a.Chdir):
		h.Failf("Cannot change the current directory to %[1]s: [Errno 2] No such file or directory: '%[1]s'", a.Chdir)
	case len(a.Name) > 1 && a.State == "import":
		h.Fail("Multiple databases are not supported with state=import")
	case a.transfers() && a.Target == "":
		h.Failf("with state=%s target is required", a.State)
	case !a.transfers() && a.all():
		h.Fail("name is not allowed to equal 'all' unless state equals import, or dump.")
	}
	if a.Chdir != "" {
		a.Chdir = h.Abs(a.Chdir)
		for _, name := range [...]*string{&a.ConfigFile, &a.CACert, &a.ClientCert, &a.ClientKey, &a.LoginUnixSocket} {
			*name = a.locate(*name)
		}
	}
	if a.ConfigOverridesDefaults {
		options, err := a.Options(h)
		h.Must(err)
		a.LoginHost = cmp.Or(options["host"], a.LoginHost)
		if a.LoginPort, err = strconv.Atoi(cmp.Or(options["port"], strconv.Itoa(a.LoginPort))); err != nil {
			h.Failf("Failed to parse %s: its port is not a number", a.ConfigFile)
		}
	}
}
