package diff

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/diff/revision"
	"playc/cmd/playc/internal/survey"
	"playc/parse/source"
	"playc/runtime/config"
)

// private lists the files of which the report may show nothing, since it ends up in a pull request.
func (o *options) private(app *cli.App, p *pair) (*survey.Private, error) {
	keys := o.KeyFiles(app.Config)
	for _, tree := range [...]*revision.Tree{p.before, p.after} { // a change can drop the setting that names one
		if dir := p.mover(app, tree)(app.Config.Dir()); source.IsDir(dir) && !isSpecial(filepath.Join(dir, "ansible.cfg")) {
			if cfg, err := config.Load(app.Environ, dir, nil); err == nil { // the revision reports what does not load
				keys = append(keys, o.KeyFiles(cfg)...)
			}
		}
	}
	ignored, err := o.ignored(app, p)
	private := &survey.Private{Keys: p.everywhere(keys), Untracked: p.everywhere(ignored), Named: p.everywhere(o.NamedFiles(app.Config))}
	if err != nil || p.repository == nil {
		return private, err
	}
	strays, err := p.repository.Strays(p.before, p.after)
	private.Untracked = append(private.Untracked, strays...)
	return private, err
}

// ignored lists what git ignores around both revisions, other than a folder that holds a whole one.
func (o *options) ignored(app *cli.App, p *pair) (all []string, err error) {
	if p.repository != nil {
		return p.repository.Ignored()
	}
	for _, dir := range [...]string{p.before.Root, p.after.Root} {
		if !inCheckout(dir) {
			continue
		}
		repository, err := revision.Open(o.open, dir, app.Environ)
		if err != nil {
			return nil, err
		}
		paths, err := repository.Ignored()
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	return slices.DeleteFunc(all, func(path string) bool { return holds(path, p.before.Root) || holds(path, p.after.Root) }), nil
}

// isSpecial is true of what may never end when it is read, such as a link to a device.
func isSpecial(path string) bool {
	info := source.Info(path)
	return info != nil && !info.Mode().IsRegular()
}

func inCheckout(dir string) bool {
	return source.Exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && inCheckout(filepath.Dir(dir))
}

func holds(dir, path string) bool {
	return strings.HasPrefix(path+string(filepath.Separator), dir+string(filepath.Separator))
}

// everywhere adds to paths in the project or in a revision those that stand for them in the others.
func (p *pair) everywhere(paths []string) []string {
	roots := []string{p.before.Root, p.after.Root, p.root}
	all := slices.Clone(paths)
	for _, path := range paths {
		for _, from := range roots {
			if !holds(from, path) {
				continue
			}
			for _, to := range roots {
				all = append(all, to+strings.TrimPrefix(path, from))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
