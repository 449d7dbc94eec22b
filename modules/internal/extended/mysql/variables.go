package mysql

import (
	"errors"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules/argspec"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

var variablesSpec = module.Spec{
	Name: "community.mysql.mysql_variables", Aliases: []string{"ansible.mysql.mysql_variables"},
	Doc: "Reads or sets a global variable of MariaDB or MySQL.", TestedAgainst: servers,
	Result: &ir.Record{Name: "mysql_variables", Fields: []ir.Field{{Name: "queries", Type: ir.List}}},
	Main:   module.Func[variablesArgs](runVariables),
}

type variablesArgs struct {
	client.Login
	Variable string              `is:"required" doc:"The variable."`
	Value    argspec.Opt[string] `doc:"Its value. Without one, msg has the present value."`
	Mode     string              `default:"global" choices:"global|persist|persist_only" doc:"Whether MySQL is to use it now, after a restart too, or only then."`
}

// typed makes a number of text that is one.
func typed(text string) value.Value {
	if n, ok := pystr.ParseInt(text, 10); ok {
		return n
	} else if f, ok := pystr.ParseFloat(text); ok {
		return value.Float(f)
	}
	return value.String(text)
}

func runVariables(h *module.Handle, a *variablesArgs) *value.Dict {
	if a.Variable == "" || strings.Trim(strings.ToLower(a.Variable), "0123456789abcdefghijklmnopqrstuvwxyz_.") != "" {
		h.Failf(`invalid variable name "%s"`, a.Variable)
	}
	conn, _ := connect(h, &a.Login, "mysql", false, badLoginOrNoFile)
	defer conn.Close()
	// LIKE spares the server listing them all.
	rows := conn.Rows("SHOW VARIABLES LIKE " + conn.Text(strings.ReplaceAll(a.Variable, "_", `\_`)))
	if len(rows) != 1 {
		h.Fail(`Variable not available "`+a.Variable+`"`, "changed", false)
	} else if !a.Value.Given {
		return module.Fields("msg", rows[0].At("Value"))
	}
	current, stored, wanted := typed(cell(rows[0], "Value")), a.stored(h, conn), typed(a.Value.V)
	if a.Mode == "persist_only" {
		if current = stored; stored == value.None {
			current = value.Int(0)
		}
	}
	if now := value.Text(current); now == "ON" || now == "OFF" {
		if word := map[string]string{"on": "ON", "1": "ON", "1.0": "ON", "off": "OFF", "0": "OFF", "0.0": "OFF"}[value.Text(wanted)]; word != "" {
			wanted = value.String(word)
		}
	}
	if value.Equal(wanted, current) && (a.Mode == "global" || value.Equal(wanted, stored)) {
		return module.Fields("changed", false, "msg", map[string]string{
			"global":       "Variable is already set to requested value.",
			"persist":      "Variable is already set to requested value globallyand stored into mysqld-auto.cnf file.",
			"persist_only": "Variable is already stored into mysqld-auto.cnf with requested value.",
		}[a.Mode])
	}
	name, err := dotted(a.Variable, "vars")
	literal, unfit := conn.Literal(wanted)
	statement := "SET " + strings.ToUpper(a.Mode) + " " + name + " = "
	if err = errors.Join(err, unfit); err == nil {
		err = conn.Change(statement + literal)
	}
	if err != nil {
		h.Fail(err.Error(), "changed", false)
	}
	return module.Fields("changed", true, "msg", "Variable change succeeded prev_value="+value.Text(current), "queries", []string{statement + value.Text(wanted)})
}

// stored is what the server will take when it starts, or None.
func (a *variablesArgs) stored(h *module.Handle, conn *client.Conn) value.Value {
	if a.Mode == "global" {
		return value.None
	} else if conn.MariaDB {
		h.Fail("Server version must be 8.0 or greater.")
	}
	if found := firsts(conn.Rows("SELECT VARIABLE_VALUE FROM performance_schema.persisted_variables WHERE VARIABLE_NAME = " + conn.Text(a.Variable))); found != nil {
		return typed(found[0])
	}
	return value.None
}
