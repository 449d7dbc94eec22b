package host

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type partedArgs struct {
	Device    string              `is:"required" doc:"The disk, or an image of one."`
	State     string              `default:"info" choices:"absent|info|present" doc:"What the partition is to be; 'info' only looks."`
	Number    argspec.Opt[int]    `doc:"The partition."`
	Label     string              `default:"msdos" choices:"aix|amiga|bsd|dvh|gpt|loop|mac|msdos|pc98|sun" doc:"The kind of table. If this is given, a table of another kind is replaced, with all its partitions."`
	PartType  string              `default:"primary" choices:"extended|logical|primary" doc:"The kind of a new partition."`
	PartStart string              `default:"0%" doc:"Where it starts, with a unit."`
	PartEnd   string              `default:"100%" doc:"Where it ends."`
	FsType    argspec.Opt[string] `doc:"The file system that it is meant for."`
	Align     string              `default:"optimal" choices:"cylinder|minimal|none|optimal|undefined" doc:"How it is aligned."`
	Name      argspec.Opt[string] `doc:"Its name, in a table that has names."`
	Flags     []string            `doc:"All the flags that it is to have."`
	Resize    bool                `default:"false" doc:"Move the end of an existing partition to 'part_end'."`
	Unit      string              `default:"KiB" choices:"B|KB|MB|GB|TB|KiB|MiB|GiB|TiB|s|%|cyl|chs|compact" doc:"The unit of the result."`
}

var partedSpec = module.Spec{
	Name:  "community.general.parted",
	Doc:   "Describes a disk's partitions, and makes, changes and removes one.",
	Check: true,
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "present", Needs: []string{"number"}}, {Param: "state", Value: "absent", Needs: []string{"number"}},
	}},
	Result: &ir.Record{Name: "parted", Fields: []ir.Field{
		{Name: "disk", Type: ir.Dict}, {Name: "partitions", Type: ir.Any}, {Name: "script", Type: ir.Strs},
		{Name: "rc", Type: ir.Int}, {Name: "out", Type: ir.Str}, {Name: "err", Type: ir.Any},
	}},
	TestedAgainst: "parted on image files",
	Main:          module.Func[partedArgs](partitionDisk),
}

type parted struct {
	*module.Handle
	*partedArgs
	program string
	table   *table
	script  []string // all that was run
}

func (p *parted) run(effect module.Effect, argv []string) module.Output {
	return p.Run(module.Command{Args: p.Expanded(argv...), Effect: effect, Env: []string{"LANG=C", "LC_ALL=C", "LC_MESSAGES=C", "LC_CTYPE=C"}})
}

func (p *parted) look() {
	argv := []string{p.program, "-s", "-m", p.Device, "--", "unit", p.Unit, "print"}
	out := p.run(module.Consults, argv)
	if out.Code != 0 && !strings.Contains(out.Stderr, "unrecognised disk label") {
		p.Fail("Error while getting device information with parted script: '"+strings.Join(argv, " ")+"'", "rc", out.Code, "out", out.Stdout, "err", out.Stderr)
	}
	var err error
	if p.table, err = parseTable(out.Stdout); err != nil {
		p.Refuse("this output of parted: " + err.Error())
	}
}

// repairs reports whether parted has the option to mend a table by itself, as after a disk has grown.
func (p *parted) repairs() bool {
	banner, _, _ := strings.Cut(p.run(module.Reads, []string{p.program, "--version"}).Stdout, "\n")
	release := make([]int, 3)
	if n, _ := fmt.Sscanf(banner[strings.LastIndexByte(banner, ' ')+1:], "%d.%d.%d", &release[0], &release[1], &release[2]); n < 2 || slices.Compare(release, []int{3, 1}) < 0 {
		p.Refuse("a parted that is not 3.1 or later")
	}
	return slices.Compare(release, []int{3, 4, 64}) >= 0
}

func (p *parted) apply(script []string) {
	if p.script = append(p.script, script...); script == nil || p.Check {
		return
	}
	argv := slices.Concat([]string{p.program, "-s"}, platform.Flag("-f", p.repairs()), []string{"-m"},
		platform.Option("-a", argspec.Opt[string]{V: p.Align, Given: p.Align != "undefined"}), []string{p.Device, "--"}, script)
	if out := p.run(module.Changes, argv); out.Code != 0 {
		p.Fail("Error while running parted script: "+strings.Join(argv, " "), "rc", out.Code, "out", out.Stdout, "err", out.Stderr)
	}
	p.look()
}

