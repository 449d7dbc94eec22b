package galaxy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/galaxy/collection"
	"playc/cmd/playc/internal/galaxy/unpack"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/template"
	"playc/vm"
)

// The built-in skeletons: each file's name and text, in which NAME and NAMESPACE are replaced.
// A name that ends in a slash is an empty folder.
var (
	roleSkeleton = [][2]string{
		{"README.md", "# NAME\n\nSay what the role does, which variables it takes and what it needs.\n"},
		{"defaults/main.yml", "---\n# Variables of NAME that its users may override.\n"},
		{"files/", ""},
		{"handlers/main.yml", "---\n# Handlers of NAME.\n"},
		{"meta/main.yml", "---\ngalaxy_info:\n  author: your name\n  description: your role description\n" +
			"  license: your license\n  min_ansible_version: \"2.20\"\n  galaxy_tags: []\n\ndependencies: []\n"},
		{"tasks/main.yml", "---\n# Tasks of NAME.\n"},
		{"templates/", ""},
		{"tests/inventory", "localhost\n"},
		{"tests/test.yml", "---\n- hosts: localhost\n  roles:\n    - NAME\n"},
		{"vars/main.yml", "---\n# Variables that NAME keeps for itself.\n"},
	}
	collectionSkeleton = [][2]string{
		{"README.md", "# NAMESPACE.NAME\n\nSay what the collection holds and how it is used.\n"},
		{"docs/", ""},
		{"galaxy.yml", "namespace: NAMESPACE\nname: NAME\nversion: 1.0.0\nreadme: README.md\nauthors:\n- your name <example@domain.com>\n" +
			"description: your collection description\nlicense:\n- GPL-2.0-or-later\nlicense_file: ''\ntags: []\n\n" +
			"# Other collections, each with a range of versions.\ndependencies: {}\n\n" +
			"repository: http://example.com/repository\ndocumentation: http://docs.example.com\n" +
			"homepage: http://example.com\nissues: http://example.com/issue/tracker\n\n" +
			"# Patterns for the files that a build leaves out.\nbuild_ignore: []\n"},
		{"meta/runtime.yml", "---\nrequires_ansible: \">=2.20.0\"\n"},
		{"plugins/README.md", "# Plugins\n\nEach type of plugin has a folder here, such as `modules` or `filter`.\n"},
		{"roles/", ""},
	}
)

// starter makes a new role or collection.
type starter struct {
	*command
	kind, parent, skeleton, roleType string
	flags                            startup.Flags
}

func (c *command) addInit(parent *cobra.Command, kind string) {
	s := &starter{command: c, kind: kind}
	flags := c.add(parent, "init NAME", "Start a new "+kind, cobra.ExactArgs(1), s.run)
	flags.StringVar(&s.parent, "init-path", ".", "the `folder` to make it in")
	flags.StringVar(&s.skeleton, kind+"-skeleton", "", "a `folder` to copy; its .j2 files are rendered")
	flags.BoolVarP(&c.force, "force", "f", false, "replace a folder that exists")
	flags.StringArrayVarP(&s.flags.ExtraVars, "extra-vars", "e", nil, "set `variables` for the skeleton's templates")
	if kind == "role" {
		flags.StringVar(&s.roleType, "type", "default", "the role's `type`; only default is built in")
		flags.BoolVar(&c.offline, "offline", false, "without effect: no server is asked")
	}
}

