package compose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// projectArgs are the parameters of every Compose module.
type projectArgs struct {
	DockerCli  string `type:"path" doc:"The docker program."`
	DockerHost string `aliases:"docker_url" env:"DOCKER_HOST" doc:"The engine's socket or address."`
	CliContext string `doc:"The program's context, in place of docker_host."`
	engine.Access
	ProjectSrc         string      `type:"path" doc:"The project's folder."`
	ProjectName        string      `doc:"The project's name, if not that of its folder."`
	Files              []string    `elements:"path" doc:"Its Compose files, from its folder."`
	Definition         *value.Dict `doc:"The content of a Compose file, in place of a folder."`
	EnvFiles           []string    `elements:"path" doc:"Files of variables, in place of .env."`
	Profiles           []string    `doc:"The profiles to turn on."`
	CheckFilesExisting bool        `default:"true" doc:"Fail early if the folder has no Compose file."`
	Services           []string    `doc:"The services to act on, if not all."`
}

var rules = argspec.Rules{
	MutuallyExclusive: [][]string{{"docker_host", "cli_context"}, {"definition", "project_src"}, {"definition", "files"}},
	RequiredTogether:  engine.Together,
	RequiredOneOf:     [][]string{{"definition", "project_src"}},
	RequiredBy:        []argspec.Requirement{{Param: "definition", Needs: []string{"project_name"}}},
}

// project runs Compose for one task, and gathers the result.
type project struct {
	*projectArgs
	h       *module.Handle
	docker  []string // the program, with the options that find the engine
	compose []string // the subcommand, with the options that find the project
	version string

	changed        bool
	actions        []*value.Dict
	stdout, stderr []string
	failure        *value.Dict
}

// flags keeps those of some pairs of a flag and a value that are set: true, a text or a number.
func flags(pairs ...any) (words []string) {
	for pair := range slices.Chunk(pairs, 2) {
		name, _ := pair[0].(string)
		switch v := module.Value(pair[1]).(type) {
		case value.Bool:
			if v {
				words = append(words, name)
			}
		case *value.List:
			for _, item := range v.Items() {
				words = append(words, name, value.Text(item))
			}
		default:
			if text := engine.Text(v); text != "" {
				words = append(words, name, text)
			}
		}
	}
	return words
}

func open(h *module.Handle, a *projectArgs) *project {
	p := &project{projectArgs: a, h: h}
	if a.DockerCli == "" {
		if a.DockerCli = h.Which("docker"); a.DockerCli == "" {
			h.Fail("Cannot find docker CLI in path. Please provide it explicitly with the docker_cli parameter")
		}
	}
	if a.DockerHost == "" && a.CliContext == "" {
		a.DockerHost = engine.DefaultHost
	}
	p.docker = append([]string{a.DockerCli}, flags("--host", a.DockerHost, "--tlsverify", a.ValidateCerts, "--tls", a.TLS && !a.ValidateCerts,
		"--tlscacert", a.CAPath, "--tlscert", a.ClientCert, "--tlskey", a.ClientKey, "--context", a.CliContext)...)
	if a.TLSHostname != "" {
		h.Env = append(h.Env, "DOCKER_TLS_HOSTNAME="+a.TLSHostname)
	}
	if a.APIVersion != "" && a.APIVersion != "auto" {
		h.Env = append(h.Env, "DOCKER_API_VERSION="+a.APIVersion)
	}
	p.findVersion()
	p.findFiles()
	progress := "json"
	if p.older("2.29") {
		progress = "plain"
	}
	p.compose = append([]string{"compose"}, flags("--ansi", "never", "--progress", progress, "--project-directory", a.ProjectSrc,
		"--project-name", a.ProjectName, "--file", a.Files, "--env-file", a.EnvFiles, "--profile", a.Profiles)...)
	return p
}

func (p *project) older(than string) bool { return engine.Older(p.version, than) }

func (p *project) ask(words ...string) module.Command {
	return module.Command{Args: slices.Concat(p.docker, words), Effect: module.Consults}
}

// requireEngine fails as the reference does before all else. Asking only after a fault saves the others a program.
func (p *project) requireEngine() { p.h.MustRun(p.ask("version", "--format", "{{ json . }}")) }

