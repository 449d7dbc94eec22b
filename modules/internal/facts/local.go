package facts

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyini"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

func (g *gatherer) local(facts *value.Dict) {
	local := value.NewDict(0)
	if dir := g.args.FactPath; dir != "" {
		for _, file := range g.h.Glob(dir + "/*.fact") {
			fact, err := g.localFact(file)
			if err != nil {
				g.warn(err.Error())
				fact = text(err.Error())
			}
			local.Set(strings.ReplaceAll(path.Base(file), ".fact", ""), fact)
		}
	}
	facts.Set("local", local)
}

// localFact reads JSON or INI from a file or, if it is executable, from its output.
func (g *gatherer) localFact(file string) (value.Value, error) {
	info, err := g.h.Stat(file)
	if err != nil {
		return nil, fmt.Errorf("Could not stat fact (%s): %s", file, module.ErrorText(err))
	}
	var content string
	if info.Perm()&0o100 == 0 {
		content, _ = g.h.ReadText(file)
	} else if out, err := g.h.TryRun(module.Command{Args: []string{file}, Effect: module.Consults}); err != nil {
		return nil, fmt.Errorf("Could not execute fact script (%s): %s", file, module.ErrorText(err))
	} else if content = out.Stdout; out.Code != 0 {
		return nil, fmt.Errorf("Failure executing fact script (%s), rc: %d, err: %s", file, out.Code, out.Stderr)
	}
	if fact, err := pyjson.Decode(content); err == nil {
		return fact, nil
	}
	sections, err := pyini.Dialect{}.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("error loading facts as JSON or ini - please check content: %s", file)
	}
	fact := value.NewDict(len(sections))
	for _, section := range sections {
		if section.Name == pyini.Defaults {
			continue
		}
		options := sections.Options(section.Name)
		members := value.NewDict(len(options))
		for _, option := range options {
			filled, err := pyini.Dialect{}.Interpolate(option.Value, options)
			if err != nil {
				return nil, fmt.Errorf("error loading facts as ini - please check content: %s (%w)", file, err)
			}
			members.Set(option.Name, text(filled))
		}
		fact.Set(section.Name, members)
	}
	return fact, nil
}

func (g *gatherer) facter(facts *value.Dict) {
	program := cmp.Or(g.h.Which("cfacter", "/opt/puppetlabs/bin"), g.h.Which("facter", "/opt/puppetlabs/bin"))
	if program == "" {
		return
	}
	out, ok := g.output(program, "--puppet", "--json")
	if !ok {
		out, ok = g.output(program, "--json")
	}
	if ok {
		g.adopt("facter", out, facts)
	}
}

func (g *gatherer) ohai(facts *value.Dict) {
	if program := g.which("ohai"); program != "" {
		if out, ok := g.output(program); ok {
			g.adopt("ohai", out, facts)
		}
	}
}

// adopt takes over the facts that another tool printed as JSON.
func (g *gatherer) adopt(tool, report string, facts *value.Dict) {
	decoded, _ := pyjson.Decode(report)
	theirs, ok := decoded.(*value.Dict)
	if !ok {
		g.warn("Failed to parse " + tool + " facts")
	}
	for name, fact := range theirs.All() {
		facts.Set(tool+"_"+name, fact)
	}
}
