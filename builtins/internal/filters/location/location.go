// Package location holds the filters over file paths and URLs.
package location

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/paths"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/parse/source"
	"playc/vm"
)

// Rows lists the filters.
func Rows() []define.Row {
	return []define.Row{
		define.New("basename", "p", define.Total1(pypath.Base), "Gives what follows a path's last slash.", define.KeepsMarkup),
		define.New("commonpath", "paths", define.F1(commonPath), "Gives the longest path that all start with."),
		define.New("dirname", "p", define.Total1(pypath.Dir), "Gives what precedes a path's last slash.", define.KeepsMarkup),
		define.New("expanduser", "path", define.Total1(source.ExpandUser), "Replaces a leading ~ with a home folder on the controller.", define.ReadsController),
		define.New("expandvars", "path", define.F2(expandVars), "Fills in the controller's environment variables.", define.ReadsController),
		define.New("fileglob", "pathname", define.Total1(paths.Files), "Lists the controller's files that match a pattern.", define.ReadsController),
		define.New("normpath", "path", define.Total1(pypath.Clean), "Removes . and .. and doubled slashes."),
		define.New("path_join", "paths", define.F1(joinPaths), "Joins the parts of a path.", define.Complains("path_join expects string or sequence"), define.KeepsMarkup),
		define.New("realpath", "filename", define.F1(paths.Real), "Follows the links in a path on the controller.", define.ReadsController),
		define.New("relpath", "path, start='.'", define.F2(relativePath), "Gives the way to a path from a folder.", define.ReadsController),
		define.New("splitext", "p", define.Total1(splitExtension), "Splits a path before its extension."),
		define.New("urldecode", "string", define.Total1(urlDecode), "Decodes percent escapes and plus signs.", define.KeepsMarkup),
		define.New("urlencode", "value", define.F1(urlEncode), "Escapes text for a URL's path, or a dictionary or pairs for its query."),
		define.New("urlsplit", "value, query=''", define.F2(urlSplit), "Gives a URL's parts, or the one named."),
		define.New("win_basename", "p", define.Total1(windowsBase), "Gives the last part of a Windows path.", define.KeepsMarkup),
		define.New("win_dirname", "p", define.Total1(windowsDir), "Gives the folder of a Windows path.", define.KeepsMarkup),
		define.New("win_splitdrive", "p", define.Total1(windowsSplitDrive), "Splits a Windows path after its drive or share."),
	}
}

func pathList(v value.Value) ([]string, error) {
	list, ok := v.(*value.List)
	if !ok {
		return nil, define.Mismatch("a list of paths", v)
	} else if list.Len() == 0 {
		return nil, errors.New("the list of paths is empty")
	}
	return define.Strings(list.Items())
}

func joinPaths(v value.Value) (string, error) {
	if s, ok := v.(value.Str); ok {
		return s.Text, nil
	}
	parts, err := pathList(v)
	return pypath.Join(parts...), err
}

func sharedStart(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonPath(v value.Value) (string, error) {
	all, err := pathList(v)
	if err != nil {
		return "", err
	}
	common := pypath.Components(all[0])
	for _, p := range all {
		if path.IsAbs(p) != path.IsAbs(all[0]) {
			return "", errors.New("Can't mix absolute and relative paths")
		}
		common = common[:sharedStart(common, pypath.Components(p))]
	}
	if path.IsAbs(all[0]) {
		return "/" + strings.Join(common, "/"), nil
	}
	return strings.Join(common, "/"), nil
}

func relativePath(target, start string) (string, error) {
	if target == "" {
		return "", errors.New("no path specified")
	}
	target, targetErr := filepath.Abs(target)
	start, startErr := filepath.Abs(start)
	to, from := pypath.Components(filepath.ToSlash(target)), pypath.Components(filepath.ToSlash(start))
	shared := sharedStart(to, from)
	steps := append(slices.Repeat([]string{".."}, len(from)-shared), to[shared:]...)
	return cmp.Or(strings.Join(steps, "/"), "."), cmp.Or(targetErr, startErr)
}

func cutAt(p string, at int) *value.List {
	return value.NewTuple(value.String(p[:at]), value.String(p[at:]))
}

func splitExtension(p string) *value.List {
	return cutAt(p, len(p)-len(path.Ext(strings.TrimLeft(pypath.Base(p), "."))))
}

// driveLength measures C: or \\server\share at the start of a Windows path.
func driveLength(p string) int {
	p = strings.ReplaceAll(p, "/", `\`)
	if !strings.HasPrefix(p, `\\`) {
		if len(p) > 1 && p[1] == ':' && p[0] != '\\' {
			return 2
		}
		return 0
	}
	count := 4 // two empty parts, the server and the share
	if strings.HasPrefix(strings.ToUpper(p), `\\?\UNC\`) {
		count += 2
	}
	parts := strings.Split(p, `\`)
	return len(strings.Join(parts[:min(count, len(parts))], `\`))
}

func windowsSplitDrive(p string) *value.List { return cutAt(p, driveLength(p)) }

func windowsBase(p string) string {
	return p[max(driveLength(p), strings.LastIndexAny(p, `\/`)+1):]
}

func windowsDir(p string) string {
	head, root := p[:len(p)-len(windowsBase(p))], driveLength(p)
	if strings.IndexAny(head[root:], `\/`) == 0 {
		root++
	}
	return head[:root] + strings.TrimRight(head[root:], `\/`)
}

func expandVars(env vm.Env, path string) (string, error) {
	return pypath.ExpandVars(path, define.Getenv(env)), nil
}
