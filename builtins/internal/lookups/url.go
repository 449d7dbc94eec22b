package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
	"playc/vm"
)

const urlParams = "split_lines=true, validate_certs=true, use_proxy=true, username=none, password=none, headers=none, " +
	"force=none, timeout=none, http_agent=none, force_basic_auth=none, follow_redirects=none, use_gssapi=none, " +
	"use_netrc=none, unix_socket=none, ca_path=none, unredirected_headers=none, ciphers=none"

// withURLSettings fills in the options that a variable or a setting can give as well.
func withURLSettings(env vm.Env, o define.Options) define.Options {
	found := value.NewDict(0)
	for name := range strings.FieldsSeq("force timeout http_agent force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers") {
		variable := "ansible_lookup_url_" + strings.NewReplacer("http_", "", "unredirected", "unredir").Replace(name)
		if o.IsSet(name) {
			continue
		} else if _, defined := env.Variables().Lookup(variable); defined {
			found.Set(name, env.Var(variable))
		} else if v, _, known := env.Controller().Setting("url." + name); known {
			found.Set(name, v)
		}
	}
	return o.With(found)
}

func texts(items []value.Value) []string {
	result := make([]string, len(items))
	for i, item := range items {
		result[i] = value.Text(item)
	}
	return result
}

func fetchURL(env vm.Env, address string, o define.Options) ([]value.Value, error) {
	o = withURLSettings(env, o)
	request := modules.URLOptions{
		Timeout: time.Duration(o.Float("timeout") * float64(time.Second)), Agent: o.Text("http_agent"),
		User: o.Text("username"), Password: o.Text("password"), ForceBasic: o.Bool("force_basic_auth"),
		NoNetrc: o.IsSet("use_netrc") && !o.Bool("use_netrc"), Unredirected: texts(o.List("unredirected_headers")),
		NoProxy: !o.Bool("use_proxy"), UnixSocket: o.Text("unix_socket"),
		Insecure: !o.Bool("validate_certs"), CAFile: o.Text("ca_path"), Ciphers: texts(o.List("ciphers")),
	}
	switch strings.ToLower(o.Text("follow_redirects")) {
	case "none", "no", "false":
		request.Redirects = "none"
	}
	if o.Bool("force") {
		request.Header = append(request.Header, [2]string{"Cache-Control", "no-cache"})
	}
	for name, v := range o.Dict("headers").All() {
		request.Header = append(request.Header, [2]string{name, value.Text(v)})
	}
	if o.Bool("use_gssapi") || o.Err() != nil {
		return nil, cmp.Or(o.Err(), errors.New("playc does not support use_gssapi"))
	}
	body, err := modules.ReadURL(env.Controller().Context(), address, request)
	if err != nil {
		return nil, fmt.Errorf("Failed lookup url for %s : %w", module.HideCredentials(address), err)
	} else if o.Bool("split_lines") {
		return byteLines(string(body)), nil
	}
	return single(string(body)), nil
}
