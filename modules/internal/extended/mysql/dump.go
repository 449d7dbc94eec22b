package mysql

import (
	"path"
	"strconv"
	"strings"

	"playc/ir/value/shlex"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

// transfer is a dump or an import, by the server's own programs. They run in a shell, for the task's extra words.
type transfer struct {
	*dbArgs
	h      *module.Handle
	conn   *client.Conn
	asRoot bool
}

// run returns the command as results show it, and what it printed.
func (t transfer) run() (shown, printed string) {
	if t.State == "import" && !t.h.Exists(t.locate(t.Target)) {
		t.h.Failf("target %s does not exist on the host", t.Target)
	}
	program := map[bool]string{true: "mariadb", false: "mysql"}[t.conn.MariaDB]
	rest := t.importOptions()
	if t.State == "dump" {
		program, rest = program+when(t.conn.MariaDB, "-")+"dump", t.dumpOptions()
	}
	program = shlex.Quote(t.h.Require(program))
	real, apparent, home := t.credentials()
	line, shown, target := home+program+real+rest, program+apparent+rest, shlex.Quote(t.Target)
	packer := map[string]string{".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}[path.Ext(t.Target)]
	if packer != "" {
		packer = shlex.Quote(t.h.Require(packer))
	}
	switch pack := " | " + packer + " > " + target; {
	case packer == "":
		redirection := map[string]string{"dump": " > ", "import": " < "}[t.State] + target
		line, shown = line+redirection, shown+redirection
	case t.State == "import":
		line, shown = database.Pipe(t.h, packer+" -dc < "+target, line), packer+" -dc "+target+" | "+shown
	case t.Pipefail:
		line, shown = database.Pipe(t.h, line, packer+" > "+target), "set -o pipefail && "+shown+pack
	default:
		line, shown = line+pack, shown+pack
	}
	out := t.h.Run(module.Command{Args: []string{"/bin/sh", "-c", line}, Dir: t.Chdir})
	if out.Code != 0 {
		t.h.Fail(out.Stderr)
	}
	return shown, out.Stdout
}

// credentials keeps the password out of the arguments. It goes in a private option file that is read last, and so beats
// any other, as an argument would. The last that the programs read is ~/.my.cnf, so they get a home of their own.
// The shell keeps the user's, for a ~ in the task's extra words.
func (t transfer) credentials() (real, apparent, home string) {
	files, usual := "", t.h.Env.ExpandHome("~/.my.cnf")
	if t.h.Exists(t.ConfigFile) {
		files = database.Option(map[bool]string{true: "defaults-file", false: "defaults-extra-file"}[t.RestrictConfigFile], t.ConfigFile)
	}
	user, password := database.Option("user", t.LoginUser.V), t.LoginPassword.V
	if t.asRoot {
		user, password = " --user=root", ""
	}
	if password == "" {
		real = files + user + when(t.asRoot || t.LoginPassword.Given && t.State == "dump", " --password=''")
		return real, real, ""
	}
	mark := when(shlex.Quote(password) != password && !t.UnsafeLoginPassword, "'")
	apparent = files + user + " --password=" + mark + "********" + mark
	private := t.h.TempDir() + "/.my.cnf"
	if t.RestrictConfigFile && files != "" {
		files, usual = database.Option("defaults-file", private), t.ConfigFile
	}
	t.h.Must(t.h.WriteInPlace(private, when(t.h.May(module.Read, usual), "!include "+t.h.Abs(usual)+"\n")+client.PasswordSection(password), 0o600))
	return files + user, apparent, "HOME=" + shlex.Quote(t.h.TempDir()) + " "
}

func (t transfer) serverOptions(force string) string {
	words := database.Option("ssl-cert", t.ClientCert) + database.Option("ssl-key", t.ClientKey) + database.Option("ssl-ca", t.CACert) + when(t.Force, force)
	if t.LoginUnixSocket != "" {
		return words + database.Option("socket", t.LoginUnixSocket)
	}
	return words + database.Option("host", t.LoginHost) + " --port=" + strconv.Itoa(t.LoginPort)
}

// databases are the names as arguments, which must not pass for options.
func (t transfer) databases() string {
	for _, name := range t.Name {
		if strings.HasPrefix(name, "-") {
			t.h.Failf("the database %s cannot be dumped or imported by name, since the program would take that for an option", name)
		}
	}
	return " " + shlex.Join(t.Name...)
}

func (t transfer) importOptions() string {
	return t.serverOptions(" -f") + database.Option("default-character-set", t.Encoding) + when(!t.all(), " --one-database"+t.databases())
}

func (t transfer) dumpOptions() string {
	words := when(len(t.Name) > 1, " --databases") + t.databases()
	if t.all() {
		words = " --all-databases"
	}
	words = t.serverOptions(" --force") + words + when(t.SkipLockTables, " --skip-lock-tables") + database.Option("default-character-set", t.Encoding) +
		when(t.SingleTransaction, " --single-transaction=true") + when(t.Quick, " --quick")
	for _, table := range t.IgnoreTables {
		words += database.Option("ignore-table", table)
	}
	position := "master-data"
	if !t.conn.MariaDB && t.conn.AtLeast(8, 2) {
		position = "source-data"
	}
	return words + when(t.HexBlob, " --hex-blob") + when(t.MasterData > 0, database.Option(position, strconv.Itoa(t.MasterData))) + when(t.DumpExtraArgs != "", " "+t.DumpExtraArgs)
}
