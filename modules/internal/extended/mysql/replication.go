package mysql

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

var replicationSpec = module.Spec{
	Name: "community.mysql.mysql_replication", Aliases: []string{"ansible.mysql.mysql_replication"},
	Doc: "Shows, sets up, starts, stops or resets the replication of MariaDB or MySQL.", TestedAgainst: servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"connection_name", "channel"}}},
	Result: &ir.Record{Name: "mysql_replication", Open: true, Fields: []ir.Field{
		{Name: "queries", Type: ir.List}, {Name: "Is_Primary", Type: ir.Bool}, {Name: "Is_Replica", Type: ir.Bool},
	}},
	Main: module.Func[replicationArgs](runReplication),
}

type replicationArgs struct {
	client.Login
	Mode                       string              `default:"getreplica" choices:"getprimary|getreplica|changeprimary|stopreplica|startreplica|resetprimary|resetreplica|resetreplicaall|changereplication" doc:"What to do."`
	ConnectionName             string              `doc:"Which of MariaDB's primaries is meant."`
	Channel                    string              `doc:"Which of MySQL's is meant."`
	FailOnError                bool                `default:"false" doc:"If false, a failure to start, stop or reset counts as no change."`
	PrimaryHost                argspec.Opt[string] `aliases:"master_host" doc:"The primary."`
	PrimaryUser                argspec.Opt[string] `aliases:"master_user" doc:"The user that the replica logs in as."`
	PrimaryPassword            argspec.Opt[string] `aliases:"master_password" is:"secret" doc:"Its password."`
	PrimaryPort                argspec.Opt[int]    `aliases:"master_port" doc:"The primary's port."`
	PrimaryConnectRetry        argspec.Opt[int]    `aliases:"master_connect_retry" doc:"The seconds between tries."`
	PrimaryLogFile             argspec.Opt[string] `aliases:"master_log_file" doc:"The binary log to start from."`
	PrimaryLogPos              argspec.Opt[int]    `aliases:"master_log_pos" doc:"The position in it."`
	PrimaryDelay               argspec.Opt[int]    `aliases:"master_delay" doc:"How many seconds to stay behind."`
	RelayLogFile               argspec.Opt[string] `doc:"The relay log to go on from."`
	RelayLogPos                argspec.Opt[int]    `doc:"The position in it."`
	PrimarySSL                 argspec.Opt[bool]   `aliases:"master_ssl" doc:"Whether the replica uses TLS."`
	PrimarySSLCA               argspec.Opt[string] `name:"primary_ssl_ca" aliases:"master_ssl_ca" doc:"Its file of authorities."`
	PrimarySSLCapath           argspec.Opt[string] `aliases:"master_ssl_capath" doc:"Its folder of authorities."`
	PrimarySSLCert             argspec.Opt[string] `aliases:"master_ssl_cert" doc:"Its certificate."`
	PrimarySSLKey              argspec.Opt[string] `aliases:"master_ssl_key" doc:"The file of its key."`
	PrimarySSLCipher           argspec.Opt[string] `aliases:"master_ssl_cipher" doc:"Its ciphers."`
	PrimarySSLVerifyServerCert argspec.Opt[bool]   `doc:"Whether it checks the primary's name."`
	PrimaryAutoPosition        bool                `aliases:"master_auto_position" default:"false" doc:"Have MySQL find its place by GTID."`
	PrimaryUseGtid             string              `aliases:"master_use_gtid" choices:"current_pos|replica_pos|disabled" doc:"Which GTID MariaDB goes by."`
}

func primaryStatusQuestion(conn *client.Conn) string {
	switch {
	case conn.MariaDB:
		return "SHOW BINLOG STATUS"
	case conn.AtLeast(8, 2):
		return "SHOW BINARY LOG STATUS"
	}
	return "SHOW MASTER STATUS"
}

