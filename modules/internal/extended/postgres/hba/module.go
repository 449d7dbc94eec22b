package hba

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

// Spec is the module.
var Spec = module.Spec{
	Name:  "community.postgresql.postgresql_pg_hba",
	Doc:   "Adds, changes or removes rules in pg_hba.conf.",
	Check: true, Diff: true, Files: true, TestedAgainst: "PostgreSQL 15",
	Result: &ir.Record{Name: "postgresql_pg_hba", Fields: []ir.Field{
		{Name: "msgs", Type: ir.List}, {Name: "pg_hba", Type: ir.List}, {Name: "pg_hba_string", Type: ir.Str}, {Name: "backup_file", Type: ir.Str},
	}},
	Main: module.Func[args](run),
}

// Wish is a rule as a task describes it.
type Wish struct {
	Address   string      `aliases:"source src" default:"samehost" doc:"Where connections come from."`
	Comment   string      `doc:"A comment after the rule or, without contype, on a line of its own."`
	Contype   string      `choices:"local|host|hostssl|hostnossl|hostgssenc|hostnogssenc" doc:"The kind of connection."`
	Databases string      `default:"all" doc:"The databases, with commas between. Each gets a rule."`
	Method    string      `default:"md5" choices:"trust|reject|md5|password|gss|sspi|krb5|ident|peer|ldap|radius|cert|pam|scram-sha-256" doc:"How the user is checked."`
	Netmask   string      `doc:"The mask of a bare address."`
	Options   value.Value `type:"str" doc:"The method's options."`
	State     string      `default:"present" choices:"absent|present" doc:"Whether the file has the rule."`
	Users     string      `default:"all" doc:"The users, with commas between. Each gets a rule."`
}

type args struct {
	Wish
	Dest                string        `type:"path" is:"required" doc:"The file."`
	Create              bool          `default:"false" doc:"Make it if it is missing."`
	Backup              bool          `default:"false" doc:"Keep a copy of it."`
	BackupFile          string        `doc:"The copy's name."`
	Rules               []*value.Dict `doc:"Several rules, each with the parameters of one."`
	RulesBehavior       string        `default:"conflict" choices:"combine|conflict" doc:"With combine, the task's own parameters are the defaults of rules."`
	Overwrite           bool          `default:"false" doc:"Keep nothing but these rules."`
	SortRules           bool          `default:"true" doc:"After a change, put narrow rules before wide ones."`
	KeepCommentsAtRules bool          `default:"true" is:"inert" doc:"Has no effect: they are always kept."`
}

func run(h *module.Handle, a *args) *value.Dict {
	var entries []entry
	if h.IsFile(a.Dest) {
		content, err := h.ReadText(a.Dest)
		h.Must(err)
		if entries, err = parse(content); err != nil && !a.Overwrite {
			h.Fail("Error reading file:\n" + err.Error())
		}
	}
	e := edit{entries: entries}
	var all []entry
	for _, wish := range a.wishes(h) {
		for _, wanted := range wish.entries(h) {
			if !a.Overwrite {
				e.apply(wanted, wish.State)
			} else if wish.State != "absent" { // which the reference writes all the same, and so grants
				all = append(all, wanted)
			}
		}
	}
	changed := e.messages != nil
	if a.Overwrite {
		if a.SortRules {
			all = sorted(all)
		}
		if changed = !slices.EqualFunc(all, entries, entry.says); changed {
			e.entries = all
		}
	}
	result := module.Fields("changed", changed)
	if changed {
		if e.messages = append(e.messages, "Changed"); a.SortRules {
			e.entries = sorted(e.entries)
		}
		if !h.Check {
			a.write(h, &e, result)
		}
	}
	return module.Add(result, "msgs", e.messages, "pg_hba_string", render(e.entries), "pg_hba", describe(e.entries))
}

func (w *Wish) texts() map[string]*string {
	return map[string]*string{
		"address": &w.Address, "comment": &w.Comment, "contype": &w.Contype, "databases": &w.Databases,
		"method": &w.Method, "netmask": &w.Netmask, "state": &w.State, "users": &w.Users,
	}
}