func (s *starter) run(ctx context.Context, args []string) error {
	name, namespace, builtin, setting := args[0], "", roleSkeleton, config.Name("GALAXY_ROLE_SKELETON")
	if s.kind == "collection" {
		if err := collection.CheckName(name); err != nil {
			return err
		}
		namespace, name, _ = strings.Cut(name, ".")
		builtin, setting = collectionSkeleton, "GALAXY_COLLECTION_SKELETON"
	}
	if s.skeleton == "" {
		s.skeleton = s.app.Config.String(setting)
	}
	dest := s.app.Config.Path(filepath.Join(s.parent, namespace, name))
	if filepath.IsAbs(name) {
		dest = name
	}
	switch info, err := os.Stat(dest); {
	case s.skeleton == "" && s.kind == "role" && s.roleType != "default":
		return fmt.Errorf("playc has no skeleton for roles of type %s; name one with --role-skeleton", s.roleType)
	case err == nil && !info.IsDir():
		return fmt.Errorf("- the path %s already exists, but is a file - aborting", dest)
	case err == nil && (!s.force || slices.Contains([]string{".", ".."}, filepath.Base(name))):
		return fmt.Errorf("- the directory %s already exists; --force replaces it, with everything in it", dest)
	}
	err := unpack.Install(dest, func(stage string) (string, error) {
		if s.skeleton != "" {
			return stage, s.copySkeleton(ctx, stage, s.variables(namespace, name), s.app.Config.List(setting+"_IGNORE"))
		}
		var err error
		for _, file := range builtin {
			dir, base := path.Split(file[0])
			if err = errors.Join(err, os.MkdirAll(filepath.Join(stage, dir), 0o777)); base != "" {
				text := strings.NewReplacer("NAMESPACE", namespace, "NAME", filepath.Base(name)).Replace(file[1])
				err = errors.Join(err, os.WriteFile(filepath.Join(stage, file[0]), []byte(text), 0o666))
			}
		}
		return stage, err
	})
	if err == nil {
		s.say("- %s %s was created successfully", strings.ToUpper(s.kind[:1])+s.kind[1:], args[0])
	}
	return err
}

// variables are those that the reference gives a skeleton's templates.
func (s *starter) variables(namespace, name string) *value.Dict {
	const site = "http://example.com"
	vars := module.Fields("description", "your "+s.kind+" description")
	if s.kind == "role" {
		return module.Add(vars, "role_name", name, "role_type", s.roleType, "author", "your name", "company", "your company (optional)",
			"license", "license (GPL-2.0-or-later, MIT, etc)", "min_ansible_version", "2.20", "dependencies", value.NewList(),
			"issue_tracker_url", site+"/issue/tracker", "repository_url", site+"/repository", "documentation_url", "http://docs.example.com", "homepage_url", site)
	}
	return module.Add(vars, "namespace", namespace, "collection_name", name, "version", "1.0.0", "readme", "README.md",
		"authors", []string{"your name <example@domain.com>"}, "license", []string{"GPL-2.0-or-later"}, "build_ignore", value.NewList(),
		"issues", site+"/issue/tracker", "repository", site+"/repository", "documentation", "http://docs.example.com", "homepage", site)
}

func (s *starter) copySkeleton(ctx context.Context, stage string, vars *value.Dict, ignore []string) error {
	project, err := s.flags.OpenVariables(ctx, s.app)
	if err != nil {
		return err
	}
	ignored, err := pyre.Compile(strings.Join(append(ignore, "(?!)"), "|"), 0)
	if err != nil {
		return fmt.Errorf("the skeleton's ignore list: %w", err)
	}
	engine := template.New(template.Options{Config: s.app.Config, Files: project.Files, Warn: s.app.Display.Report})
	env := engine.Env(ctx, vars.Update(project.ExtraVars))
	dir := s.app.Config.Path(s.skeleton)
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("- the skeleton %s cannot be read: %w", dir, err)
		}
		// The list is matched against a folder's own name, and against a file's path.
		subject := path.Dir(name) + "/" + entry.Name()
		if entry.IsDir() {
			subject = entry.Name()
		}
		source, target := filepath.Join(dir, name), filepath.Join(stage, name)
		switch match, err := ignored.Match(subject); {
		case err != nil || name == ".":
			return err
		case match != nil && entry.IsDir():
			return fs.SkipDir
		case match != nil:
			return nil
		case entry.Type()&fs.ModeSymlink != 0:
			link, err := os.Readlink(source)
			return errors.Join(err, os.Symlink(link, target))
		}
		info, err := entry.Info()
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		}
		return s.copyFile(env, name, source, target, info.Mode()&0o666|0o600)
	})
}

func (s *starter) copyFile(env vm.Env, name, source, target string, mode fs.FileMode) error {
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	folders := strings.Split(path.Dir(name), "/")
	isRunTime := folders[0] == "templates"
	if s.kind == "collection" {
		isRunTime = (folders[0] == "roles" || folders[0] == "playbooks") && slices.Contains(folders, "templates")
	}
	if path.Ext(name) == ".j2" && !isRunTime {
		rendered, err := env.Render(value.Authored(string(data), diag.Pos{File: source, Line: 1, Col: 1}), vm.TemplateOptions{})
		if err != nil {
			return err
		}
		if target, data = strings.TrimSuffix(target, ".j2"), nil; rendered != value.None {
			data = []byte(value.Text(rendered))
		}
	}
	return os.WriteFile(target, data, mode)
}