func runReplication(h *module.Handle, a *replicationArgs) *value.Dict {
	conn, _ := connect(h, &a.Login, "", false, badLoginOrNoFile)
	defer conn.Close()
	named, channel := when(a.ConnectionName != "", " "+conn.Text(a.ConnectionName)), when(a.Channel != "", " FOR CHANNEL "+conn.Text(a.Channel))
	status := func(question, key, otherwise string) *value.Dict {
		if rows := conn.Rows(question); len(rows) > 0 {
			return module.Add(rows[0], key, true, "queries", []string{})
		}
		return module.Fields(key, false, "msg", "Server is not configured as mysql "+otherwise, "queries", []string{})
	}
	command := func(verb, sql, done, notDone string) *value.Dict {
		err := conn.Change(sql)
		if err != nil && a.FailOnError {
			h.Fail(verb + " failed: " + err.Error())
		}
		return module.Fields("changed", err == nil, "msg", map[bool]string{true: done, false: notDone}[err == nil], "queries", []string{sql})
	}
	switch a.Mode {
	case "getprimary":
		return status(primaryStatusQuestion(conn), "Is_Primary", "primary. Meaning: Binary logs are disabled")
	case "getreplica":
		return status("SHOW REPLICA"+named+" STATUS"+channel, "Is_Replica", "replica")
	case "startreplica":
		h.StartsService()
		return command("START REPLICA", "START REPLICA"+named+channel, "Replica started ", "Replica already started (Or cannot be started)")
	case "stopreplica":
		return command("STOP REPLICA", "STOP REPLICA"+named+channel, "Replica stopped", "Replica already stopped")
	case "resetreplica", "resetreplicaall":
		all := when(a.Mode == "resetreplicaall", " ALL")
		return command("RESET REPLICA"+all, "RESET REPLICA"+named+all+channel, "Replica reset", "Replica already reset")
	case "resetprimary":
		sql := map[bool]string{true: "RESET BINARY LOGS AND GTIDS", false: "RESET MASTER"}[!conn.MariaDB && conn.AtLeast(8, 4)]
		return command(sql, sql, "Primary reset", "Primary already reset")
	}
	return a.follow(h, conn, when(a.Mode == "changeprimary", named), channel)
}

// follow points the replica at its primary.
func (a *replicationArgs) follow(h *module.Handle, conn *client.Conn, named, channel string) *value.Dict {
	head, prefix := "CHANGE MASTER", "MASTER_"
	if a.Mode == "changereplication" || !conn.MariaDB && conn.AtLeast(8, 0, 23) {
		head, prefix = "CHANGE REPLICATION SOURCE", "SOURCE_"
	}
	text := func(name string, o argspec.Opt[string]) string { return when(o.Given, name+"="+conn.Text(o.V)) }
	number := func(name string, o argspec.Opt[int]) string { return when(o.Given, name+"="+strconv.Itoa(o.V)) }
	flag := func(name string, o argspec.Opt[bool]) string {
		return when(o.Given, name+"="+when(o.V, "1")+when(!o.V, "0"))
	}
	settings := slices.DeleteFunc([]string{
		text(prefix+"HOST", a.PrimaryHost), text(prefix+"USER", a.PrimaryUser), text(prefix+"PASSWORD", a.PrimaryPassword),
		number(prefix+"PORT", a.PrimaryPort), number(prefix+"CONNECT_RETRY", a.PrimaryConnectRetry),
		text(prefix+"LOG_FILE", a.PrimaryLogFile), number(prefix+"LOG_POS", a.PrimaryLogPos), number(prefix+"DELAY", a.PrimaryDelay),
		text("RELAY_LOG_FILE", a.RelayLogFile), number("RELAY_LOG_POS", a.RelayLogPos), flag(prefix+"SSL", a.PrimarySSL),
		text(prefix+"SSL_CA", a.PrimarySSLCA), text(prefix+"SSL_CAPATH", a.PrimarySSLCapath), text(prefix+"SSL_CERT", a.PrimarySSLCert),
		text(prefix+"SSL_KEY", a.PrimarySSLKey), text(prefix+"SSL_CIPHER", a.PrimarySSLCipher),
		flag(prefix+"SSL_VERIFY_SERVER_CERT", a.PrimarySSLVerifyServerCert), when(a.PrimaryAutoPosition, prefix+"AUTO_POSITION=1"),
		when(a.PrimaryUseGtid != "" && a.Mode == "changeprimary", "MASTER_USE_GTID="+strings.Replace(a.PrimaryUseGtid, "disabled", "no", 1)),
	}, func(setting string) bool { return setting == "" })
	sql := func() string { return head + named + " TO " + strings.Join(settings, ",") + channel }
	err := conn.Change(sql())
	if at := slices.Index(settings, text(prefix+"PASSWORD", a.PrimaryPassword)); at >= 0 && a.PrimaryPassword.V != "" {
		h.Hide(conn.Text(a.PrimaryPassword.V)) // with its escapes, as the server's error may quote it
		settings[at] = prefix + "PASSWORD='********'"
	}
	if err != nil {
		h.Failf("%s. Query == %s TO %s", err, head, value.Text(value.Strings(settings)))
	}
	return module.Fields("changed", true, "queries", []string{sql()})
}