func (a *args) wishes(h *module.Handle) (wishes []Wish) {
	if len(a.Rules) == 0 && a.Contype+a.Comment != "" {
		return []Wish{a.Wish}
	}
	if len(a.Rules) > 0 && a.RulesBehavior == "conflict" {
		var used []string
		plain := (&Wish{Address: "samehost", Databases: "all", Method: "md5", State: "present", Users: "all"}).texts()
		for name, text := range a.texts() {
			if *text != *plain[name] {
				used = append(used, name)
			}
		}
		if a.Options != value.None {
			used = append(used, "options")
		}
		if slices.Sort(used); used != nil {
			h.Failf(`conflict: either argument "rules_behavior" needs to be changed or "rules" must not be set or %s must not be set`, value.Text(value.Strings(used)))
		}
	}
	for i, given := range a.Rules {
		wish, spellings := a.Wish, []string(nil)
		texts := wish.texts()
		for name, v := range given.All() {
			if name == "address" || name == "source" || name == "src" {
				name, spellings = "address", append(spellings, name)
			}
			if name == "options" {
				wish.Options = v
			} else if text := texts[name]; text != nil {
				*text = value.TextOrEmpty(v)
			}
		}
		if len(spellings) > 1 {
			h.Failf(`rule number %d of the "rules" argument (%s) uses ambiguous settings: %s are aliases, only one is allowed`, i, value.Text(value.Strings(spellings)), value.Text(given))
		}
		if wish.State != "present" && wish.State != "absent" {
			h.Failf(`rule number %d of the "rules" argument has the state %s: write present or absent`, i, wish.State)
		}
		wishes = append(wishes, wish)
	}
	return wishes
}

func names(h *module.Handle, list, what string) (found []string) {
	items := strings.Split(list, ",")
	if strings.HasPrefix(list, `"`) {
		items = []string{list}
	}
	for _, item := range items {
		fields, comment, _ := words(item)
		if len(fields) != 1 || comment != "" {
			h.Failf("Invalid string for %s: %s", what, item)
		}
		found = append(found, fields[0])
	}
	return found
}

// entries are a line for each pair of database and user.
func (w Wish) entries(h *module.Handle) (entries []entry) {
	databases, users := names(h, w.Databases, "database"), names(h, w.Users, "users")
	e, err := w.entry()
	for _, e.databases = range databases {
		for _, e.users = range users {
			line := e
			if e.kind != rule {
				line.key = key{}
			}
			if err = cmp.Or(err, line.staysItself()); err != nil {
				h.Fail("Error modifying rules:\n" + err.Error())
			}
			entries = append(entries, line)
		}
	}
	return entries
}

func (w Wish) entry() (e entry, err error) {
	if e.comment = strings.TrimSpace(w.Comment); e.comment != "" && e.comment[0] != '#' {
		e.comment = "#" + e.comment
	}
	if w.Contype == "" && e.comment != "" {
		return e, nil
	}
	if e.kind, e.contype, e.method = rule, unquote(w.Contype), unquote(w.Method); !isAmong(e.contype, connectionTypes) {
		return e, errors.New("Unknown type " + cmp.Or(e.contype, "None"))
	}
	if e.contype != "local" {
		switch bare, err := e.setAddress(w.Address); {
		case err != nil:
			return e, err
		case bare && w.Netmask == "":
			return e, errors.New("If the address is a bare ip-address without a CIDR suffix, the rule needs to contain a netmask")
		case !bare && w.Netmask != "":
			return e, errors.New("Rule can't contain a netmask if address is a full CIDR or hostname")
		case bare:
			if err := e.setMask(w.Netmask); err != nil {
				return e, err
			}
		}
	}
	if !isAmong(e.method, methods) {
		return e, errors.New("Unknown method " + e.method)
	}
	options, err := optionWords(w.Options)
	return e, cmp.Or(err, e.setOptions(options))
}

