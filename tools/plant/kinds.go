package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// planter returns a mistake at a task, or nil if the task is no site for its kind.
type planter func(*project, *task, *rand.Rand) *edit

// In each pattern the first group is what gets changed. Tasks that a run cannot
// reach are sites too, except where the mistake only exists for a run that gets there.
var kinds = []struct {
	name  string
	plant planter
}{
	{"misspelt variable", unguarded(changing(`(?:\{\{ *|when: +(?:not )?)([a-z]+_[a-z0-9_]{3,})\b[^(]`, slip))},
	{"variable that nothing defines", reached(unguarded(changing(`\{\{ *([a-z]+_[a-z0-9_]{3,}) *\}\}`, to("planted_input"))))},
	{"variable undefined for some hosts", reached(forOneHost)},
	{"variable read before it is set", reached(readEarly)},
	{"misspelt field of a result", unguarded(changing(`\w\.(stdout|stdout_lines|stderr|stat\.exists|results)\b`, slip))},
	{"item's field on a loop's result", readLoop},
	{"field of a skipped task", reached(readSkipped)},
	{"misspelt module", changing(`(?m)^ +(?:\w+\.\w+\.)?(template|lineinfile|service|command|package|debug):\s`, slip)},
	{"unknown argument", of("file copy template lineinfile service systemd_service apt user stat uri get_url sysctl mount modprobe",
		changing(`(?m)^ +(owner|group|state|enabled|regexp|update_cache|recurse|value):`, slip))},
	{"missing argument", of("file copy template lineinfile stat get_url blockinfile replace", changing(`(?m)^( +(?:path|dest): +[^>|\n]+\n)`, to("")))},
	{"conflicting arguments", of("lineinfile blockinfile", changing(`(?m)^( +)(?:path|dest): `, func(indent string, _ *rand.Rand) string {
		return indent + "insertbefore: BOF\n" + indent + "insertafter: EOF\n" + indent
	}))},
	{"argument outside its choices", of("file lineinfile apt dnf service systemd_service user group mount sysctl modprobe",
		changing(`state: +["']?(present|absent|directory|started|restarted)\b`, slip))},
	{"ill-typed argument", changing(`(?m)^ +(?:enabled|recurse|update_cache|create|backup|daemon_reload|system): +(true|false|yes|no)$`, to("sometimes"))},
	{"role argument", reached(demandOption)},
	{"unknown filter", changing(`\w \| *(default|bool|length|join|lower|basename|list|replace|regex_replace)\b[ (]`, slip)},
	{"unknown test", changing(`(?:when:|-) .*\w is (?:not )?(defined|changed|failed|succeeded|version|search|match)\b`, slip)},
	{"unknown lookup", changing(`(?:(?:lookup|query)\(['"](?:ansible\.builtin\.)?|with_)(items|first_found|template|file|dict|fileglob|password)\b`, slip)},
	{"conditional that is no boolean", changing(`(?m)when: +([a-z(][^#:\n]*)$`, func(text string, _ *rand.Rand) string { return "(" + text + ") | string" })},
	{"decimal mode", changing(`(?m) mode: +(["']?0(?:644|755|600|640|750|700)["']?)$`, func(text string, _ *rand.Rand) string { return strings.Trim(text, `"'`)[1:] })},
	{"missing template or file", of("template copy", local(changing(`(?m) src: +["']?([\w./-]+)["']?$`, slip)))},
	{"missing include", changing(`include_tasks: +(?:file: +)?["']?([\w./-]+)\.ya?ml`, slip)},
	{"missing role", changing(`include_role:\s+name: +["']?([\w./-]+)["']?\n`, slip)},
	{"notify without a handler", changing(`notify:\s+(?:- )?["']?([A-Za-z][\w -]+)`, slip)},
}

// slip swaps two neighbouring letters, or drops one.
func slip(word string, random *rand.Rand) string {
	isLetter := func(c byte) bool { return c >= 'a' && c <= 'z' }
	for _, i := range random.Perm(len(word) - 1) {
		switch {
		case !isLetter(word[i]) || !isLetter(word[i+1]) || word[i] == word[i+1]:
		case random.IntN(2) == 0:
			return word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:]
		default:
			return word[:i] + word[i+1:]
		}
	}
	return word + "x"
}

func to(text string) func(string, *rand.Rand) string {
	return func(string, *rand.Rand) string { return text }
}

