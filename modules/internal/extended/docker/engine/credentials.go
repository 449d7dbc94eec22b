package engine

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

const (
	hub    = "docker.io"
	hubURL = "https://index.docker.io/v1/"
)

// Config is the user's settings for Docker's clients, with the logins to registries.
type Config struct {
	h       *module.Handle
	content *value.Dict
}

// ReadConfig reads the file at first, or else the user's own. One that cannot be read is empty.
func ReadConfig(h *module.Handle, first string) *Config {
	names := []string{first, "", h.Env.ExpandHome("~/.docker/config.json"), h.Env.ExpandHome("~/.dockercfg")}
	if folder := h.Env.Get("DOCKER_CONFIG"); folder != "" {
		names[1] = path.Join(folder, "config.json")
	}
	for _, name := range names {
		if name != "" && h.Exists(name) {
			text, _ := h.ReadText(name)
			content, _ := pyjson.Decode(text)
			if path.Base(name) == ".dockercfg" { // which has nothing but logins
				content = module.Fields("auths", content)
			}
			return &Config{h, Dict(content)}
		}
	}
	return &Config{h: h}
}

// registryHost is the name under which the spellings of a registry meet.
func registryHost(address string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "http://"), "https://"), "/")
	if host == "index."+hub || host == "" {
		return hub
	}
	return host
}

// Login is a user's name and password.
type Login struct{ Username, Secret string }

// DecodeLogin reads an entry of the file's auths.
func DecodeLogin(entry value.Value) Login {
	pair, _ := base64.StdEncoding.DecodeString(Text(entry, "auth"))
	user, secret, _ := strings.Cut(string(pair), ":")
	return Login{user, secret}
}

// Filed returns the login that the file itself has for a registry, in the form that the engine takes, or nil.
func (c *Config) Filed(registry string) *value.Dict {
	entries := Dict(c.content, "auths")
	if host := registryHost(registry); entries.Has(host) {
		return filed(host, entries.At(host))
	}
	for key, entry := range entries.All() {
		if registryHost(key) == registryHost(registry) {
			return filed(key, entry)
		}
	}
	return nil
}

func filed(key string, entry value.Value) *value.Dict {
	if token := At(entry, "identitytoken"); token != value.None {
		return module.Fields("IdentityToken", token)
	} else if Text(entry, "auth") == "" {
		return nil
	}
	login := DecodeLogin(entry)
	return module.Fields("username", login.Username, "password", login.Secret, "email", At(entry, "email"), "serveraddress", key)
}

// Find returns the login to a registry, from its helper or from the file, or nil.
func (c *Config) Find(registry string) (*value.Dict, error) {
	server := registry
	if server == hub || server == "" {
		server = hubURL
	}
	if helper := c.Helper(server); helper != nil {
		switch login, err := helper.Get(server); {
		case err != nil:
			return nil, err
		case login.Username == "<token>":
			return module.Fields("ServerAddress", server, "IdentityToken", login.Secret), nil
		case login != Login{}:
			return module.Fields("ServerAddress", server, "Username", login.Username, "Password", login.Secret), nil
		}
	}
	return c.Filed(registry), nil
}

func encodeHeader(v *value.Dict) string { return base64.URLEncoding.EncodeToString([]byte(JSON(v))) }

// RegistryHeader carries the user's login to the registry of an image, if there is one.
func (e *Engine) RegistryHeader(ref Ref) (map[string]string, error) {
	host, _ := ref.Registry()
	login, err := e.config.Find(host)
	return map[string]string{"X-Registry-Auth": encodeHeader(cmp.Or(login, module.Fields()))}, err
}

// BuildHeader carries all of the user's logins, since a build may pull from anywhere.
func (e *Engine) BuildHeader() map[string]string {
	logins := module.Fields()
	for key, entry := range Dict(e.config.content, "auths").All() {
		logins.Set(key, cmp.Or(filed(key, entry), module.Fields()))
	}
	helped := value.NewDict(0).Update(Dict(e.config.content, "credHelpers"))
	if store := Text(e.config.content, "credsStore"); store != "" {
		known, err := (&Helper{e.Handle, store}).ask("list", "", module.Consults)
		e.Must(err)
		helped.Update(Dict(known))
	}
	for server := range helped.All() {
		login, err := e.config.Find(server)
		e.Must(err)
		module.Add(logins, server, login, registryHost(server), login)
	}
	if logins.Has(hub) && !logins.Has(hubURL) {
		logins.Set(hubURL, logins.At(hub))
	}
	return map[string]string{"Content-Type": "application/tar", "X-Registry-Config": encodeHeader(logins)}
}

// Proxies are the variables that the user's settings give a build on an engine.
func (e *Engine) Proxies(host string) *value.Dict {
	settings := cmp.Or(Dict(e.config.content, "proxies", host), Dict(e.config.content, "proxies", "default"))
	variables := module.Fields()
	for _, kind := range [...]string{"http", "https", "ftp", "no"} {
		if proxy := Text(settings, kind+"Proxy"); proxy != "" {
			module.Add(variables, kind+"_proxy", proxy, strings.ToUpper(kind)+"_PROXY", proxy)
		}
	}
	return variables
}

// Helper is a program that keeps logins. They pass through its standard streams.
type Helper struct {
	h    *module.Handle
	name string
}

// Helper returns the one that is set for a registry, or nil.
func (c *Config) Helper(server string) *Helper {
	if server == hub {
		server = hubURL
	}
	if name := cmp.Or(Text(c.content, "credHelpers", server), Text(c.content, "credsStore")); name != "" {
		return &Helper{c.h, name}
	}
	return nil
}

var errNoLogin = errors.New("credentials not found in native keychain") // as the helpers' protocol has it

func (p *Helper) ask(verb, input string, effect module.Effect) (value.Value, error) {
	name := "docker-credential-" + p.name
	program := p.h.Which(name)
	if program == "" {
		return nil, fmt.Errorf("%s not installed or not available in PATH", name)
	}
	out, err := p.h.TryRun(module.Command{Args: []string{program, verb}, Stdin: input, Effect: effect})
	switch {
	case err != nil:
		return nil, err
	case out.Code != 0 && strings.Contains(out.Stdout, errNoLogin.Error()):
		return nil, errNoLogin
	case out.Code != 0:
		return nil, fmt.Errorf(`Credentials store %s exited with "%s".`, name, strings.TrimSpace(out.Stdout))
	case effect == module.Changes:
		return value.None, nil
	}
	return pyjson.Decode(out.Stdout)
}

// Get returns the login to a registry, which is empty if there is none.
func (p *Helper) Get(server string) (Login, error) {
	answer, err := p.ask("get", server, module.Consults)
	if errors.Is(err, errNoLogin) {
		err = nil
	}
	return Login{Text(answer, "Username"), Text(answer, "Secret")}, err
}

// Put stores a login. An empty one erases what was there.
func (p *Helper) Put(server string, login Login) (err error) {
	if login == (Login{}) {
		_, err = p.ask("erase", server, module.Changes)
	} else {
		_, err = p.ask("store", JSON(module.Fields("ServerURL", server, "Username", login.Username, "Secret", login.Secret)), module.Changes)
	}
	return err
}
