// Package names turns the names in requests and certificates from the text of tasks into DER, and back.
package names

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"playc/modules/internal/extended/pki/der"
)

// oidTable has OpenSSL's names for attributes, key usages and signature algorithms: the OID, the long name, and the short one if it differs.
//
//go:embed oids.tsv
var oidTable string

// oidRows finds a row by any of its columns.
var oidRows = sync.OnceValue(func() map[string][]string {
	rows := map[string][]string{}
	for line := range strings.Lines(oidTable) {
		row := strings.Split(strings.TrimSpace(line), "\t")
		for _, key := range row {
			rows[key] = row
		}
	}
	rows["userID"] = rows["userId"]
	return rows
})

// Doubt is a complaint about a task that the reference may not have, with its longer tables or with an older library.
type Doubt string

func (d Doubt) Error() string { return string(d) }

// OID encodes an identifier that is given by name or in dotted form.
func OID(name string) ([]byte, error) {
	if row := oidRows()[name]; row != nil {
		name = row[0]
	}
	if oid := der.OID(name); oid != nil {
		return oid, nil
	}
	return nil, Doubt(fmt.Sprintf(`Cannot find OID for "%s"`, name))
}

// Long returns an identifier's long name, or its dotted form if it has none.
func Long(dotted string) string {
	if row := oidRows()[dotted]; row != nil {
		return row[1]
	}
	return dotted
}

func short(dotted string) string {
	if row := oidRows()[dotted]; row != nil {
		return row[len(row)-1]
	}
	return dotted
}
