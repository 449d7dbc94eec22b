package settings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type alternativesArgs struct {
	Name        string              `is:"required" doc:"The generic name, such as editor."`
	Path        string              `type:"path" doc:"The program."`
	Family      argspec.Opt[string] `doc:"The family of programs, on Red Hat's systems."`
	Link        string              `type:"path" doc:"The link that leads to it. A new name needs one."`
	Priority    argspec.Opt[int]    `doc:"Its rank in automatic mode; 50 for a new one."`
	State       string              `default:"selected" choices:"present|selected|absent|auto" doc:"Register it, also select it, remove it, or register it and let the priorities choose."`
	Subcommands []subcommandArgs    `aliases:"slaves" doc:"Links that follow the choice."`
}

type subcommandArgs struct {
	Name string `is:"required" doc:"The generic name."`
	Path string `type:"path" is:"required" doc:"The file."`
	Link string `type:"path" is:"required" doc:"The link that leads to it."`
}

var alternativesSpec = module.Spec{
	Name:  "community.general.alternatives",
	Doc:   "Registers and selects the program behind a generic name, with update-alternatives.",
	Check: true, Diff: true,
	Rules:         argspec.Rules{RequiredOneOf: [][]string{{"path", "family"}}},
	Result:        &ir.Record{Name: "alternatives", Fields: []ir.Field{{Name: "diff", Type: ir.Dict}}},
	TestedAgainst: "Debian's update-alternatives",
	Main:          module.Func[alternativesArgs](manageAlternative),
}

type follower struct{ name, path, link string }

type alternative struct {
	family    string
	priority  int
	followers []follower
}

// linkGroup is what is registered under a generic name.
type linkGroup struct {
	manual        bool
	link, current string
	members       map[string]*alternative
}

// parseLinkGroup reads `--display`, which both Debian's and Red Hat's program have.
func parseLinkGroup(display string) linkGroup {
	group, links := linkGroup{members: map[string]*alternative{}}, map[string]string{}
	var last *alternative
	for line := range strings.Lines(display) {
		line = strings.TrimSpace(line)
		subject, rest, _ := strings.Cut(line, " - ")
		kind, named, _ := strings.Cut(line, " ")
		switch words := strings.Fields(rest); {
		case strings.HasPrefix(line, "/") && len(words) > 1:
			last = &alternative{}
			if last.priority, _ = strconv.Atoi(words[len(words)-1]); words[0] == "family" {
				last.family = words[1]
			}
			group.members[subject] = last
		case strings.HasPrefix(line, "link currently points to "):
			group.current = strings.TrimPrefix(line, "link currently points to ")
		case kind == "link" && !strings.HasPrefix(named, "best version "):
			_, group.link, _ = strings.Cut(named, " is ")
		case (kind == "slave" || kind == "follower") && last == nil:
			name, link, _ := strings.Cut(named, " is ")
			links[name] = link
		case kind == "slave" || kind == "follower":
			if name, file, _ := strings.Cut(named, ": "); file != "(null)" {
				last.followers = append(last.followers, follower{name, file, links[name]})
			}
		case strings.Contains(rest, "manual"):
			group.manual = true
		}
	}
	return group
}

// sameFollowers passes over links that the program did not tell.
func sameFollowers(known, wanted []follower) bool {
	return len(known) == len(wanted) && !slices.ContainsFunc(known, func(k follower) bool {
		return !slices.ContainsFunc(wanted, func(w follower) bool { return k.name == w.name && k.path == w.path && cmp.Or(k.link, w.link) == w.link })
	})
}

func describeAlternative(into *value.Dict, path, link string, a alternative) {
	module.Add(into, "state", "present", "path", path, "priority", a.priority, "link", link)
	var followers []*value.Dict
	for _, f := range a.followers {
		followers = append(followers, module.Fields("name", f.name, "path", f.path, "link", f.link))
	}
	if followers != nil {
		module.Add(into, "subcommands", followers)
	}
}

func wantedAlternative(args *alternativesArgs, known *alternative) alternative {
	wanted := alternative{priority: 50}
	if known != nil {
		wanted = *known
	}
	if args.Priority.Given {
		wanted.priority = args.Priority.V
	}
	if args.Subcommands != nil {
		wanted.followers = nil
		for _, sub := range args.Subcommands {
			wanted.followers = append(wanted.followers, follower{sub.Name, sub.Path, sub.Link})
		}
	}
	return wanted
}

func installWords(h *module.Handle, args *alternativesArgs, link string, wanted alternative) []string {
	if !h.Exists(args.Path) {
		h.Failf("Specified path %s does not exist", args.Path)
	} else if link == "" {
		h.Fail("Needed to install the alternative, but unable to do so as we are missing the link")
	}
	words := append([]string{"--install", link, args.Name, args.Path, strconv.Itoa(wanted.priority)}, platform.Option("--family", args.Family)...)
	for _, f := range wanted.followers {
		if f.link != "" {
			words = append(words, "--slave", f.link, f.name, f.path)
		}
	}
	return words
}

func manageAlternative(h *module.Handle, args *alternativesArgs) *value.Dict {
	platform.SpeakPlainly(h)
	program, name, path, state := h.Require("update-alternatives"), args.Name, args.Path, args.State
	group := parseLinkGroup(h.Query(program, "--display", h.Word(args.Name)).Stdout)
	known, before, after := group.members[path], value.NewDict(4), value.NewDict(4)
	if known != nil {
		if describeAlternative(before, path, group.link, *known); group.manual && group.current != path {
			module.Add(before, "state", "selected")
		}
	} else if len(group.members) > 0 {
		module.Add(before, "state", "absent")
	}
	var news []string
	apply := func(message, newState string, words ...string) {
		if news = append(news, message); !h.Check {
			h.MustRun(module.Command{Args: append([]string{program}, h.Expanded(words...)...)})
		}
		module.Add(after, "state", newState)
	}
	wanted, link := wantedAlternative(args, known), cmp.Or(args.Link, group.link)
	if state == "absent" && known != nil {
		apply("Remove alternative '"+path+"' from '"+name+"'.", "absent", "--remove", name, path)
	} else if state != "absent" && path != "" && (known == nil || known.priority != wanted.priority || !sameFollowers(known.followers, wanted.followers)) {
		apply("Install alternative '"+path+"' for '"+name+"'.", "present", installWords(h, args, link, wanted)...)
		describeAlternative(module.Add(after, "family", args.Family), path, link, wanted)
	}
	choice, current := cmp.Or(path, args.Family.V), group.members[group.current]
	if inFamily := args.Family.Given && current != nil && current.family == args.Family.V; state == "selected" && group.current != choice && !inFamily {
		apply("Set alternative '"+choice+"' for '"+name+"'.", "selected", "--set", name, choice)
	} else if state == "auto" && group.manual {
		apply("Set alternative to auto for '"+name+"'.", "present", "--auto", name)
	}
	if !h.Diff {
		before, after = value.NewDict(0), value.NewDict(0)
	}
	return module.Fields("changed", news != nil, "diff", module.Fields("before", before, "after", after), "msg", strings.Join(news, " "))
}