func optionWords(given value.Value) (options []string, err error) {
	switch given := given.(type) {
	case *value.Dict:
		for name, v := range given.All() {
			options = append(options, name+"="+value.Text(v))
		}
	case *value.List:
		for _, item := range given.Items() {
			options = append(options, value.Text(item))
		}
	default:
		var comment string
		if options, comment, err = words(value.TextOrEmpty(given)); comment != "" {
			options = append(options, comment)
		}
	}
	return options, err
}

// staysItself checks that a new entry reads back as what it is, so that no argument can add a rule or swallow the next.
func (e entry) staysItself() error {
	read, err := parse(e.String())
	if err == nil && read[0].kind == e.kind && (e.kind == remark || read[0].says(e)) && !strings.Contains(e.String(), "\r") &&
		!slices.ContainsFunc(read[1:], func(next entry) bool { return next.kind != remark && next.kind != blank }) {
		return nil
	}
	return errors.New("The line would not be read as it is meant. Look for a missing quote, a line break or a backslash at the end: " + e.String())
}

// edit is a file's entries, and what has been done to them.
type edit struct {
	entries                  []entry
	messages, removed, added []string
}

func (e *edit) apply(wanted entry, state string) {
	text := wanted.String()
	switch at := slices.IndexFunc(e.entries, wanted.standsFor); {
	case state == "absent" && at >= 0:
		e.messages, e.removed = append(e.messages, "Removing rule "+text), append(e.removed, e.entries[at].String())
		e.entries = slices.Delete(e.entries, at, at+1)
	case state == "absent":
	case at < 0:
		e.messages, e.added, e.entries = append(e.messages, "Adding rule "+text), append(e.added, text), append(e.entries, wanted)
	case !wanted.says(e.entries[at]):
		e.messages, e.removed, e.added = append(e.messages, "Updating rule "+text), append(e.removed, e.entries[at].String()), append(e.added, text)
		e.entries[at] = wanted
	}
}

func (a *args) write(h *module.Handle, e *edit, result *value.Dict) {
	diff := module.Fields("before", module.Fields("file", a.Dest, "pg_hba", e.removed), "after", module.Fields("file", a.Dest, "pg_hba", e.added))
	if a.Backup && h.Exists(a.Dest) {
		name := a.backUp(h)
		h.SetAttributes(name, h.Attributes(), diff)
		e.messages = append(e.messages, "Creating Backup")
		module.Add(result, "backup_file", name)
	}
	if !a.Create && !h.IsFile(a.Dest) {
		h.Failf("pg_hba file '%s' doesn't exist. Use the create option to autocreate.", a.Dest)
	}
	// The reference leaves the file to its owner alone, unless the task has a mode.
	how := module.Replacement{Attributes: module.Attributes{Mode: "0600"}, Unsafe: true}
	if err := h.Replace(h.RealPath(a.Dest), strings.NewReader(render(e.entries)), how); err != nil {
		h.Fail("Failed to write file:\n" + module.ErrorText(err))
	}
	h.SetAttributes(h.RealPath(a.Dest), h.Attributes(), diff)
	e.messages = append(e.messages, "Writing")
	result.Set("diff", diff)
}

func (a *args) backUp(h *module.Handle) string {
	if a.BackupFile == "" {
		return h.Backup(a.Dest)
	}
	name := a.BackupFile
	if h.IsDir(name) {
		name += "/" + a.Dest[strings.LastIndexByte(a.Dest, '/')+1:]
	}
	info, _ := h.Stat(a.Dest)
	content, err := h.ReadText(a.Dest)
	if err == nil {
		err = h.Replace(name, strings.NewReader(content), module.Replacement{Attributes: module.Attributes{Mode: module.FormatMode(info.Perm())}})
	}
	if err != nil {
		h.Fail("Failed to create backup:\n" + module.ErrorText(err))
	}
	return name
}

func describe(entries []entry) (rules []*value.Dict) {
	for _, e := range entries {
		if e.kind != rule {
			continue
		}
		fields := module.Fields("type", e.contype, "db", e.databases, "usr", e.users, "method", e.method)
		if e.contype != "local" {
			module.Add(fields, "src", e.source())
		}
		if len(e.options) > 0 {
			module.Add(fields, "options", e.optionsText())
		}
		rules = append(rules, fields)
	}
	return rules
}
