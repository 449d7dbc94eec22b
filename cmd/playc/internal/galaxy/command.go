// Package galaxy is ansible-galaxy: it installs, lists, starts and builds roles and collections.
package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy/remote"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/yaml"
	"playc/runtime/config"
	"playc/runtime/display"
)

// command holds the flags of every action.
type command struct {
	app *cli.App

	server, token                          string
	paths                                  []string
	requirements, format, outputDir        string
	force, forceDeps, noDeps, ignoreErrors bool
	keepSCM, upgrade, pre, offline         bool
	signatures                             []string

	client  *remote.Client
	servers []*remote.Server
	work    string
}

type runFunc func(ctx context.Context, args []string) error

// New returns the command. An action that is given without a type is one on roles.
func New(app *cli.App) *cobra.Command {
	c := &command{app: app}
	root := &cobra.Command{Use: "galaxy", Short: "Install and manage roles and collections"}
	roles := &cobra.Command{Use: "role", Short: "Manage roles"}
	collections := &cobra.Command{Use: "collection", Short: "Manage collections"}
	root.AddCommand(roles, collections)
	c.addRoleActions(roles, false)
	c.addRoleActions(root, true)
	c.addCollectionActions(collections)

	flags := root.PersistentFlags()
	flags.StringVarP(&c.server, "server", "s", "", "the Galaxy server's `URL`, or its name in server_list")
	flags.StringVar(&c.token, "token", "", "the server's API `token`")
	cli.Alias(flags, "token", "api-key")
	cli.Setting(flags, "ignore-certs", "c", "do not check certificates", "GALAXY_IGNORE_CERTS")
	cli.Setting(flags, "timeout", "", "give up on a silent server after so many `seconds`", "GALAXY_SERVER_TIMEOUT")
	return root
}

// add gives parent an action, and returns its flags.
func (c *command) add(parent *cobra.Command, use, short string, args cobra.PositionalArgs, run runFunc) *pflag.FlagSet {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) (err error) {
		if c.noDeps && c.forceDeps {
			return cli.Usagef("argument --force-with-deps: not allowed with argument -n/--no-deps")
		}
		if c.work, err = os.MkdirTemp("", "playc-galaxy-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(c.work)) }()
		if err := c.connect(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}}
	parent.AddCommand(cmd)
	return cmd.Flags()
}

func (c *command) addInstallFlags(flags *pflag.FlagSet, fileFlag string) {
	flags.StringVarP(&c.requirements, fileFlag, "r", "", "a `file` that lists what to install")
	flags.BoolVarP(&c.force, "force", "f", false, "replace what is installed")
	flags.BoolVar(&c.forceDeps, "force-with-deps", false, "replace its dependencies too")
	flags.BoolVarP(&c.noDeps, "no-deps", "n", false, "leave out the dependencies")
	flags.BoolVarP(&c.ignoreErrors, "ignore-errors", "i", false, "go on after one fails")
}

func (c *command) say(format string, args ...any) {
	c.app.Display.Print(fmt.Sprintf(format, args...), display.Plain)
	_ = c.app.Display.Flush() // the display reports a failed write when it is closed
}

func (c *command) warnf(format string, args ...any) {
	c.app.Display.Report(diag.Warnf(diag.Pos{}, format, args...))
}

