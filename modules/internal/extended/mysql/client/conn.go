package client

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules/internal/extended/database"
	"playc/modules/module"
)

// session is the driver's connection, without the pool and the retries of database/sql.
type session interface {
	driver.QueryerContext
	driver.ExecerContext
	io.Closer
}

// Conn is a session.
type Conn struct {
	Version string
	MariaDB bool
	// Wrote says that the session has changed something that replicas will repeat. Change sets it.
	Wrote bool

	h    *module.Handle
	raw  session
	mode string // sql_mode
}

// Error is the server's refusal, or a failure to reach it.
type Error struct {
	Number  uint16
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("(%d, %s)", e.Number, value.Repr(value.String(e.Message)))
}

func worded(err error) error {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return &Error{refusal.Number, refusal.Message}
	}
	return err
}

// Close ends the session, and with it what has not been committed.
// Replicas need a moment for a change, as a service does that has just started.
func (c *Conn) Close() {
	if c.Wrote && c.hasReplicas() {
		c.h.StartsService()
	}
	_ = c.raw.Close()
}

func (c *Conn) hasReplicas() bool {
	question := "SELECT 1 FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'"
	if c.MariaDB { // which tells any user
		question = "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slaves_connected', 'wsrep_cluster_size') AND Value > 0"
	}
	rows, _ := c.Ask(question) // the task has done its work either way
	return len(rows) > 0
}

// Release is the first three numbers of Version.
func (c *Conn) Release() []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(c.Version, "%d.%d.%d", &n[0], &n[1], &n[2]) // what is missing counts as 0
	return n
}

// AtLeast compares the server's release.
func (c *Conn) AtLeast(release ...int) bool { return slices.Compare(c.Release(), release) >= 0 }

// NameMark is what the server puts around names.
func (c *Conn) NameMark() string {
	if strings.Contains(c.mode, "ANSI") {
		return `"`
	}
	return "`"
}

// Text quotes a string for the session's sql_mode.
func (c *Conn) Text(text string) string {
	if strings.Contains(c.mode, "NO_BACKSLASH_ESCAPES") {
		return database.Quote(text, "'")
	}
	return "'" + strings.NewReplacer("\x00", `\0`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`, `"`, `\"`, "'", `\'`).Replace(text) + "'"
}

// Literal spells a task's argument.
func (c *Conn) Literal(v value.Value) (string, error) {
	text := value.Text(v)
	switch v := v.(type) {
	case value.NoneType:
		return "NULL", nil
	case value.Bool:
		return map[value.Bool]string{false: "0", true: "1"}[v], nil
	case value.Int, value.BigInt:
		return text, nil
	case value.Float:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return "", errors.New(text + " can not be used with MySQL")
		} else if !strings.Contains(text, "e") {
			text += "e0"
		}
		return text, nil
	case *value.Dict:
		return "", errors.New("dict can not be used as parameter")
	case *value.List:
		items := make([]string, v.Len())
		for i, item := range v.Items() {
			var err error
			if items[i], err = c.Literal(item); err != nil {
				return "", err
			}
		}
		return "(" + strings.Join(items, ",") + ")", nil
	}
	return c.Text(text), nil
}

// Exec runs a statement, and counts the rows that it changed.
func (c *Conn) Exec(sql string) (int64, error) {
	result, err := c.raw.ExecContext(c.h.Context(), sql, nil)
	if err != nil {
		return 0, worded(err)
	}
	if strings.Contains(strings.ToLower(sql), "sql_mode") {
		return c.Affected()
	}
	return result.RowsAffected()
}

// Affected counts the rows that the last statement changed. It also catches up with sql_mode, which decides how values are quoted.
func (c *Conn) Affected() (int64, error) {
	rows, err := c.Ask("SELECT ROW_COUNT() AS n, @@sql_mode AS mode LIMIT 1")
	if err != nil {
		return 0, err
	}
	c.mode = value.Text(rows[0].At("mode"))
	n, _ := value.AsInt(rows[0].At("n"))
	return max(n, 0), nil
}

// Change is Exec for a statement that alters the server.
func (c *Conn) Change(sql string) error {
	c.h.WillChange("the database")
	_, err := c.Exec(sql)
	c.Wrote = c.Wrote || err == nil
	return err
}

// Rows is Ask, and fails the module.
func (c *Conn) Rows(sql string) []*value.Dict {
	rows, err := c.Ask(sql)
	if err != nil {
		c.h.Failf("Cannot execute SQL '%s': %s", sql, err)
	}
	return rows
}

// Ask returns the first set of rows. It is nil only if the statement has no columns.
func (c *Conn) Ask(sql string) (all []*value.Dict, err error) {
	rows, err := c.raw.QueryContext(c.h.Context(), sql, nil)
	if err != nil {
		return nil, worded(err)
	}
	defer func() {
		if late := rows.Close(); err == nil {
			err = worded(late)
		}
	}()
	names, cells := slices.Clone(rows.Columns()), make([]driver.Value, len(rows.Columns()))
	if len(names) == 0 {
		return nil, nil
	}
	for i, name := range names { // PyMySQL puts the table before a name that repeats; the driver does not tell it
		for slices.Contains(names[:i], name) {
			name = "." + name
		}
		names[i] = name
	}
	types := rows.(driver.RowsColumnTypeDatabaseTypeName) //nolint:forcetypeassert // the driver's one type of rows
	all = []*value.Dict{}
	for size := 0; size < module.MaxContent; {
		if err := rows.Next(cells); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, worded(err)
		}
		row := value.NewDict(len(names))
		for i, cell := range cells {
			text, _ := cell.([]byte)
			size += len(text) + cellCost
			row.Set(names[i], decode(types.ColumnTypeDatabaseTypeName(i), cell))
		}
		all = append(all, row)
	}
	return nil, errors.New("the rows are over 128 MiB, more than a result can hold: select fewer")
}

// cellCost is about the memory that a value takes besides its text.
const cellCost = 48

func decode(kind string, cell driver.Value) value.Value {
	var text string
	switch cell := cell.(type) {
	case []byte:
		text = string(cell)
	case float32:
		kind, text = "DECIMAL", strconv.FormatFloat(float64(cell), 'g', -1, 32)
	default:
		return module.Value(cell)
	}
	switch kind {
	case "UNSIGNED BIGINT":
		if n, ok := pystr.ParseInt(text, 10); ok {
			return n
		}
	case "DECIMAL":
		f, _ := strconv.ParseFloat(text, 64)
		return value.Float(f)
	case "DATETIME", "TIMESTAMP":
		text = database.ISOTime(text)
	case "TIME":
		if clock, ok := database.Clock(text); ok {
			text = database.Span(0, clock)
		}
	}
	return value.String(text)
}
