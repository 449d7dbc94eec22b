// Package facts has setup, and the modules that only report: mount_facts and getent.
//
// Facts are on the critical path of every run. They come from files and from netlink, each
// collector on its own goroutine. A process is started only for what nothing else can tell,
// and only where its program is installed.
package facts

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&setup, &mountFacts, &getent}

type setupArgs struct {
	GatherSubset  []string `default:"['all']" doc:"The subsets to gather, beside 'min'. A leading '!' leaves one out."`
	GatherTimeout int      `default:"10" doc:"Seconds to wait for a mount or for DNS."`
	Filter        []string `default:"[]" doc:"Shell patterns for the facts to return."`
	FactPath      string   `type:"path" default:"/etc/ansible/facts.d" doc:"The folder of the host's own '*.fact' files."`
	Python        string   `name:"_python" doc:"The host's ansible_python_interpreter, which playc fills in."`
}

var setup = module.Spec{
	Name:          "ansible.builtin.setup",
	Doc:           "Gathers facts about the host.",
	Check:         true,
	Result:        &ir.Record{Name: "setup", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	TestedAgainst: "Debian 12; fixture trees of other distributions",
	Main:          module.Func[setupArgs](func(h *module.Handle, args *setupArgs) *value.Dict { return gather(h, args, platform.Root) }),
}

// gatherer is what the collectors of one request share. They run at once, so they never end the module.
type gatherer struct {
	h                   *module.Handle
	args                *setupArgs
	tree                platform.Tree
	kernel              platform.Kernel
	deadline            context.Context
	filters             []string
	distribution        func() platform.Distribution
	cpuInfo, dmiProduct func() string
	interpreter         func() (program, version string)
	mutex               sync.Mutex // guards the handle's warnings
}

func gather(h *module.Handle, args *setupArgs, tree platform.Tree) *value.Dict {
	h.NoProbe()
	asked := args.GatherSubset
	if len(asked) == 0 {
		asked = []string{"all"}
	}
	chosen, err := choose(asked)
	h.Must(err)
	seconds := args.GatherTimeout
	if seconds <= 0 {
		seconds = 10
	}
	deadline, cancel := context.WithTimeout(h.Context(), time.Duration(seconds)*time.Second)
	defer cancel()
	g := &gatherer{h: h, args: args, tree: tree, kernel: platform.Uname(), deadline: deadline, filters: args.Filter}
	g.distribution = sync.OnceValue(g.identify)
	g.dmiProduct = sync.OnceValue(func() string { return g.decodeDMI("system-product-name") })
	g.cpuInfo = sync.OnceValue(func() string { return tree.Text("/proc/cpuinfo") })

	g.interpreter = sync.OnceValues(g.findPython)
	var collectors []collector
	for _, s := range chosen {
		if s.linuxOnly && runtime.GOOS != "linux" {
			h.Refuse("the " + s.name + " facts on " + runtime.GOOS + ". Install ansible-core, or set gather_subset to min")
		}
		collectors = append(collectors, s.collectors...)
	}
	parts := make([]*value.Dict, len(collectors))
	g.each(len(collectors), true, func(i int) {
		parts[i] = value.NewDict(8)
		collectors[i](g, parts[i])
	})
	facts := value.NewDict(128)
	keep := func(name string, fact value.Value) {
		if g.wants(name) {
			facts.Set(name, fact)
		}
	}
	for _, part := range parts {
		for name, fact := range part.All() {
			if !isForeign(name) {
				name = "ansible_" + name
			}
			keep(strings.ReplaceAll(name, "-", "_"), fact)
		}
	}
	keep("gather_subset", value.Strings(asked))
	keep("module_setup", value.True)
	return module.Fields("ansible_facts", facts)
}

// isForeign reports whether a name is that of another tool's fact, which takes no prefix.
func isForeign(name string) bool {
	return strings.HasPrefix(name, "facter_") || strings.HasPrefix(name, "ohai_")
}

// wants reports whether the filter lets a fact through.
func (g *gatherer) wants(name string) bool {
	return len(g.filters) == 0 || slices.ContainsFunc(g.filters, func(pattern string) bool {
		return pattern == "" || pypath.Match(pattern, name) || pypath.Match("ansible_"+pattern, name)
	})
}

// each calls work for 0 to count-1, at once if parallel.
func (g *gatherer) each(count int, parallel bool, work func(i int)) {
	if parallel {
		module.Together(count, work)
		return
	}
	for i := range count {
		work(i)
	}
}

func (g *gatherer) warn(text string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.h.Warn(text)
}

func (g *gatherer) which(name string) string { return g.h.Which(name) }

// output runs a program that only reads, and reports whether it succeeded.
func (g *gatherer) output(args ...string) (string, bool) {
	out, err := g.h.TryRun(module.Command{Args: args, Effect: module.Reads, Env: []string{"LC_ALL=C"}})
	return out.Stdout, err == nil && out.Code == 0
}

// ask is output for a program that may not be installed. It gives "" unless that succeeds.
func (g *gatherer) ask(name string, args ...string) string {
	if program := g.which(name); program != "" {
		if out, ok := g.output(append([]string{program}, args...)...); ok {
			return out
		}
	}
	return ""
}

// versions remembers what programs said of themselves, which holds until they are replaced.
var versions platform.Memo[string]

func (g *gatherer) versionOf(program, flag string) string {
	out, _ := versions.Get(program, func() (string, error) {
		out, err := g.h.TryRun(module.Command{Args: []string{program, flag}, Effect: module.Reads, Env: []string{"LC_ALL=C"}})
		if err == nil && out.Code != 0 {
			return "", fmt.Errorf("%s exited with %d", program, out.Code)
		}
		return out.Stdout + out.Stderr, err
	})
	return out
}
