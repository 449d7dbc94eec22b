package postgres

import (
	"cmp"
	"path"
	"strings"

	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// transfer dumps or restores with PostgreSQL's own programs. They run in a shell, for the task's extra words.
func (a *dbArgs) transfer(h *module.Handle) *value.Dict {
	if h.Check {
		return module.Fields("changed", false, "db", a.DB, "executed_commands", []string{})
	}
	a.Target = cmp.Or(a.Target, h.Dir()+"/"+a.DB+".sql")
	settings := a.Settings("")
	build := a.restoreScript
	if a.State == "dump" {
		build = a.dumpScript
	}
	script, shown := build(h, settings)
	if settings["sslmode"] == "prefer" { // the default, which must not weaken a PGSSLMODE
		delete(settings, "sslmode")
	}
	env := settings.Variables("password", "sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding")
	out := h.Run(module.Command{Args: []string{"/bin/sh", "-c", script}, Env: env})
	listed := []string{shown}
	if shown == "" { // the reference tells nothing of a restore through a decompressor
		listed, shown, out.Stdout = listed[:0], "cmd: ****", ""
	}
	if out.Code != 0 {
		h.Fail(out.Stderr, "stdout", out.Stdout, "rc", out.Code, "cmd", shown)
	}
	return module.Fields("changed", true, "msg", out.Stdout, "stderr", out.Stderr, "rc", 0, "cmd", shown, "executed_commands", listed)
}

func serverOptions(s libpq.Settings) string {
	return database.Option("host", s["host"]) + database.Option("port", s["port"]) + database.Option("username", s["user"])
}

func extraWords(words string) string { return pg.When(words != "", " "+words+" ") }

func (a *dbArgs) dumpScript(h *module.Handle, s libpq.Settings) (script, shown string) {
	extension, target := path.Ext(a.Target), shlex.Quote(a.Target)
	line := shlex.Quote(h.Require("pg_dump")) + " " + pg.When(strings.HasPrefix(a.DB, "-"), "--dbname=") + shlex.Quote(a.DB) + serverOptions(s) +
		database.Option("format", map[string]string{".tar": "t", ".pgc": "c", ".dir": "d"}[extension]) + database.Option("role", a.SessionRole) +
		extraWords(a.DumpExtraArgs) + extraWords(a.TargetOpts)
	packer := map[string]string{".gz": cmp.Or(h.Which("pigz"), "gzip"), ".bz2": "bzip2", ".xz": "xz"}[extension]
	switch {
	case packer != "":
		pack := shlex.Quote(h.Require(packer)) + " > " + target
		return database.Pipe(h, line, pack), line + " | " + pack
	case strings.Contains(line, " --format=d"):
		line += " -f " + target
	default:
		line += " > " + target
	}
	return line, line
}

func (a *dbArgs) restoreScript(h *module.Handle, s libpq.Settings) (script, shown string) {
	extension, target := path.Ext(a.Target), shlex.Quote(pg.When(strings.HasPrefix(a.Target, "-"), "./")+a.Target)
	line := database.Option("dbname", a.DB) + serverOptions(s)
	if format := map[string]string{".tar": "Tar", ".pgc": "Custom", ".dir": "Directory"}[extension]; format != "" {
		line = shlex.Quote(h.Require("pg_restore")) + line + database.Option("format", format) + database.Option("role", a.SessionRole)
	} else {
		line = shlex.Quote(h.Require("psql")) + line + pg.When(extension == ".sql", " --file="+target)
	}
	line += extraWords(a.TargetOpts)
	switch unpacker := map[string]string{".gz": "zcat", ".bz2": "bzcat", ".xz": "xzcat"}[extension]; {
	case unpacker != "":
		return database.Pipe(h, shlex.Quote(h.Require(unpacker))+" "+target, line), ""
	case strings.Contains(line, "--format=Directory") || strings.Contains(line, "--format=Custom"):
		line += " " + target
	case !strings.Contains(line, "--file="):
		line += " < " + target
	}
	return line, line
}
