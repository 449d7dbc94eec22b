package accounts

import (
	"slices"
	"strings"

	"playc/modules/internal/platform"
	"playc/modules/module"
)

func (e userEditor) requireGroup(name string) *module.Group {
	group := e.findGroup(name)
	if group == nil {
		e.Failf("Group %s does not exist", name)
	}
	return group
}

// wantedGroups gives the names for `groups`, whose items may be numbers or lists with commas.
func (e userEditor) wantedGroups() []string {
	var names []string
	for item := range strings.SplitSeq(strings.Join(e.args.Groups, ","), ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		if name := e.requireGroup(item).Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// currentGroups lists the groups that name the user as a member.
func (e userEditor) currentGroups() []string {
	table := platform.Root.Text("/etc/group")
	if getent := e.Which("getent"); getent != "" && hasDirectory("group") {
		table = e.Query(getent, "group").Stdout
	}
	var names []string
	for line := range strings.SplitSeq(table, "\n") {
		if fields := strings.Split(line, ":"); len(fields) == 4 && slices.Contains(strings.Split(fields[3], ","), e.name) {
			names = append(names, fields[0])
		}
	}
	return names
}

func (e userEditor) membershipChange() (join, leave []string) {
	if e.args.Groups == nil {
		return nil, nil
	}
	wanted, current := e.wantedGroups(), e.currentGroups()
	without := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	}
	if !e.args.Append {
		leave = without(current, wanted)
	}
	return without(wanted, current), leave
}

// changeMembership is for libuser and BusyBox, which take one group at a time.
func (e userEditor) changeMembership(join, leave []string) {
	adding, removing := []string{"lgroupmod", "-M", e.name}, []string{"lgroupmod", "-m", e.name}
	if usesBusyBox() {
		adding, removing = []string{"adduser", e.name}, []string{"delgroup", e.name}
	}
	for _, group := range join {
		e.run("", adding[0], append(adding[1:], group)...)
	}
	for _, group := range leave {
		e.run("", removing[0], append(removing[1:], group)...)
	}
}
