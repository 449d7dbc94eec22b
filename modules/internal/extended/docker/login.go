package docker

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

var loginSpec = module.Spec{
	Name: "community.docker.docker_login", Aliases: []string{"community.general.docker_login"},
	Doc:   "Stores the login to a registry, once the registry has accepted it, or forgets it.",
	Check: true, TestedAgainst: engine.TestedAgainst + ", with Distribution 2.8",
	Rules: argspec.Rules{
		RequiredTogether: engine.Together,
		RequiredIf:       []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"username", "password"}}},
	},
	Result: &ir.Record{Name: "docker_login", Fields: []ir.Field{{Name: "login_result"}}},
	Main:   module.Func[loginArgs](runLogin),
}

type loginArgs struct {
	engine.Options
	RegistryURL string `aliases:"registry url" default:"https://index.docker.io/v1/" doc:"The registry."`
	Username    string `doc:"The user."`
	Password    string `is:"secret" doc:"The password or token."`
	Reauthorize bool   `aliases:"reauth" default:"false" doc:"Ask the registry and store the login even if it is stored."`
	State       string `default:"present" choices:"present|absent" doc:"Whether the login is to be stored."`
	ConfigPath  string `aliases:"dockercfg_path" type:"path" default:"~/.docker/config.json" doc:"The file that has the login, or names its helper."`
}

// keychain keeps logins. An empty login is none.
type keychain interface {
	Get(server string) (engine.Login, error)
	Put(server string, login engine.Login) error
}

func runLogin(h *module.Handle, a *loginArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	config, answer := engine.ReadConfig(h, a.ConfigPath), module.Fields()
	var want engine.Login
	if a.State == "present" {
		var err error
		want = engine.Login{Username: a.Username, Secret: a.Password}
		answer, err = authenticate(e, config, a)
		e.Checked(err, "Logging into %s for user %s failed - ", a.RegistryURL, a.Username)
	}
	var store keychain = &loginFile{h: h, name: a.ConfigPath}
	if helper := config.Helper(a.RegistryURL); helper != nil {
		store = helper
	}
	have, err := store.Get(a.RegistryURL)
	e.Checked(err, "")
	changed := have != want || a.Reauthorize && a.State == "present"
	if changed && !h.Check {
		e.Checked(store.Put(a.RegistryURL, want), "")
	}
	return module.Fields("changed", changed, "login_result", answer)
}

// authenticate asks the registry, unless the file has this very login.
func authenticate(e *engine.Engine, config *engine.Config, a *loginArgs) (*value.Dict, error) {
	known, err := config.Find(a.RegistryURL)
	if err != nil {
		return nil, err
	}
	if known.Has("password") && engine.Text(known, "username") == a.Username && engine.Text(known, "password") == a.Password && !a.Reauthorize {
		known.Delete("password")
		return known, nil
	}
	answer, err := e.Do(engine.Request{Method: http.MethodPost, Path: "/auth", Harmless: true,
		JSON: module.Fields("username", a.Username, "password", a.Password, "serveraddress", a.RegistryURL)})
	return engine.Dict(answer), err
}

// loginFile is the keychain in config.json. Get comes before Put.
type loginFile struct {
	h       *module.Handle
	name    string
	content *value.Dict
}

func (f *loginFile) Get(server string) (engine.Login, error) {
	text, err := f.h.ReadText(f.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return engine.Login{}, err
	}
	content, err := pyjson.Decode(cmp.Or(strings.TrimSpace(text), "{}"))
	if f.content = engine.Dict(content); err != nil || f.content == nil {
		return engine.Login{}, fmt.Errorf("%s is not a JSON object, and writing it would lose what it holds. Mend or remove it.", f.name)
	}
	entry := engine.At(f.content, "auths", server)
	login := engine.DecodeLogin(entry)
	if login == (engine.Login{}) && value.Truth(entry) { // a token, which is no login that a task could want
		login.Username = "<token>"
	}
	return login, nil
}

func (f *loginFile) Put(server string, login engine.Login) error {
	logins := cmp.Or(engine.Dict(f.content, "auths"), module.Fields())
	if logins.Delete(server); login != (engine.Login{}) {
		logins.Set(server, module.Fields("auth", base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Secret))))
	}
	text, err := pyjson.Encode(f.content.Set("auths", logins), pyjson.Options{Indent: "    ", SortKeys: true})
	if err = cmp.Or(err, f.h.MkdirAll(path.Dir(f.name), 0o777)); err != nil {
		return err
	}
	how := module.Replacement{Unsafe: true}
	if info, err := f.h.Stat(f.name); err != nil || info.Perm()&0o004 != 0 && login != (engine.Login{}) { // a group's access alone is somebody's choice
		how.Attributes.Mode = "0600"
	}
	return f.h.Replace(f.h.RealPath(f.name), strings.NewReader(text), how)
}