func (p *parted) place(param, text string) measure {
	m, err := parseMeasure(text)
	if err != nil {
		p.Fail(err.Error())
	} else if !slices.Contains(strings.Fields("B KB MB GB TB KiB MiB GiB TiB s % cyl chs compact"), m.unit) {
		p.Fail("The argument '"+param+"' doesn't respect required format.The size unit is case sensitive.", "err", []value.Value{m.shown, value.String(m.unit)})
	}
	return m
}

func partitionDisk(h *module.Handle, args *partedArgs) *value.Dict {
	p := &parted{Handle: h, partedArgs: args, program: h.Require("parted")}
	if platform.Operands(h, args.Device); args.Number.Or(1) < 1 {
		h.Fail("The partition number must be greater then 0.")
	}
	p.place("part_start", args.PartStart)
	end := p.place("part_end", args.PartEnd)
	for _, word := range append(args.Flags, args.FsType.V) {
		if strings.ContainsAny(word, " \t\n'\"") { // parted would take the rest for further commands
			h.Failf("'%s' is not the name of a flag or a file system", word)
		}
	}
	if strings.Contains(args.Name.V, `"`) {
		h.Refuse("a name with a double quote")
	} else if args.Resize && (args.Unit == "chs" || end.unit == "chs") {
		h.Refuse("resize with the unit chs")
	}
	p.look()
	number := strconv.Itoa(args.Number.V)
	if args.State == "present" {
		p.apply(p.layout(number, end))
		p.apply(p.settings(number))
	} else if args.State == "absent" && (h.Check || p.table.find(args.Number.V) != nil) { // the reference's check mode does not look
		p.apply([]string{"rm", number})
	}
	changed := p.script != nil
	if args.State == "info" {
		p.script = []string{"unit", args.Unit, "print"}
	}
	return module.Fields("changed", changed, "disk", p.table.disk, "partitions", p.table.described, "script", p.script)
}

func (p *parted) inUnit(script []string) []string {
	if script == nil {
		return nil
	}
	return append([]string{"unit", p.Unit}, script...)
}

// layout is the script that gives the table its kind, and the partition its place.
func (p *parted) layout(number string, end measure) (script []string) {
	existing := p.table.find(p.Number.V)
	if p.table.label != p.Label {
		if p.table.partitions != nil && !p.Given("label") {
			p.Failf("%s has a table of the kind %s, which the default label would replace with all its partitions. Set 'label: %[2]s' to keep them, or 'label: %s' to lose them",
				p.Device, p.table.label, p.Label)
		}
		script = []string{"mklabel", p.Label}
	}
	if script != nil || existing == nil {
		script = p.inUnit(slices.Concat(script, []string{"mkpart", p.PartType}, platform.Flag(p.FsType.V, p.FsType.Given), []string{p.PartStart, p.PartEnd}))
	}
	if end.unit == "%" {
		end = measure{number: math.Trunc(math.Trunc(p.table.size) * end.number / 100), unit: p.Unit}
	}
	if p.Resize && existing != nil && end.bytes() != (measure{number: existing.end, unit: p.Unit}).bytes() {
		script = append(script, "resizepart", number, p.PartEnd)
	}
	return script
}

// settings is the script that gives the partition its name and flags.
func (p *parted) settings(number string) (script []string) {
	have, foreseen := p.table.find(p.Number.V), p.Check && p.script != nil
	if foreseen {
		have = &partition{}
	} else if have == nil {
		return nil // parted gave the new one another number
	}
	if p.Name.Given && (foreseen || have.name != p.Name.V) {
		script = []string{"name", number, `"` + p.Name.V + `"`}
	}
	if len(p.Flags) == 0 {
		return p.inUnit(script)
	}
	want := slices.Concat(p.Flags, platform.Flag("boot", slices.Contains(p.Flags, "esp")))
	for i, flag := range want {
		if !slices.Contains(have.flags, flag) && !slices.Contains(want[:i], flag) {
			script = append(script, "set", number, flag, "on")
		}
	}
	for _, flag := range have.flags {
		if !slices.Contains(want, flag) {
			script = append(script, "set", number, flag, "off")
		}
	}
	return p.inUnit(script)
}
