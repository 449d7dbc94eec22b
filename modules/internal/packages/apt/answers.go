package apt

import (
	"os"
	"slices"
	"strings"

	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const debconfFolder = "/var/cache/debconf/"

// stockDatabases is what Debian's debconf.conf says, less comments: three plain files.
const stockDatabases = "Config: configdb|Templates: templatedb||" +
	"Name: config|Driver: File|Mode: 644|Reject-Type: password|Filename: " + debconfFolder + "config.dat||" +
	"Name: passwords|Driver: File|Mode: 600|Backup: false|Required: false|Accept-Type: password|Filename: " + debconfFolder + "passwords.dat||" +
	"Name: configdb|Driver: Stack|Stack: config, passwords||" +
	"Name: templatedb|Driver: File|Mode: 644|Filename: " + debconfFolder + "templates.dat"

// showAnswers gives what debconf-show prints for a package. That is a Perl program, which takes fifty times as long as its files take to read.
func showAnswers(h *module.Handle, owner string) string {
	program := h.Require("debconf-show")
	if debconfIsStock(h, program) {
		if shown, ok := readAnswers(debconfFolder, owner); ok {
			return shown
		}
	}
	return h.MustRun(module.Command{Args: []string{program, owner}, Effect: module.Reads}).Stdout
}

// debconfIsStock reports whether nothing leads the program to other databases, or other code.
func debconfIsStock(h *module.Handle, program string) bool {
	steers := func(variable string) bool {
		return strings.HasPrefix(variable, "DEBCONF_") || strings.HasPrefix(variable, "PERL") || strings.HasPrefix(variable, "DPKG_ROOT=")
	}
	user := h.LookupUID(os.Geteuid())
	if user == nil || h.Exists(user.Home+"/.debconfrc") || slices.ContainsFunc(h.Env, steers) ||
		h.RealPath(program) != "/usr/bin/debconf-show" || platform.Root.Start(program, 16) != "#!/usr/bin/perl\n" {
		return false
	}
	return stanzas(platform.Root.Text("/etc/debconf.conf")) == stockDatabases
}

// stanzas joins the lines of a configuration with bars, and its paragraphs with two.
func stanzas(config string) string {
	var kept []string
	for paragraph := range strings.SplitSeq(config, "\n\n") {
		lines := slices.DeleteFunc(strings.Split(paragraph, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
		if len(lines) > 0 {
			kept = append(kept, strings.Join(lines, "|"))
		}
	}
	return strings.Join(kept, "||")
}

// record is an entry of one of debconf's files, by the names of its fields in lower case.
type record map[string]string

// readRecords returns the entries that wanted picks by their name and text. It reports false unless the file is as debconf writes it.
func readRecords(file string, wanted func(name, text string) bool) (records []record, ok bool) {
	seen := map[string]bool{}
	ok = true
	err := dpkg.ReadParagraphs(file, func(text string) {
		heading, _, _ := strings.Cut(text, "\n")
		name, named := strings.CutPrefix(heading, "Name: ")
		if ok = ok && named && !seen[name]; !ok {
			return
		}
		if seen[strings.Clone(name)] = true; !wanted(name, text) {
			return
		}
		entry, last := record{}, ""
		for line := range strings.SplitSeq(strings.TrimSuffix(strings.Clone(text), "\n"), "\n") {
			if last == "variables" && strings.HasPrefix(line, " ") {
				continue
			}
			field, content, spaced := strings.Cut(line, ": ")
			if line == "Variables:" {
				field, spaced = "Variables", true
			}
			last = strings.ToLower(field)
			_, repeated := entry[last]
			ok = ok && spaced && !repeated && !strings.ContainsAny(field, ": \t")
			entry[last] = content
		}
		records = append(records, entry)
	})
	return records, ok && err == nil
}

// readAnswers reports false for anything that debconf itself would not have written, and where the answer depends on the language.
func readAnswers(folder, owner string) (shown string, ok bool) {
	var questions []record
	places := map[string]bool{}
	for _, file := range [...]string{"config.dat", "passwords.dat"} {
		twice := false
		found, ok := readRecords(folder+file, func(name, text string) bool {
			twice, places[strings.Clone(name)] = twice || places[name], true
			return strings.Contains(text, owner)
		})
		if !ok || twice {
			return "", false
		}
		questions = append(questions, found...)
	}
	if slices.ContainsFunc(questions, func(q record) bool { return !isList(q["owners"]) || !isList(q["flags"]) }) {
		return "", false
	}
	questions = slices.DeleteFunc(questions, func(q record) bool { return !slices.Contains(strings.Split(q["owners"], ", "), owner) })
	needed := map[string]record{}
	for _, q := range questions {
		needed[q["template"]] = nil
	}
	templates, ok := readRecords(folder+"templates.dat", func(name, _ string) bool { _, is := needed[name]; return is })
	if !ok || owner == "" {
		return "", false
	}
	for _, template := range templates {
		needed[template["name"]] = template
	}
	for _, q := range questions {
		line, ok := showAnswer(q, needed[q["template"]])
		if !ok {
			return "", false
		}
		shown += line
	}
	return shown, true
}

// isList reports whether text has no space but the one after each comma.
func isList(text string) bool {
	return !strings.ContainsAny(strings.ReplaceAll(text, ", ", ""), " \t\r\f\v")
}

func showAnswer(question, template record) (line string, ok bool) {
	answer, answered := question["value"]
	if _, ownType := question["type"]; ownType || template == nil {
		return "", false
	}
	for field := range template {
		if strings.HasPrefix(field, "type-") || !answered && strings.HasPrefix(field, "default-") {
			return "", false
		}
	}
	if template["type"] == "password" {
		answer = "(password omitted)"
	} else if !answered {
		answer = template["default"]
	}
	if line = "  "; slices.Contains(strings.Split(question["flags"], ", "), "seen") {
		line = "* "
	}
	if line += question["name"] + ":"; answer != "" {
		line += " " + strings.ReplaceAll(answer, `\n`, "\n")
	}
	return line + "\n", true
}
