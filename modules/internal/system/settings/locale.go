package settings

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const localeList = "/etc/locale.gen"

type localeGenArgs struct {
	Name  []string `is:"required" doc:"The locales, such as de_CH.UTF-8."`
	State string   `default:"present" choices:"absent|present" doc:"Whether they are to be there."`
}

var localeSpec = module.Spec{
	Name:  "community.general.locale_gen",
	Doc:   "Generates and removes locales, through /etc/locale.gen.",
	Check: true,
	Result: &ir.Record{Name: "locale_gen", Fields: []ir.Field{
		{Name: "name", Type: ir.Strs}, {Name: "mechanism", Type: ir.Str}, {Name: "ubuntu_mode", Type: ir.Bool},
	}},
	TestedAgainst: "locale-gen",
	Main:          module.Func[localeGenArgs](manageLocales),
}

// canonicalLocale spells the character set as `locale -a` does.
func canonicalLocale(name string) string {
	language, charset, ok := strings.Cut(name, ".")
	if !ok {
		return name
	}
	return language + "." + strings.ToLower(strings.ReplaceAll(charset, "-", ""))
}

// entryOf returns the locale on a line of locale.gen or SUPPORTED, and the line without a comment sign.
func entryOf(line string) (name, entry string) {
	entry = strings.TrimSpace(strings.TrimPrefix(line, "#"))
	if words := strings.Fields(entry); len(words) == 2 {
		name = words[0]
	}
	return name, entry
}

func generatedAmong(h *module.Handle, names []string) []string {
	all := strings.Fields(h.Query(h.Require("locale"), "-a").Stdout)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(all, func(other string) bool { return canonicalLocale(other) == canonicalLocale(name) })
	})
}

func manageLocales(h *module.Handle, args *localeGenArgs) *value.Dict {
	if !h.Exists(localeList) && h.Exists("/var/lib/locales/supported.d") {
		h.Refuse("the locales of Ubuntu before 16.04")
	} else if !h.Exists(localeList) {
		h.Fail(localeList + ` is missing. Is the package "locales" installed?`)
	}
	names, present := args.Name, args.State == "present"
	generated := generatedAmong(h, names)
	supported := append(platform.Root.Lines("/usr/share/i18n/SUPPORTED"), platform.Root.Lines("/usr/local/share/i18n/SUPPORTED")...)
	before := platform.Content(h, localeList)
	content, changed := before, false
	var unavailable []string
	for _, name := range names {
		isEntry := func(line string) bool { own, _ := entryOf(line); return own == name }
		there := slices.Contains(generated, name)
		changed = changed || there != present
		if at := slices.IndexFunc(supported, isEntry); at < 0 && !there {
			unavailable = append(unavailable, name)
		} else if at >= 0 && present {
			content = platform.SetLine(content, supported[at], isEntry)
		} else if at >= 0 {
			content = platform.SetLine(content, "# "+supported[at], isEntry)
		}
	}
	if unavailable != nil {
		h.Fail("The following locales you have entered are not available on your system: " + strings.Join(unavailable, ", "))
	}
	if changed && h.Check {
		changed = false // as in the reference, whose check mode predicts nothing here
		h.Warn("A real run would change the locales: " + strings.Join(names, ", "))
	} else if changed {
		platform.Save(h, localeList, content, module.Attributes{})
		h.MustRun(module.Command{Args: []string{h.Require("locale-gen")}})
		changed = !slices.Equal(generated, generatedAmong(h, names)) // those that the C library ships stay
	}
	return module.Fields("changed", changed, "name", names, "ubuntu_mode", false, "mechanism", "glibc")
}
