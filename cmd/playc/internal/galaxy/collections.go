package galaxy

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy/collection"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
	"playc/modules/module"
	"playc/runtime/python"
)

func (c *command) addCollectionActions(parent *cobra.Command) {
	withEntries := func(run func(context.Context, []value.Value) error) runFunc {
		return func(ctx context.Context, args []string) error {
			entries, err := c.collectionEntries(args)
			if err != nil {
				return err
			}
			return run(ctx, entries)
		}
	}
	install := c.add(parent, "install [NAME[:RANGE] | PATH | URL]...", "Install collections", nil, withEntries(c.installCollections))
	c.addInstallFlags(install, "requirements-file")
	install.BoolVarP(&c.upgrade, "upgrade", "U", false, "move to the newest versions that fit")

	download := c.add(parent, "download [NAME[:RANGE]]...", "Fetch archives for installing offline", nil, withEntries(c.downloadCollections))
	download.StringVarP(&c.outputDir, "download-path", "p", "", "the `folder` to fill (default ./collections)")
	download.BoolVarP(&c.noDeps, "no-deps", "n", false, "leave out the dependencies")

	verify := c.add(parent, "verify [NAME]...", "Compare installed collections with their checksums", nil, withEntries(c.verifyCollections))
	verify.BoolVarP(&c.ignoreErrors, "ignore-errors", "i", false, "go on after one cannot be verified")

	list := c.add(parent, "list [NAME]", "List the installed collections", cobra.MaximumNArgs(1), c.listCollections)
	list.StringVar(&c.format, "format", "human", "one of human, yaml, json")

	for _, flags := range []*pflag.FlagSet{install, verify, list} {
		flags.StringArrayVarP(&c.paths, "collections-path", "p", nil, "a `folder` of collections, to come before the configured ones")
	}
	for _, flags := range []*pflag.FlagSet{download, verify} {
		flags.StringVarP(&c.requirements, "requirements-file", "r", "", "a `file` that lists the collections")
	}
	for _, flags := range []*pflag.FlagSet{install, verify} {
		flags.BoolVar(&c.offline, "offline", false, "ask no server")
		c.addSignatureFlags(flags)
	}
	for _, flags := range []*pflag.FlagSet{install, download} {
		flags.BoolVar(&c.pre, "pre", false, "take pre-releases too")
		flags.Bool("no-cache", false, "without effect: playc keeps no answers of servers")
		flags.Bool("clear-response-cache", false, "without effect, for the same reason")
	}

	build := c.add(parent, "build [FOLDER]...", "Pack collections into archives", nil, c.buildCollections)
	build.StringVar(&c.outputDir, "output-path", "", "the `folder` for the archives (default .)")
	build.BoolVarP(&c.force, "force", "f", false, "replace an archive that exists")

	var noWait bool
	var seconds int
	publish := c.add(parent, "publish ARCHIVE", "Upload a built collection", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return c.publish(ctx, args[0], noWait, time.Duration(seconds)*time.Second)
	})
	publish.BoolVar(&noWait, "no-wait", false, "do not wait for the server to import it")
	publish.IntVar(&seconds, "import-timeout", 0, "wait at most so many `seconds` for that")
	c.addInit(parent, "collection")
}

func (c *command) addSignatureFlags(flags *pflag.FlagSet) {
	cli.Setting(flags, "keyring", "", "refused: playc does not verify signatures against a `keyring`", "GALAXY_GPG_KEYRING")
	flags.StringArrayVar(&c.signatures, "signature", nil, "refused: a signature's `URL`")
	cli.Setting(flags, "required-valid-signature-count", "", "refused if the `count` starts with +", "GALAXY_REQUIRED_VALID_SIGNATURE_COUNT")
	cli.Setting(flags, "disable-gpg-verify", "", "go ahead although signatures were asked for", "GALAXY_DISABLE_GPG_VERIFY")
}

func (c *command) collectionEntries(args []string) ([]value.Value, error) {
	switch {
	case c.requirements != "" && len(args) > 0:
		return nil, errors.New("the positional collection_name arg and --requirements-file are mutually exclusive")
	case len(args) > 0:
		return value.Strings(args).Items(), nil
	case c.requirements == "":
		return nil, errors.New("you must specify a collection name or a requirements file")
	}
	roles, collections, err := c.readRequirements(c.requirements)
	if len(roles) > 0 {
		c.warnf("The requirements file '%s' contains roles which will be ignored. Install them with 'ansible-galaxy role install -r'.", c.requirements)
	}
	return collections, err
}

