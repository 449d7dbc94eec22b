package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const aliasesKey = "aliases"

// Alias gives the flag name other long spellings.
func Alias(flags *pflag.FlagSet, name string, aliases ...string) {
	flag := flags.Lookup(name)
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[aliasesKey] = aliases
	flag.Usage += " (also --" + strings.Join(aliases, ", --") + ")"
}

// spellOut replaces aliases and unique prefixes of long flags, which argparse
// accepts, by the flags' names. It also reports whether --version is among them.
func spellOut(cmd *cobra.Command, args []string) (_ []string, version bool, err error) {
	cmd.InitDefaultHelpFlag() // which also takes in the parents' flags
	flags := cmd.Flags()
	args = append([]string{}, args...) // never nil, for which cobra would read os.Args
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		long, isLong := strings.CutPrefix(args[i], "--")
		if !isLong {
			if shortsTakeNext(flags, args[i]) {
				i++
			}
			continue
		}
		name, _, attached := strings.Cut(long, "=")
		flag, err := findFlag(flags, name)
		if err != nil {
			return nil, false, err
		}
		args[i] = "--" + flag.Name + long[len(name):]
		version = version || flag.Name == "version" && flag.Value.Type() == "bool"
		if !attached && flag.NoOptDefVal == "" {
			i++
		}
	}
	return args, version, nil
}

// shortsTakeNext reports whether arg is a run of short flags whose last takes the next word as its value.
func shortsTakeNext(flags *pflag.FlagSet, arg string) bool {
	if !strings.HasPrefix(arg, "-") {
		return false
	}
	for i := 1; i < len(arg); i++ {
		if flag := flags.ShorthandLookup(arg[i : i+1]); flag == nil || flag.NoOptDefVal == "" {
			return flag != nil && i == len(arg)-1
		}
	}
	return false
}

const ownKey = "playc"

// Own marks flags that Ansible lacks, so that they never make one of its abbreviations ambiguous.
func Own(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, ownKey, nil); err != nil {
			panic(err)
		}
	}
}

func findFlag(flags *pflag.FlagSet, name string) (*pflag.Flag, error) {
	if flag := flags.Lookup(name); flag != nil {
		return flag, nil
	}
	var exact, matches, own []*pflag.Flag
	abbreviates := func(spelling string) bool { return strings.HasPrefix(spelling, name) }
	flags.VisitAll(func(flag *pflag.Flag) {
		aliases := flag.Annotations[aliasesKey]
		_, isOwn := flag.Annotations[ownKey]
		switch {
		case slices.Contains(aliases, name):
			exact = append(exact, flag)
		case !abbreviates(flag.Name) && !slices.ContainsFunc(aliases, abbreviates):
		case isOwn:
			own = append(own, flag)
		default:
			matches = append(matches, flag)
		}
	})
	for _, found := range [][]*pflag.Flag{exact, matches, own} {
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			names := make([]string, len(found))
			for i, flag := range found {
				names[i] = "--" + flag.Name
			}
			return nil, Usagef("ambiguous option: --%s could match %s", name, strings.Join(names, ", "))
		}
	}
	return nil, Usagef("unrecognized arguments: --%s", name)
}

// Choice returns a usage error unless an argument's value is one of the choices.
func Choice(argument, got string, choices ...string) error {
	if slices.Contains(choices, got) {
		return nil
	}
	return Usagef("argument %s: invalid choice: '%s' (choose from %s)", argument, got, strings.Join(choices, ", "))
}