// changing plants in the lines that a run evaluates: not in a comment, nor in the task's name.
func changing(pattern string, change func(string, *rand.Rand) string) planter {
	site := regexp.MustCompile(pattern)
	return func(_ *project, t *task, random *rand.Rand) *edit {
		body := t.body()
		matches := slices.DeleteFunc(site.FindAllStringSubmatchIndex(body, -1), func(at []int) bool {
			before := body[strings.LastIndexByte(body[:at[2]], '\n')+1 : at[2]]
			return strings.Contains(before, "#") || strings.HasPrefix(before, t.indent+"- name:")
		})
		if len(matches) == 0 {
			return nil
		}
		at := matches[random.IntN(len(matches))]
		changed := change(body[at[2]:at[3]], random)
		return t.rewritten(body[:at[2]]+changed+body[at[3]:], strings.TrimSpace(body[at[2]:at[3]])+" -> "+strings.TrimSpace(changed))
	}
}

func only(site func(*task) bool, plant planter) planter {
	return func(p *project, t *task, random *rand.Rand) *edit {
		if !site(t) {
			return nil
		}
		return plant(p, t, random)
	}
}

func reached(plant planter) planter { return only(func(t *task) bool { return t.reached }, plant) }

func of(modules string, plant planter) planter {
	return only(func(t *task) bool { return slices.Contains(strings.Fields(modules), t.module) }, plant)
}

// unguarded passes over tasks that allow for something undefined, where a slip would not fail the run.
func unguarded(plant planter) planter {
	guard := regexp.MustCompile(`\| *(default|d)\b|is (not )?(un)?defined`)
	return only(func(t *task) bool { return !guard.MatchString(t.body()) }, plant)
}

// local passes over sources on the host, or outside the project.
func local(plant planter) planter {
	elsewhere := regexp.MustCompile(`remote_src|src: +["']?/`)
	return only(func(t *task) bool { return !elsewhere.MatchString(t.body()) }, plant)
}

func (t *task) reader(expression string) string {
	return t.indent + "- name: Show it\n" + t.indent + "  ansible.builtin.debug:\n" + t.indent + "    msg: \"{{ " + expression + " }}\"\n"
}

// keyword returns the value of one of the task's own keywords, and whether it has it.
func (t *task) keyword(name string) (string, bool) {
	_, rest, ok := strings.Cut(t.body(), "\n"+t.indent+"  "+name)
	line, _, _ := strings.Cut(rest, "\n")
	_, text, _ := strings.Cut(line, ":")
	return strings.Trim(text, ` "'`), ok
}

func (t *task) loops() bool {
	_, loop := t.keyword("loop:")
	_, with := t.keyword("with_")
	return loop || with
}

// forOneHost defines a variable for the first host alone, and reads it on several.
func forOneHost(p *project, t *task, _ *rand.Rand) *edit {
	at := slices.Index(p.args, "-i")
	if at < 0 || !t.shared {
		return nil
	}
	inventory, err := p.command(p.playc, "run", "--list-hosts").Output()
	_, hosts, listed := strings.Cut(string(inventory), "):\n      ")
	if err != nil || !listed {
		return nil
	}
	e := t.rewritten(t.reader("planted_input")+t.body(), "planted_input")
	e.files[filepath.Join(filepath.Dir(p.args[at+1]), "host_vars", strings.Fields(hosts)[0], "planted.yml")] = "planted_input: 1\n"
	return e
}

func readEarly(p *project, t *task, _ *rand.Rand) *edit {
	name, ok := t.keyword("register")
	if !ok || strings.Count(p.text, "register: "+name+"\n") != 1 {
		return nil
	}
	return t.rewritten(t.reader(name)+t.body(), name)
}

func readLoop(_ *project, t *task, _ *rand.Rand) *edit {
	name, ok := t.keyword("register")
	if !ok || !t.loops() {
		return nil
	}
	return t.rewritten(t.body()+t.reader(name+".stdout"), name+".stdout")
}

func readSkipped(_ *project, t *task, _ *rand.Rand) *edit {
	name, ok := t.keyword("register")
	if _, conditional := t.keyword("when"); !ok || conditional || t.loops() || t.module != "command" && t.module != "shell" {
		return nil
	}
	return t.rewritten(t.body()+t.indent+"  when: planted_switch | default(false)\n"+t.reader(name+".stdout"), name+".stdout")
}

// demandOption adds a required option, which nobody gives, to the argument spec of the task's role.
func demandOption(p *project, t *task, _ *rand.Rand) *edit {
	role, _, ok := strings.Cut(t.file, "/tasks/main.yml")
	file := filepath.Join(role, "meta", "argument_specs.yml")
	spec, err := os.ReadFile(filepath.Join(p.dir, file))
	if err != nil {
		file = filepath.Join(role, "meta", "main.yml")
		spec, err = os.ReadFile(filepath.Join(p.dir, file))
	}
	at := regexp.MustCompile(`(?m)^ +options:\n( +)`).FindSubmatchIndex(spec)
	if !ok || err != nil || at == nil {
		return nil
	}
	planted := string(spec[:at[3]]) + "planted_option: {type: str, required: true}\n" + string(spec[at[2]:])
	return &edit{map[string]string{file: planted}, "planted_option"}
}
