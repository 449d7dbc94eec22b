// Package lookups holds what lookup(), query() and the with_ loops call.
//
// A lookup runs on the controller. It gets its terms by position and its options by name, and
// gives a list of data: nothing that it returns is ever evaluated as a template.
package lookups

import (
	"cmp"
	"slices"

	"playc/builtins/internal/define"
	"playc/builtins/internal/lookups/dig"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// Rows lists the lookups.
func Rows() []define.Row {
	// Where the search path leads depends on the task, as a variable does.
	reads := define.Has(ir.ReadsController | ir.ReadsVariables)
	changes := define.Has(ir.ReadsController | ir.ReadsVariables | ir.Changes)
	// Like any use of a variable, these also have the effects of the templates that they meet.
	evaluates := define.Has(ir.ReadsVariables | ir.ReadsOtherHosts)
	rows := []define.Row{
		define.New("community.general.dig dig", dig.Params, define.F3(dig.Lookup), "Gives the DNS records of each domain.", changes),
		define.New("community.general.filetree filetree", "exclude=none", define.F3(fileTree), "Describes every file, folder and link below each folder.", reads),
		define.New("community.general.flattened flattened", "", define.F1(flattened), "Gives the items of lists of any depth.", define.Sparing, define.EachArgument(readsLists)),
		define.New("config", "on_missing='error', plugin_type=none, plugin_name=none, show_origin=false", eachText(setting), "Gives the value of each setting.", reads, define.Complains("Invalid setting identifier")),
		define.New("csvfile", "file='ansible.csv', delimiter='TAB', col=1, keycol=0, default=none, encoding='utf-8'", define.F3(csvFile), "Gives a cell of the row with each key.", reads),
		define.New("dict", "", define.F1(dictItems), "Gives each entry of a dictionary as key and value.", define.Sparing, define.Opens(1)),
		define.New("env", "default=''", eachText(environment), "Gives each of the controller's environment variables.", reads, define.TakesUndefined),
		define.New("file", "lstrip=false, rstrip=true", eachText(file), "Gives the text of each file.", reads),
		define.New("fileglob", "", eachText(fileGlob), "Lists the files that match each pattern.", reads),
		define.New("first_found", "files=none, paths=none, skip=false, with_action=none", define.F3(firstFound), "Gives the first of the files that exists. A loop sets with_action, to choose between templates, vars and files.", reads, define.TakesUndefined),
		define.New("indexed_items", "", define.F1(indexedItems), "Pairs each item with its position.", define.Sparing, define.Visits(1)),
		define.New("ini", "file='ansible.ini', section='global', type='ini', re=false, default='', case_sensitive=false, allow_no_value=false, allow_none=false, interpolation=true, encoding='utf-8'", define.F3(iniFile), "Gives each key's value in an INI or properties file.", reads),
		define.New("inventory_hostnames", "", define.F2(hostNames), "Lists the hosts that match a pattern.", reads, define.Has(ir.ReadsOtherHosts)),
		define.New("items", "", define.F1(func(terms define.Rest) ([]value.Value, error) { return flattenOnce(terms) }), "Gives the terms, with one level of lists opened.", define.Sparing, define.Visits(1)),
		define.New("lines", "", eachText(commandLines), "Gives the lines that each shell command prints.", changes),
		define.New("list", "", define.F1(list), "Gives the terms as they are.", define.Sparing, define.Opens(0)),
		define.New("nested", "", define.F1(nested), "Gives every combination of the lists' items.", define.Sparing, define.EachArgument(readsLists)),
		define.New("password", "length=20, chars=none, encrypt=none, ident=none, seed=none", eachText(password), "Gives the password in each file, and makes one if there is none.", changes),
		define.New("pipe", "", eachText(pipe), "Gives what each shell command prints.", changes),
		define.New("random_choice", "", define.F1(randomChoice), "Picks one of the terms.", define.ReadsController, define.Sparing, define.Opens(0)),
		define.New("sequence", "start=1, end=none, count=none, stride=1, format='%d'", define.F2(sequence), "Counts, and gives the numbers as text."),
		define.New("subelements", "skip_missing=false", define.F1(subelements), "Pairs each dictionary with each item of one of its lists.", define.Sparing, define.Reading(readsSubelements)),
		define.New("template", "template_vars=none, variable_start_string='{{', variable_end_string='}}', comment_start_string='{#', comment_end_string='#}', trim_blocks=true, convert_data=true, jinja2_native=true", eachText(template), "Renders each template file.", reads, evaluates, define.Sparing),
		define.New("together", "", define.F1(together), "Sets the lists' items side by side.", define.Sparing, define.EachArgument(readsLists)),
		define.New("unvault", "", eachText(unvault), "Gives the text of each file, decrypted and unstripped.", reads),
		define.New("url", urlParams, eachText(fetchURL), "Gives the lines, or the whole text, at each URL.", changes),
		define.New("varnames", "", eachText(variableNames), "Lists the variables whose names match each pattern.", define.Has(ir.ReadsVariables), define.Complains("Invalid setting identifier")),
		define.New("vars", "default=none", eachText(variable), "Gives the value of each variable.", evaluates),
	}
	for i := range rows {
		rows[i].Add(lenient)
	}
	return rows
}

// lenient lets a lookup be given options that it does not know. The reference passes over
// them, and published roles rely on that; playc warns.
func lenient(b *vm.Builtin) {
	run := b.Fn
	b.Keywords = true
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		for name := range call.Keywords.All() {
			define.Warn(env, diag.Warning, "The lookup %s has no option '%s', so it has no effect.", b.Name, name)
		}
		return run(env, call)
	}
}

// eachText makes a lookup that takes strings, one at a time.
func eachText(one func(env vm.Env, term string, o define.Options) ([]value.Value, error)) define.Impl {
	return define.F3(func(env vm.Env, terms define.Rest, o define.Options) (found []value.Value, err error) {
		texts, err := define.Strings(terms)
		if i := slices.IndexFunc(terms, func(term value.Value) bool { return term.TypeName() != "str" }); err != nil && i >= 0 {
			err = diag.Formerly(err, "Invalid setting identifier, %q is not a string", value.Text(terms[i]))
		}
		for _, term := range texts {
			more, err := one(env, term, o)
			if err = cmp.Or(o.Err(), err); err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
		return found, err
	})
}

func single(text string) []value.Value { return []value.Value{value.String(text)} }

// baseFolder is the playbook's folder.
func baseFolder(env vm.Env) string {
	if folder, ok := env.Var("playbook_dir").(value.Str); ok {
		return folder.Text
	}
	return "."
}
