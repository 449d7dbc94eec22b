package settings

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const (
	zonesFolder = "/usr/share/zoneinfo/"
	localZone   = "/etc/localtime"
	unknown     = "n/a"
)

type timezoneArgs struct {
	Name    argspec.Opt[string] `doc:"The zone, such as Europe/Lisbon."`
	Hwclock argspec.Opt[string] `aliases:"rtc" choices:"local|UTC" doc:"What the hardware clock keeps."`
}

var timezoneSpec = module.Spec{
	Name:  "community.general.timezone",
	Doc:   "Sets the time zone, and whether the hardware clock keeps local time.",
	Check: true, Diff: true,
	Rules:         argspec.Rules{RequiredOneOf: [][]string{{"hwclock", "name"}}},
	Result:        &ir.Record{Name: "timezone", Fields: []ir.Field{{Name: "diff", Type: ir.Dict}}},
	TestedAgainst: "tzdata's files, and stand-ins for timedatectl and hwclock",
	Main:          module.Func[timezoneArgs](setTimezone),
}

// clock reads and sets the two settings, through timedatectl if that works and else in the files.
type clock struct {
	*module.Handle
	args        *timezoneArgs
	timedatectl string
	news        []string
}

func linkedZone() string {
	_, zone, _ := strings.Cut(platform.Root.Link(localZone), "/zoneinfo/")
	return zone
}

func setTimezone(h *module.Handle, args *timezoneArgs) *value.Dict {
	if runtime.GOOS != "linux" {
		h.Refuse("time zones on " + runtime.GOOS)
	}
	platform.SpeakPlainly(h)
	c, name := &clock{Handle: h, args: args}, args.Name.V
	if args.Name.Given && (!h.IsFile(zonesFolder+name) || strings.Contains(name, "..")) {
		h.Fail("Error message:\ngiven timezone \"" + name + `" is not available`)
	}
	wanted := args.asked(args.Hwclock.V, name)
	before := wanted
	// systemd goes by the link alone, and asking it wakes a daemon.
	if settled := !args.Hwclock.Given && platform.Root.SystemdRuns() && linkedZone() == name; !settled {
		if program := h.Which("timedatectl"); program != "" && h.Query(program).Code == 0 {
			c.timedatectl = program
		}
		before = c.read()
	}
	changed := !value.Equal(before, wanted)
	if changed && !h.Check {
		if before.At("hwclock") != value.None && !value.Equal(before.At("hwclock"), wanted.At("hwclock")) {
			c.setHardware(args.Hwclock.V == "local")
		}
		if !value.Equal(before.At("name"), wanted.At("name")) {
			c.setZone(name)
		}
		if after := c.read(); !value.Equal(after, wanted) {
			h.Failf("Error message:\nstill not desired state, though changes have made - planned: %s, after: %s", value.Repr(wanted), value.Repr(after))
		}
	}
	result := module.Fields("changed", changed, "diff", module.Fields("before", before, "after", wanted))
	if c.news != nil {
		module.Add(result, "msg", strings.Join(c.news, "\n"))
	}
	return result
}

func (c *clock) read() *value.Dict {
	zone, hardware := unknown, "UTC"
	if c.timedatectl != "" {
		status := c.MustRun(module.Command{Args: []string{c.timedatectl, "status"}, Effect: module.Reads}).Stdout
		if _, rest, ok := strings.Cut(status, "zone: "); ok {
			zone = append(strings.Fields(rest), unknown)[0]
		}
		if strings.Contains(status, "RTC in local TZ: yes") {
			hardware = "local"
		}
	} else if zone = c.zoneInFiles(); slices.Contains(platform.Root.Lines("/etc/adjtime"), "LOCAL") {
		hardware = "local"
	}
	// Without systemd, the boot scripts have a setting of their own, which must agree.
	if c.timedatectl == "" && hardware == c.args.Hwclock.V {
		switch isUTC, known := value.ParseBool(value.String(platform.Root.Settings(c.clockFile())["UTC"])); {
		case !known:
			hardware = unknown
		case isUTC:
			hardware = "UTC"
		default:
			hardware = "local"
		}
	}
	return c.args.asked(hardware, zone)
}

