package libpq

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"playc/ir/value"
	"playc/modules/module"
)

// Conn is a session. Its methods fail the module, but for Try.
type Conn struct {
	Major int
	// Queries are the changes made so far, as results list them.
	Queries []string
	// Atomic gathers the changes in a transaction, for Commit. In check mode they are tried, and never committed.
	Atomic bool
	// Failure words a statement's error.
	Failure func(sql string, err error) string

	h   *module.Handle
	raw *pgconn.PgConn
}

// Result is the answer to the last statement of a query.
type Result struct {
	Rows   []*value.Dict
	Status string
	Count  int64
}

// Error is the server's refusal of a statement.
type Error struct {
	*pgconn.PgError
	sql string
}

func (e *Error) Error() string { return describe(e.PgError, e.sql) }

// Close ends the session, and with it what has not been committed.
// Replicas need a moment for a change, as a service does that has just started.
func (c *Conn) Close() {
	if c.Changed() && !c.h.Check {
		if replicas, _ := c.Try("SELECT 1 FROM pg_catalog.pg_stat_replication"); replicas.Count > 0 { // the task has done its work either way
			c.h.StartsService()
		}
	}
	_ = c.raw.Close(c.h.Context())
}

// Parameter is a setting that the server reports by itself, such as server_encoding.
func (c *Conn) Parameter(name string) string { return c.raw.ParameterStatus(name) }

// QuotesPlainly reports whether the server still reads a string as Text means it.
func (c *Conn) QuotesPlainly() bool {
	return c.Parameter("standard_conforming_strings") == "on" && c.Parameter("client_encoding") == "UTF8"
}

// Try runs SQL as it is.
func (c *Conn) Try(sql string) (result Result, err error) {
	if strings.Contains(sql, "\x00") {
		return result, errors.New("A string literal cannot contain NUL (0x00) characters.")
	}
	answers := c.raw.Exec(c.h.Context(), sql)
	// The server would wait for ever for the rows of COPY FROM STDIN. If it asked for none, it ignores this.
	if strings.Contains(strings.ToLower(sql), "stdin") {
		c.raw.Frontend().Send(&pgproto3.CopyFail{Message: "a task has no input: use postgresql_copy"})
		_ = c.raw.Frontend().Flush() // a broken connection shows below
	}
	for size := 0; answers.NextResult(); {
		rows := answers.ResultReader()
		for result.Rows = nil; rows.NextRow(); {
			row := value.NewDict(len(rows.Values()))
			for i, text := range rows.Values() {
				field := rows.FieldDescriptions()[i]
				row.Set(field.Name, decode(field.DataTypeOID, text))
				size += len(text) + cellCost
			}
			if result.Rows = append(result.Rows, row); size > module.MaxContent {
				_ = c.raw.Conn().Close()
				return Result{}, errors.New("the rows are over 128 MiB, more than a result can hold: select fewer")
			}
		}
		tag, _ := rows.Close() // the error comes again below
		result.Status, result.Count = tag.String(), max(tag.RowsAffected(), int64(len(result.Rows)))
	}
	err = answers.Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		err = &Error{refusal, sql}
	}
	return result, err
}

// cellCost is about the memory that a value takes besides its text.
const cellCost = 48

// Must runs SQL as it is.
func (c *Conn) Must(sql string) Result {
	result, err := c.Try(sql)
	if err != nil && c.Failure != nil {
		c.h.Fail(c.Failure(sql, err))
	} else if err != nil {
		c.h.Failf("Cannot execute SQL '%s': %s", sql, err)
	}
	return result
}

// Rows answers a question, in which each %s is one of the texts as a literal.
func (c *Conn) Rows(format string, texts ...string) []*value.Dict {
	if len(texts) > 0 {
		literals := make([]any, len(texts))
		for i, text := range texts {
			literals[i] = Text(text)
		}
		format = fmt.Sprintf(format, literals...)
	}
	return c.Must(format).Rows
}

// Row is the first of Rows, or nil.
func (c *Conn) Row(format string, texts ...string) *value.Dict {
	if rows := c.Rows(format, texts...); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// Column is the first value of each of Rows, as text.
func (c *Conn) Column(format string, texts ...string) (column []string) {
	for _, row := range c.Rows(format, texts...) {
		column = append(column, value.TextOrEmpty(row.Entries()[0].Value))
	}
	return column
}

const idle = 'I'

// Prepare comes before each change, and lists it as shown. It reports whether the change is to be sent.
func (c *Conn) Prepare(shown string) bool {
	c.Queries = append(c.Queries, shown)
	switch {
	case c.Atomic && c.raw.TxStatus() == idle:
		c.Must("BEGIN")
	case !c.Atomic && c.h.Check:
		return false
	case !c.Atomic:
		c.h.WillChange("the database")
	}
	return true
}

// Change runs and lists a statement.
func (c *Conn) Change(sql string) {
	if c.Prepare(sql) {
		c.Must(sql)
	}
}

// Changed reports whether any statement is listed.
func (c *Conn) Changed() bool { return len(c.Queries) > 0 }

// Commit ends an Atomic session's transaction. In check mode it rolls back.
func (c *Conn) Commit() {
	switch {
	case c.raw.TxStatus() == idle:
	case c.h.Check:
		c.Must("ROLLBACK")
	default:
		c.h.WillChange("the database")
		c.Must("COMMIT")
	}
}

// describe words an error as libpq does, which tasks match on.
func describe(e *pgconn.PgError, sql string) string {
	text := e.Message + "\n" + pointAt(sql, int(e.Position)) + pointAt(e.InternalQuery, int(e.InternalPosition))
	for _, part := range [...][2]string{{"DETAIL", e.Detail}, {"HINT", e.Hint}, {"QUERY", e.InternalQuery}, {"CONTEXT", e.Where}} {
		if part[1] != "" {
			text += part[0] + ":  " + part[1] + "\n"
		}
	}
	return text
}

// pointAt shows up to 60 characters of a query's line, with a caret under a position that counts from 1.
func pointAt(sql string, position int) string {
	const width, margin = 60, 10
	all := []rune(strings.ReplaceAll(sql, "\t", " "))
	if position < 1 || position > len(all)+1 {
		return ""
	}
	earlier := string(all[:position-1])
	after, _, _ := strings.Cut(string(all[position-1:]), "\n")
	before := []rune(earlier[strings.LastIndexByte(earlier, '\n')+1:])
	line := append(before, []rune(strings.TrimSuffix(after, "\r"))...)
	end := min(len(line), max(width, len(before)+margin))
	start := max(0, end-width)
	prefix, suffix := fmt.Sprintf("LINE %d: ", strings.Count(earlier, "\n")+1), ""
	if start > 0 {
		prefix += "..."
	}
	if end < len(line) {
		suffix = "..."
	}
	return prefix + string(line[start:end]) + suffix + "\n" + strings.Repeat(" ", len(prefix)+len(before)-start) + "^\n"
}
