package settings

import (
	"cmp"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type apache2ModuleArgs struct {
	Name              string `is:"required" doc:"The module, as a2enmod knows it."`
	State             string `default:"present" choices:"absent|present" doc:"Whether it is to be enabled."`
	Identifier        string `doc:"Its name in 'apache2ctl -M', if that is not 'NAME_module'."`
	Force             bool   `default:"false" doc:"Disable even one of Debian's essential modules."`
	IgnoreConfigcheck bool   `default:"false" doc:"Go on while Apache's configuration is broken."`
	WarnMpmAbsent     bool   `default:"true" doc:"Warn if no MPM is loaded."`
}

var apacheSpec = module.Spec{
	Name:          "community.general.apache2_module",
	Doc:           "Enables and disables one of Apache's modules, with a2enmod and a2dismod.",
	Check:         true,
	Result:        &ir.Record{Name: "apache2_module", Fields: []ir.Field{{Name: "result", Type: ir.Str}}},
	TestedAgainst: "Debian's Apache",
	Main:          module.Func[apache2ModuleArgs](manageApacheModule),
}

func apacheIdentifier(name string) string {
	switch major, _, dotted := strings.Cut(name, "."); {
	case strings.Contains(name, "shib"):
		return "mod_shib"
	case strings.Contains(name, "evasive"):
		return "evasive20_module"
	case strings.HasPrefix(name, "php8"):
		return "php_module"
	case strings.HasPrefix(name, "php") && dotted:
		return major + "_module"
	}
	return name + "_module"
}

func manageApacheModule(h *module.Handle, args *apache2ModuleArgs) *value.Dict {
	name, present := args.Name, args.State == "present"
	platform.Operands(h, name)
	control, identifier := cmp.Or(h.Which("apache2ctl"), h.Which("apachectl")), cmp.Or(args.Identifier, apacheIdentifier(name))
	if control == "" {
		h.Fail("Neither of apache2ctl nor apachectl found. At least one apache control binary is necessary.")
	}
	if name == "cgi" && present && strings.Contains(strings.ReplaceAll(h.Query(control, "-V").Stdout, " ", ""), "threaded:yes") {
		h.Fail("Your MPM seems to be threaded, therefore enabling cgi module is not allowed.")
	}
	state, tool, flags := "enabled", "a2enmod", []string(nil)
	if !present {
		state, tool, flags = "disabled", "a2dismod", platform.Flag("-f", args.Force)
	}
	changed := apacheLoads(h, args, control, identifier) != present
	if changed && !h.Check {
		out := h.Change(append(append([]string{h.Require(tool)}, flags...), h.Word(args.Name))...)
		if apacheLoads(h, args, control, identifier) != present {
			h.Fail("Failed to set module "+name+" to "+state+":\n"+out.Stdout+"\nMaybe the module identifier ("+identifier+
				`) was guessed incorrectly.Consider setting the "identifier" option.`, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
		}
	}
	return module.Fields("changed", changed, "result", "Module "+name+" "+state)
}

func apacheLoads(h *module.Handle, args *apache2ModuleArgs, control, identifier string) bool {
	out := h.Query(control, "-M")
	switch complaint := "Error executing " + control + ": " + out.Stderr; {
	case out.Code == 0:
		return strings.Contains(out.Stdout, " "+identifier)
	case !args.IgnoreConfigcheck:
		h.Fail(complaint)
	case !strings.Contains(out.Stderr, "AH00534") || !strings.Contains(args.Name, "mpm_"):
		h.Warn(complaint)
	case args.WarnMpmAbsent:
		h.Warn("No MPM module is loaded: Apache cannot reload, nor other modules be changed, until one is.")
	}
	return false
}