// collectionPaths are the places where a run finds collections. The last are those that came with Ansible's own package.
func (c *command) collectionPaths(ctx context.Context) []string {
	dirs := c.searchPath("COLLECTIONS_PATHS")
	for _, dir := range python.CollectionPaths(ctx, c.app.Config, c.app.Display.Report) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (c *command) installer(ctx context.Context, entries []value.Value) (*collection.Installer, []collection.Requirement, error) {
	cfg := c.app.Config
	signed := cfg.String("GALAXY_GPG_KEYRING") != "" || len(c.signatures) > 0 || strings.HasPrefix(cfg.String("GALAXY_REQUIRED_VALID_SIGNATURE_COUNT"), "+")
	if signed && !cfg.Bool("GALAXY_DISABLE_GPG_VERIFY") {
		return nil, nil, diag.Errorf(diag.Pos{}, "playc does not verify signatures, which gpg_keyring, --signature or required_valid_signature_count asks for.").
			WithHint("Use Ansible's own client, or pass --disable-gpg-verify.")
	}
	requirements := make([]collection.Requirement, len(entries))
	for i, entry := range entries {
		var err error
		if requirements[i], err = collection.Parse(entry); err != nil {
			return nil, nil, err
		}
	}
	return &collection.Installer{
		Paths: c.collectionPaths(ctx), Work: c.work, Client: c.client, Servers: c.serversFor, Say: c.say, Warn: c.app.Display.Report, Inputs: cfg.Inputs(),
		Force: c.force, ForceDeps: c.forceDeps, NoDeps: c.noDeps, Upgrade: c.upgrade, Pre: c.pre, Offline: c.offline, IgnoreErrors: c.ignoreErrors,
	}, requirements, nil
}

func (c *command) installCollections(ctx context.Context, entries []value.Value) error {
	if len(entries) == 0 {
		c.say("Skipping install, no requirements found")
		return nil
	}
	installer, requirements, err := c.installer(ctx, entries)
	if err != nil {
		return err
	}
	c.say("Starting galaxy collection install process")
	path := installer.Paths[0]
	same := func(dir string) bool { return collection.Root(dir) == collection.Root(path) }
	if c.app.Config.Bool("GALAXY_COLLECTIONS_PATH_WARNING") && !slices.ContainsFunc(c.app.Config.List("COLLECTIONS_PATHS"), same) {
		c.warnf("The specified collections path '%s' is not part of collections_path. A run finds it only if it is the collections folder beside the playbook.", path)
	}
	return installer.Install(ctx, requirements, path)
}

func (c *command) downloadCollections(ctx context.Context, entries []value.Value) error {
	installer, requirements, err := c.installer(ctx, entries)
	if err != nil {
		return err
	}
	return installer.Download(ctx, requirements, c.app.Config.Path(cmp.Or(c.outputDir, "collections")))
}

func (c *command) verifyCollections(ctx context.Context, entries []value.Value) error {
	installer, requirements, outcome := c.installer(ctx, entries)
	for _, requirement := range requirements {
		switch intact, err := installer.Verify(ctx, requirement); {
		case err != nil && !c.ignoreErrors:
			return err
		case err != nil:
			c.warnf("Failed to verify collection %s but skipping due to --ignore-errors being set. Error: %v", requirement.Name, err)
		case !intact:
			outcome = cli.Exit(diag.ExitError)
		}
	}
	return outcome
}

func (c *command) buildCollections(_ context.Context, dirs []string) error {
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		source, err := collection.OpenSource(c.app.Config.Path(dir))
		if err != nil {
			return err
		}
		path, err := source.Build(c.app.Config.Path(c.outputDir), c.force, c.app.Display.Report)
		if err != nil {
			return err
		}
		c.say("Created collection for %s at %s", source.Name, path)
	}
	return nil
}

func (c *command) listCollections(ctx context.Context, args []string) error {
	if err := cli.Choice("--format", c.format, "human", "yaml", "json"); err != nil {
		return err
	} else if len(args) > 0 && collection.CheckName(args[0]) != nil {
		return collection.CheckName(args[0])
	}
	dirs, err := c.usable(c.collectionPaths(ctx), "collection")
	if err != nil {
		return err
	}
	slices.Sort(dirs)
	byRoot, nameWidth, versionWidth := value.NewDict(0), len("Collection"), len("Version")
	for _, dir := range dirs {
		found := value.NewDict(0)
		for _, installed := range collection.Installed(dir) {
			if len(args) == 0 || installed.Name == args[0] {
				found.Set(installed.Name, module.Fields("version", installed.Version))
				byRoot.Set(collection.Root(dir), found)
				nameWidth, versionWidth = max(nameWidth, len(installed.Name)), max(versionWidth, len(installed.Version))
			}
		}
	}
	if c.format != "human" {
		text, err := pyjson.Encode(byRoot, pyjson.Options{})
		if c.format == "yaml" {
			text, err = pyyaml.Dump(byRoot, pyyaml.Options{})
		}
		c.say("%s", text)
		return err
	}
	row := func(name, version string) { c.say("%-*s %-*s", nameWidth, name, versionWidth, version) }
	for root, found := range byRoot.All() {
		c.say("\n# %s", root)
		row("Collection", "Version")
		row(strings.Repeat("-", nameWidth), strings.Repeat("-", versionWidth))
		for name, about := range found.(*value.Dict).All() {
			row(name, value.Text(about.(*value.Dict).At("version")))
		}
	}
	return nil
}

func (c *command) publish(ctx context.Context, path string, noWait bool, timeout time.Duration) error {
	archive, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	server, cfg := c.servers[0], c.app.Config
	c.say("Publishing collection artifact '%s' to %s", cfg.Path(path), server)
	task, err := server.Publish(ctx, filepath.Base(path), archive)
	if err != nil {
		return err
	} else if noWait {
		c.say("Collection has been pushed to the Galaxy server %s. Import task results can be found at %s", server, task)
		return nil
	} else if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	pause := time.Duration(cfg.Float("GALAXY_COLLECTION_IMPORT_POLL_INTERVAL") * float64(time.Second))
	if err := server.AwaitImport(ctx, task, pause, cfg.Float("GALAXY_COLLECTION_IMPORT_POLL_FACTOR")); err != nil {
		return err
	}
	c.say("Collection has been successfully published and imported to the Galaxy server %s", server)
	return nil
}