func (p *project) findVersion() {
	out := p.h.Run(p.ask("compose", "version", "--format", "json"))
	answer, _ := pyjson.Decode(out.Stdout)
	switch p.version = strings.TrimLeft(engine.Text(answer, "version"), "v"); {
	case out.Code != 0:
		p.requireEngine()
		p.h.Failf("Docker CLI %s does not have the compose plugin installed", p.DockerCli)
	case p.version == "dev":
		p.h.Failf(`Docker CLI %s has a compose plugin installed, but it reports version "dev". `+
			`Please use a version of the plugin that returns a proper version.`, p.DockerCli)
	case p.version == "":
		p.h.Refuse("a Compose plugin that does not tell its version")
	case p.older("2.18"):
		p.h.Failf("Docker CLI %s has the compose plugin with version %s; need version 2.18.0 or later", p.DockerCli, p.version)
	case p.older("2.23"):
		p.h.Refuse("Compose before 2.23")
	}
}

func (p *project) findFiles() {
	if p.Definition != nil {
		text, err := pyyaml.Dump(p.Definition, pyyaml.Options{})
		p.h.Must(err)
		p.ProjectSrc = p.h.TempDir()
		p.h.Must(p.h.WriteInPlace(path.Join(p.ProjectSrc, "compose.yaml"), text, 0o600))
	}
	if p.ProjectSrc = p.h.Abs(p.ProjectSrc); !p.h.IsDir(p.ProjectSrc) {
		p.h.Failf(`"%s" is not a directory`, p.ProjectSrc)
	}
	exists := func(name string) bool {
		return path.IsAbs(name) && p.h.Exists(name) || !path.IsAbs(name) && p.h.Exists(p.ProjectSrc+"/"+name)
	}
	for _, name := range p.Files {
		if !exists(name) {
			p.h.Failf(`Cannot find Compose file "%s" relative to project directory "%s"`, name, p.ProjectSrc)
		}
	}
	usual := []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	if len(p.Files) == 0 && p.CheckFilesExisting && !slices.ContainsFunc(usual, exists) {
		p.h.Failf(`"%s" does not contain %s, or %s`, p.ProjectSrc, strings.Join(usual[:3], ", "), usual[3])
	}
}

// call runs a subcommand. If it fails, p.failure says how.
func (p *project) call(effect module.Effect, words ...string) (module.Output, []event) {
	words = slices.Concat(p.compose, words)
	out := p.h.Run(module.Command{Args: slices.Concat(p.docker, words), Dir: p.ProjectSrc, Effect: effect})
	var log report
	if p.older("2.29") {
		log = readText(out.Stderr, out.Code != 0)
	} else {
		log = readJSON(out.Stderr)
	}
	for _, warning := range log.warnings {
		if effect == module.Changes || slices.Contains(words, "--dry-run") { // the listings repeat them
			p.h.Warn(warning)
		}
	}
	if out.Code != 0 {
		p.requireEngine()
		p.failure = module.Fields("failed", true, "msg", cmp.Or(log.errors(), "Return code "+value.Text(value.Int(out.Code))+" is non-zero"),
			"cmd", shlex.Join(append([]string{p.DockerCli}, words...)...), "stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code)
	}
	return out, log.events
}

// act runs a subcommand that changes things, or its dry run. The statuses in unchanged do not count as a change.
func (p *project) act(words []string, unchanged ...string) {
	effect := module.Changes
	if p.h.Check {
		effect, words = module.Consults, append(words, "--dry-run")
	}
	out, events := p.call(effect, slices.Concat(words, []string{"--"}, p.Services)...)
	p.stdout, p.stderr = append(p.stdout, out.Stdout), append(p.stderr, out.Stderr)
	layers := map[event]bool{}
	for _, e := range events {
		if e.message = ""; e.isWork() && !layers[e] {
			layers[e] = e.kind == layer
			p.changed = p.changed || e.kind == layer || !slices.Contains(unchanged, e.status)
			p.actions = append(p.actions, module.Fields("what", e.kind, "id", e.id, "status", e.status))
		}
	}
}

// list returns the values that a subcommand prints, one to a line.
func (p *project) list(words ...string) (values []value.Value) {
	earlier := p.failure
	out, _ := p.call(module.Consults, words...)
	if p.failure != earlier {
		p.h.Exit(p.failure)
	}
	for line := range strings.Lines(out.Stdout) {
		if v, err := pyjson.Decode(line); err == nil {
			values = append(values, v)
		} else if strings.HasPrefix(line, "{") {
			p.h.Failf("Error while parsing JSON output of docker compose %s: %v", words[0], err)
		}
	}
	return values
}

func (p *project) result() *value.Dict {
	result := module.Fields("changed", p.changed, "actions", p.actions)
	for i, parts := range [...][]string{p.stdout, p.stderr} {
		if text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"); text != "" {
			module.Add(result, [...]string{"stdout", "stderr"}[i], text)
		}
	}
	return result.Update(p.failure)
}