// asked keeps the settings that the task names.
func (a *timezoneArgs) asked(hardware, zone string) *value.Dict {
	settings := value.NewDict(2)
	if a.Hwclock.Given {
		module.Add(settings, "hwclock", hardware)
	}
	if a.Name.Given {
		module.Add(settings, "name", zone)
	}
	return settings
}

// zoneFile is where the distribution names the zone, and the variable if the name is not the whole line.
func (c *clock) zoneFile() (file, variable string) {
	const sysconfig = "/etc/sysconfig/clock"
	if c.Which("dpkg-reconfigure") != "" || !c.IsDir("/etc/sysconfig") {
		return "/etc/timezone", ""
	} else if platform.Root.Settings(sysconfig)["TIMEZONE"] != "" {
		return sysconfig, "TIMEZONE"
	}
	return sysconfig, "ZONE"
}

// zoneInFiles gives the wanted zone only if /etc/localtime agrees with the file that names it.
func (c *clock) zoneInFiles() string {
	file, variable := c.zoneFile()
	named := append(strings.Fields(platform.Root.Text(file)), unknown)[0]
	if variable != "" {
		named = cmp.Or(platform.Root.Settings(file)[variable], unknown)
	}
	switch {
	case named != c.args.Name.V:
		return named
	case c.IsLink(localZone):
		return cmp.Or(linkedZone(), unknown)
	case platform.Root.Text(localZone) != platform.Root.Text(zonesFolder+named):
		return unknown
	}
	return named
}

func (c *clock) run(args ...string) {
	c.MustRun(module.Command{Args: args})
	c.news = append(c.news, "executed `"+strings.Join(args, " ")+"`")
}

func (c *clock) setZone(name string) {
	if c.timedatectl != "" {
		c.run(c.timedatectl, "set-timezone", name)
		return
	}
	file, variable := c.zoneFile()
	line, matches := variable+`="`+name+`"`, platform.Assigns(variable)
	if variable == "" {
		line, matches = name, func(line string) bool { return line != "" }
	}
	c.setLine(file, line, matches)
	reconfigure := c.Which("dpkg-reconfigure")
	if reconfigure == "" && !c.Exists("/etc/alpine-release") { // the reference links only there
		rules := strings.NewReader(platform.Content(c.Handle, zonesFolder+name))
		c.Must(c.Replace(localZone, rules, module.Replacement{Fresh: true, Attributes: module.Attributes{Mode: "0644"}}))
		return
	}
	const fresh = localZone + ".playc-new"
	_ = c.Remove(fresh) // it is there only if a run was killed
	c.Must(c.Symlink(zonesFolder+name, fresh))
	c.Must(c.Rename(fresh, localZone))
	// Otherwise the next upgrade of tzdata would go back to debconf's old answer.
	if reconfigure != "" {
		c.MustRun(module.Command{Args: []string{reconfigure, "--frontend", "noninteractive", "tzdata"}})
	}
}

func (c *clock) setHardware(local bool) {
	answer, utc, option := "no", "yes", "--utc"
	if local {
		answer, utc, option = "yes", "no", "--localtime"
	}
	if c.timedatectl != "" {
		c.run(c.timedatectl, "set-local-rtc", answer)
	} else {
		c.setLine(c.clockFile(), "UTC="+utc, platform.Assigns("UTC"))
		c.run(c.Require("hwclock"), "--systohc", option)
	}
}

// clockFile is where the boot scripts read whether the hardware clock keeps UTC.
func (c *clock) clockFile() string {
	if c.Which("dpkg-reconfigure") != "" {
		return "/etc/default/rcS"
	} else if !c.IsDir("/etc/sysconfig") {
		return "/etc/conf.d/hwclock"
	}
	return "/etc/sysconfig/clock"
}

func (c *clock) setLine(file, line string, matches func(string) bool) {
	replaced := 0
	platform.Save(c.Handle, file, platform.SetLine(platform.Content(c.Handle, file), line, func(old string) bool {
		if matches(old) {
			replaced++
		}
		return matches(old)
	}), module.Attributes{})
	c.news = append(c.news, fmt.Sprintf("Added 1 line and deleted %d line(s) on %s", replaced, file))
}
