package mysql

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/internal/extended/mysql/grants"
	"playc/modules/module"
)

// Privileges are the parameters that say what a user or a role may do.
type Privileges struct {
	Priv                value.Value `doc:"Its privileges, as db.table:PRIV,PRIV/db.table:PRIV or as a dict."`
	AppendPrivs         bool        `default:"false" doc:"Keep its other privileges."`
	SubtractPrivs       bool        `default:"false" doc:"Take these away instead."`
	ColumnCaseSensitive bool        `default:"true" doc:"If false, the columns in priv are put in capitals."`
}

// parse is nil without priv.
func (p Privileges) parse(h *module.Handle, conn *client.Conn) grants.List {
	var items []string
	switch priv := p.Priv.(type) {
	case value.NoneType:
		return nil
	case value.Str:
		items = []string{priv.Text}
	case *value.Dict:
		for on, privileges := range priv.All() {
			items = append(items, on+":"+value.Text(privileges))
		}
	default:
		h.Failf("priv parameter must be str or dict but <class '%s'> was passed", priv.TypeName())
	}
	wanted, err := grants.Parse(strings.Join(items, "/"), conn.NameMark(), p.ColumnCaseSensitive)
	if h.Must(err); !p.SubtractPrivs && wanted.Find("*.*") == nil {
		wanted = append(wanted, grants.Grant{On: "*.*", Privileges: []string{"USAGE"}})
	}
	return wanted
}

// grantNew gives an account that was just made its privileges.
func (p Privileges) grantNew(a account, wanted grants.List) {
	for _, grant := range wanted {
		if !p.SubtractPrivs {
			a.grant(grant.On, grant.Privileges)
		}
	}
}

// update mends an account's privileges. The message tells of the last step, which may have come to nothing.
func (p Privileges) update(a account, wanted grants.List) (changed bool, message string) {
	held, touched := a.grants(), false
	for _, grant := range held {
		if !p.AppendPrivs && !p.SubtractPrivs && wanted.Find(grant.On) == nil && a.user != "root" && !slices.Contains(grant.Privileges, "PROXY") {
			a.revoke(grant.On, grant.Privileges, slices.Contains(grant.Privileges, grants.Option))
			changed, message = true, "Privileges updated"
		}
	}
	for _, grant := range wanted {
		if !p.SubtractPrivs && held.Find(grant.On) == nil {
			a.grant(grant.On, grant.Privileges)
			changed, message = true, "New privileges granted"
		}
	}
	for _, grant := range wanted {
		has := held.Find(grant.On)
		gained, lost := p.difference(grant.Privileges, has)
		if has == nil || len(gained)+len(lost) == 0 {
			continue
		}
		if len(lost) > 0 {
			a.revoke(grant.On, lost, !p.SubtractPrivs && slices.Contains(lost, grants.Option))
		}
		if len(gained) > 0 {
			a.grant(grant.On, gained)
		}
		touched, message = true, "Privileges updated: granted "+value.Text(value.Strings(gained))+", revoked "+value.Text(value.Strings(lost))
	}
	// The server has its own spellings, so only it can tell whether those steps came to anything.
	return changed || touched && (a.h.Check || !held.Equal(a.grants())), message
}

func (p Privileges) difference(wanted, has []string) (gained, lost []string) {
	gained, lost = without(wanted, has), without(has, wanted)
	switch {
	case p.AppendPrivs:
		lost = nil
	case p.SubtractPrivs:
		gained, lost = nil, without(has, lost)
	case slices.Contains(gained, "ALL") || slices.Contains(gained, "ALL PRIVILEGES"): // revoking first would open a gap
		lost = slices.DeleteFunc(lost, func(privilege string) bool { return privilege != grants.Option && privilege != "PROXY" })
	}
	if slices.Equal(gained, []string{grants.Option}) {
		gained = append(gained, "USAGE")
	}
	return gained, lost
}