// searchPath is a setting with the folders of -p in front, the last flag first.
func (c *command) searchPath(setting config.Name) (dirs []string) {
	for _, list := range slices.Backward(c.paths) {
		for _, dir := range filepath.SplitList(list) {
			dirs = append(dirs, c.app.Config.Path(dir))
		}
	}
	for _, dir := range c.app.Config.List(setting) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// connect describes the servers. Nothing is sent until one is needed.
func (c *command) connect() error {
	cfg := c.app.Config
	c.client = &remote.Client{Insecure: cfg.Bool("GALAXY_IGNORE_CERTS"), Timeout: time.Duration(cfg.Int("GALAXY_SERVER_TIMEOUT")) * time.Second, Environ: c.app.Environ}
	for _, name := range cfg.List("GALAXY_SERVER_LIST") {
		client := *c.client
		key := func(option string) config.Name { return config.Name("galaxy_server." + name + "." + option) }
		if cfg.IsSet(key("validate_certs")) {
			client.Insecure = !cfg.Bool(key("validate_certs"))
		}
		client.Timeout = cmp.Or(time.Duration(cfg.Int(key("timeout")))*time.Second, client.Timeout)
		server := &remote.Server{
			Client: &client, Name: name, URL: cfg.String(key("url")), Token: cfg.String(key("token")),
			Username: cfg.String(key("username")), Password: cfg.String(key("password")),
			AuthURL: cfg.String(key("auth_url")), ClientID: cfg.String(key("client_id")), ClientSecret: cfg.String(key("client_secret")),
		}
		if server.URL == "" {
			return cli.Optionsf("The Galaxy server %s has no url. Set it under [galaxy_server.%[1]s].", name)
		} else if c.server == name {
			c.servers = []*remote.Server{server}
			return nil
		}
		c.servers = append(c.servers, server)
	}
	if c.server != "" || len(c.servers) == 0 {
		address := cmp.Or(c.server, cfg.String("GALAXY_SERVER"))
		c.servers = []*remote.Server{{Client: c.client, Name: remote.Redacted(address), URL: address, Token: cmp.Or(c.token, c.savedToken())}}
	}
	return nil
}

func (c *command) savedToken() string {
	path := c.app.Config.String("GALAXY_TOKEN_PATH")
	data, _ := os.ReadFile(path) // most users have no token
	saved, _ := yaml.Load(path, data, yaml.Options{Secret: true})
	fields, _ := saved.(*value.Dict)
	token, _ := fields.At("token").(value.Str)
	return token.Text
}

// serversFor returns the server that a requirement names, or all of them.
func (c *command) serversFor(source string) []*remote.Server {
	if source == "" {
		return c.servers
	}
	for _, server := range c.servers {
		if server.Name == source || strings.TrimRight(server.URL, "/") == strings.TrimRight(source, "/") {
			return []*remote.Server{server}
		}
	}
	return []*remote.Server{{Client: c.client, Name: remote.Redacted(source), URL: source}}
}

// readRequirements returns the entries of a requirements file. A bare list is one of roles.
func (c *command) readRequirements(name string) (roles, collections []value.Value, err error) {
	path := c.app.Config.Path(name)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("the requirements file cannot be read: %w", err)
	}
	c.app.Config.Inputs().Add(path)
	content, err := yaml.Load(path, data, yaml.Options{})
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		d.Exit = diag.ExitError
		return nil, nil, d
	}
	if list, ok := content.(*value.List); ok {
		return list.Items(), nil, nil
	}
	sections, ok := content.(*value.Dict)
	if !ok {
		return nil, nil, fmt.Errorf("no requirements found in file '%s'", path)
	}
	for key, section := range sections.All() {
		list, isList := section.(*value.List)
		switch {
		case key != "roles" && key != "collections":
			return nil, nil, fmt.Errorf("expecting only 'roles' and/or 'collections' as base keys in %s, found: %s", path, key)
		case !isList && section != value.None:
			return nil, nil, fmt.Errorf("'%s' in %s must be a list", key, path)
		case key == "roles":
			roles = list.Items()
		default:
			collections = list.Items()
		}
	}
	return roles, collections, nil
}

// usable warns of the folders that do not exist, and fails if none does.
func (c *command) usable(dirs []string, kind string) ([]string, error) {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		if missing := err != nil || !info.IsDir(); !missing {
			return false
		}
		if kind == "role" || !slices.Contains(c.app.Config.List("COLLECTIONS_PATHS"), dir) {
			c.warnf("- the configured path %s does not exist.", dir)
		}
		return true
	})
	if len(dirs) == 0 {
		return nil, cli.Optionsf("- None of the provided paths were usable. Please specify a valid path with --%ss-path", kind)
	}
	return dirs, nil
}
