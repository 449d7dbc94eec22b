// Package mysql has the modules of community.mysql, for MariaDB and MySQL.
package mysql

import (
	"errors"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

// Specs are the family's modules.
var Specs = []*module.Spec{&dbSpec, &infoSpec, &querySpec, &replicationSpec, &roleSpec, &userSpec, &variablesSpec}

const servers = "MariaDB 10.11, MySQL 8.0 and 8.4"

// connect logs in, if asked first as root without a password. It reports whether that was enough.
func connect(h *module.Handle, login *client.Login, db string, tryRoot bool, failure func(*module.Handle, *client.Login) string) (conn *client.Conn, asRoot bool) {
	if tryRoot {
		if conn, err := login.AsRoot().Connect(h, db); err == nil {
			return conn, true
		}
	}
	conn, err := login.Connect(h, db)
	if err != nil {
		h.Fail(failure(h, login) + ". Exception message: " + err.Error())
	}
	return conn, false
}

func badLogin(_ *module.Handle, login *client.Login) string {
	return "unable to connect to database, check login_user and login_password are correct or " + login.ConfigFile + " has the credentials"
}

func badLoginOrNoFile(h *module.Handle, login *client.Login) string {
	if !h.Exists(login.ConfigFile) {
		return "unable to find " + login.ConfigFile
	}
	return badLogin(h, login)
}

// dotted quotes a name of a kind, which may have two parts.
func dotted(name, kind string) (string, error) {
	parts, err := database.QuoteParts(name, "`")
	if len(parts) > 2 {
		return "", errors.New("MySQL does not support " + kind + " with more than 1 dots")
	}
	return strings.Join(parts, "."), err
}

func setSession(h *module.Handle, conn *client.Conn, variables *value.Dict) {
	for name, v := range variables.All() {
		quoted, err := dotted(name, "vars")
		h.Must(err)
		literal, err := conn.Literal(v)
		if err == nil {
			_, err = conn.Exec("SET SESSION " + quoted + " = " + literal)
		}
		if err != nil {
			h.Failf("Failed to execute SET SESSION %s = %s: %s", quoted, value.Text(v), err)
		}
	}
}

func keepOutOfBinlog(h *module.Handle, conn *client.Conn) {
	_, err := conn.Exec("SET SQL_LOG_BIN=0")
	h.Must(err)
}

// cell is a row's value as text, with "" for NULL.
func cell(row *value.Dict, column string) string { return value.TextOrEmpty(row.At(column)) }

// firsts is the first value of each row, as text.
func firsts(rows []*value.Dict) (column []string) {
	for _, row := range rows {
		column = append(column, value.TextOrEmpty(row.Entries()[0].Value))
	}
	return column
}

func when(condition bool, text string) string { return database.When(condition, text) }
