package access

import (
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type pamLimitsArgs struct {
	Domain    string `is:"required" doc:"A user, '@group' or '*'."`
	LimitType string `choices:"soft|hard|-" is:"required" doc:"Which limit. '-' is both."`
	LimitItem string `choices:"core|data|fsize|memlock|nofile|rss|stack|cpu|nproc|as|maxlogins|maxsyslogins|priority|locks|sigpending|msgqueue|nice|rtprio|chroot" is:"required" doc:"The resource."`
	Value     string `is:"required" doc:"The limit."`
	UseMax    bool   `default:"false" doc:"Keep a higher limit that is there."`
	UseMin    bool   `default:"false" doc:"Keep a lower limit that is there."`
	Comment   string `default:"" doc:"A comment for the line."`
	Dest      string `default:"/etc/security/limits.conf" doc:"The file."`
	Backup    bool   `default:"false" doc:"Keep the old file under a dated name."`
}

var pamLimits = module.Spec{
	Name:  "community.general.pam_limits",
	Doc:   "Sets one resource limit in limits.conf.",
	Check: true, Diff: true,
	Result: &ir.Record{Name: "pam_limits", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Main:   module.Func[pamLimitsArgs](runPamLimits),
}

func runPamLimits(h *module.Handle, args *pamLimitsArgs) *value.Dict {
	file, item := args.Dest, args.LimitItem
	switch {
	case h.IsFile(file) && !h.May(module.Write, file):
		h.Fail(file + " is not writable. Use sudo")
	case !h.IsFile(file) && !h.May(module.Write, path.Dir(file)):
		h.Failf("directory %s is not writable (check presence, access rights, use sudo)", path.Dir(file))
	case args.UseMax && args.UseMin:
		h.Fail("Cannot use use_min and use_max at the same time.")
	}
	wanted := limitRank(h, item, args.Value, "")
	before, lines := readLines(h, file)
	subject, comment := args.Domain+"\t"+args.LimitType+"\t"+item, args.Comment
	newLine := func(old string) string {
		if note := cmp.Or(comment, old); note != "" {
			return subject + "\t" + args.Value + "\t#" + note + "\n"
		}
		return subject + "\t" + args.Value + "\n"
	}
	msg, changed := "", false
	for i, line := range lines {
		setting, note, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "#")
		fields := strings.Fields(setting)
		if len(fields) != 4 || strings.Join(fields[:3], "\t") != subject {
			continue
		}
		have := limitRank(h, item, fields[3], "Invalid configuration found in '"+file+"'.")
		if fields[3] != args.Value && (!args.UseMax || wanted > have) && (!args.UseMin || wanted < have) {
			lines[i], changed = newLine(note), true
		}
		msg = lines[i]
	}
	after := strings.Join(lines, "")
	if msg == "" {
		msg, changed = newLine(""), true
		after += msg
	} else if !changed {
		after = before
	}
	result := module.Fields("changed", changed, "msg", msg, "diff", module.Fields("before", before, "after", platform.UnixLines(after)))
	if args.Backup {
		module.Add(result, "backup_file", h.Backup(file))
	}
	if changed && !h.Check {
		h.Must(h.WriteFile(file, after))
	}
	return result
}

// limitRank orders the values of a limit, and fails for one that limits.conf does not take.
func limitRank(h *module.Handle, item, text, context string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && strings.Trim(text, "-0123456789") == ""
	rule := "Value must either be 'unlimited', 'infinity' or -1, all of which indicate no limit, or a limit of 0 or larger."
	switch {
	case item == "nice" || item == "priority":
		if rule = "Value must be a number in the range -20 to 19 inclusive."; isNumber && -20 <= n && n <= 19 {
			return n
		}
	case text == "unlimited" || text == "infinity" || text == "-1":
		return math.Inf(1)
	case isNumber && n >= 0:
		return n
	}
	h.Failf("%s Value of '%s' for item '%s' is invalid. %s Refer to the limits.conf(5) manual pages for more details.", context, text, item, rule)
	return 0
}
