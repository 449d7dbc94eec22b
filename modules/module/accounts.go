package module

import (
	"os"
	"strconv"
	"strings"

	"playc/ir/nss"
)

// User is an entry of the passwd database.
type User struct {
	Name, Password       string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// LookupUser returns the user with a name, or nil.
func (h *Handle) LookupUser(name string) *User { return h.accounts.user(name, -1) }

// LookupUID returns the user with a number, or nil.
func (h *Handle) LookupUID(uid int) *User { return h.accounts.user("", uid) }

// LookupGroup returns the group with a name, or nil.
func (h *Handle) LookupGroup(name string) *Group { return h.accounts.group(name, -1) }

// LookupGID returns the group with a number, or nil.
func (h *Handle) LookupGID(gid int) *Group { return h.accounts.group("", gid) }

// UserName is the name of a user, or its number if it has none.
func (h *Handle) UserName(uid int) string {
	if user := h.LookupUID(uid); user != nil {
		return user.Name
	}
	return strconv.Itoa(uid)
}

// GroupName is the name of a group, or its number if it has none.
func (h *Handle) GroupName(gid int) string {
	if group := h.LookupGID(gid); group != nil {
		return group.Name
	}
	return strconv.Itoa(gid)
}

// accounts remembers look-ups for one request.
type accounts struct {
	env   Environment
	known map[accountKey][]string
}

type accountKey struct {
	database, name string
	id             int // counts only without a name
}

func (a *accounts) user(name string, uid int) *User {
	f := a.entry(accountKey{"passwd", name, uid})
	if len(f) < 7 {
		return nil
	}
	uid, _ = strconv.Atoi(f[2])
	gid, _ := strconv.Atoi(f[3])
	return &User{Name: f[0], Password: f[1], UID: uid, GID: gid, Comment: f[4], Home: f[5], Shell: f[6]}
}

func (a *accounts) group(name string, gid int) *Group {
	f := a.entry(accountKey{"group", name, gid})
	if len(f) < 4 {
		return nil
	}
	gid, _ = strconv.Atoi(f[2])
	return &Group{Name: f[0], GID: gid, Members: strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })}
}

func (a *accounts) entry(key accountKey) []string {
	fields, ok := a.known[key]
	if ok || key.name == "" && key.id < 0 {
		return fields
	}
	column, wanted := 0, key.name
	if wanted == "" {
		column, wanted = 2, strconv.Itoa(key.id)
	}
	table, _ := os.ReadFile("/etc/" + key.database)
	if fields = findEntry(string(table), column, wanted); fields == nil && key.name != "" {
		fields = nss.ByName(key.database, key.name, a.env.searchPath()...)
	} else if fields == nil {
		fields = nss.ByID(key.database, key.id, a.env.searchPath()...)
	}
	if a.known == nil {
		a.known = map[accountKey][]string{}
	}
	a.known[key] = fields
	return fields
}

func findEntry(table string, column int, wanted string) []string {
	for line := range strings.Lines(table) {
		if !strings.Contains(line, wanted) {
			continue
		}
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(fields) > 3 && fields[column] == wanted {
			return fields
		}
	}
	return nil
}
