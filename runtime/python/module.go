package python

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/foreign"
	"playc/modules/module"
)

// moduleFile is a module that is not native, read once.
type moduleFile struct {
	source  blob
	style   string
	json    bool     // it reads its arguments as JSON, and not as key=value
	shebang []string // none for a binary
}

// blob is content that a host may already have.
type blob struct {
	content []byte
	sum     string
}

func newBlob(content []byte) blob {
	sum := sha1.Sum(content)
	return blob{content, hex.EncodeToString(sum[:])}
}

var usesModuleUtils = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:from|import) +(?:\.{2,}|ansible\.|ansible_collections\.\w+\.\w+\.plugins\.)module_utils|from +\.{2,}\w* +import|#<<INCLUDE_ANSIBLE_MODULE_COMMON>>`)
})

func (b *Bridge) moduleFile(path string) (*moduleFile, error) {
	if known, ok := b.modules.Load(path); ok {
		return known.(*moduleFile), nil
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &moduleFile{style: foreign.InFile, json: true}
	if line, ok := bytes.CutPrefix(source, []byte("#!")); ok {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		m.shebang = strings.Fields(string(line))
	}
	switch {
	case bytes.IndexByte(source[:min(len(source), 1024)], 0) >= 0:
		m.shebang = nil
	case filepath.Ext(path) == ".ps1":
		return nil, fmt.Errorf("%s is a PowerShell module, which needs a Windows host", path)
	case usesModuleUtils().Match(source):
		m.style = foreign.Python
		source = bytes.ReplaceAll(source, []byte("#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"), []byte("from ansible.module_utils.basic import *"))
		if len(m.shebang) == 0 {
			m.shebang = []string{"/usr/bin/python"}
		}
	case len(m.shebang) == 0:
		return nil, fmt.Errorf("module (%s) is missing interpreter line", path)
	case bytes.Contains(source, []byte(foreign.ArgumentsMarker)):
		m.style = foreign.Pasted
	default:
		m.json = bytes.Contains(source, []byte("WANT_JSON"))
	}
	m.source = newBlob(source)
	b.modules.Store(path, m)
	return m, nil
}

// Needed reports whether an action cannot run without ansible-core. A module in another language can.
func (b *Bridge) Needed(a *catalog.Action) bool {
	if a.Plugin != "" || filepath.Ext(a.Source) == ".ps1" {
		return true
	}
	m, err := b.moduleFile(a.Source)
	return err == nil && m.style == foreign.Python
}

// ModuleCall is one call of a module that is not native.
type ModuleCall struct {
	Module  *catalog.Action
	Name    string // as the task wrote it
	Request *module.Request
	// Var renders a variable of the host that it runs on.
	Var func(name string) (value.Value, bool, error)
}

// Module returns the request to the agent that runs a call.
func (b *Bridge) Module(call ModuleCall) (action.ModuleCall, error) {
	out := action.ModuleCall{Name: foreign.Spec.Name}
	m, err := b.moduleFile(call.Module.Source)
	if err != nil {
		return out, err
	}
	name, blobs, version := filepath.Base(call.Module.Source), []blob{m.source}, "2.20.3"
	if m.style == foreign.Python {
		found, err := b.ready()
		if err != nil {
			return out, err
		}
		name, version = importName(call.Module), found.version
		bundle, err := b.bundle(found, name, m.source.content)
		if err != nil {
			return out, err
		}
		blobs = append(blobs, bundle)
	}
	arguments, err := b.arguments(call, m, version)
	if err != nil {
		return out, err
	}
	interpreter, candidates, err := b.interpreter(call, m)
	out.Args = module.Fields("style", m.style, "name", name, "arguments", arguments, "interpreter", value.Strings(interpreter), "candidates", value.Strings(candidates))
	for _, blob := range blobs {
		source := module.Source{Size: int64(len(blob.content)), SHA1: blob.sum}
		if len(blob.content) < 8<<10 {
			source.Inline = blob.content
		}
		out.Sources = append(out.Sources, source)
	}
	out.Open = func(i int) (io.ReadCloser, error) {
		if i < 0 || i >= len(blobs) {
			return nil, os.ErrNotExist
		}
		return io.NopCloser(bytes.NewReader(blobs[i].content)), nil
	}
	return out, err
}

// importName places a module where its relative imports work.
func importName(a *catalog.Action) string {
	path := filepath.ToSlash(strings.TrimSuffix(a.Source, filepath.Ext(a.Source)))
	if at := strings.LastIndex(path, "/ansible_collections/"); at >= 0 && strings.Contains(path[at:], "/plugins/modules/") {
		return strings.ReplaceAll(path[at+1:], "/", ".")
	}
	return "ansible.modules." + strings.ReplaceAll(filepath.Base(path), ".", "_")
}

func (b *Bridge) arguments(call ModuleCall, m *moduleFile, version string) (string, error) {
	cfg, r := b.options.Config, call.Request
	remoteTmp, set, err := call.Var("ansible_remote_tmp")
	if err != nil {
		return "", err
	} else if !set {
		remoteTmp = value.String(cmp.Or(cfg.String("sh.remote_tmp"), "~/.ansible/tmp"))
	}
	args := r.Args.Copy().Update(module.Fields(
		"_ansible_check_mode", r.Check, "_ansible_no_log", r.NoLog || cfg.Bool("DEFAULT_NO_TARGET_SYSLOG"), "_ansible_debug", false,
		"_ansible_diff", r.Diff, "_ansible_verbosity", r.Verbosity, "_ansible_version", version, "_ansible_module_name", call.Name,
		"_ansible_syslog_facility", cfg.String("DEFAULT_SYSLOG_FACILITY"), "_ansible_selinux_special_fs", value.Strings(cfg.List("DEFAULT_SELINUX_SPECIAL_FS")),
		"_ansible_socket", value.None, "_ansible_shell_executable", cfg.String("DEFAULT_EXECUTABLE"), "_ansible_keep_remote_files", false,
		"_ansible_tmpdir", value.None, "_ansible_remote_tmp", remoteTmp,
	))
	if !m.json {
		var pairs strings.Builder
		for name, v := range args.All() {
			pairs.WriteString(name + "='" + strings.ReplaceAll(value.Text(v), "'", `'"'"'`) + "' ")
		}
		return pairs.String(), nil
	}
	if m.style == foreign.Python {
		args = value.NewDict(1).Set("ANSIBLE_MODULE_ARGS", args)
	}
	return pyjson.Encode(args, pyjson.Options{})
}

// interpreter returns the command that runs a module. For a Python that is yet to be discovered, there are candidates.
func (b *Bridge) interpreter(call ModuleCall, m *moduleFile) (command, candidates []string, err error) {
	if len(m.shebang) == 0 {
		return nil, nil, nil
	}
	language := filepath.Base(m.shebang[0])
	if language == "env" && m.style == foreign.Python {
		return m.shebang, nil, nil
	}
	chosen, set, err := call.Var("ansible_" + language + "_interpreter")
	if !set && language == "python" {
		chosen, set = value.String(b.options.Config.String("INTERPRETER_PYTHON")), true
	}
	if err != nil || !set {
		return m.shebang, nil, err
	}
	if strings.HasPrefix(value.Text(chosen), "auto") && language == "python" {
		facts, _, _ := call.Var("ansible_facts")
		known, _ := facts.(*value.Dict)
		if chosen, set = known.Get("discovered_interpreter_python"); !set {
			return append([]string{"/usr/bin/python3"}, m.shebang[1:]...), b.options.Config.List("INTERPRETER_PYTHON_FALLBACK"), nil
		}
	}
	return append(strings.Fields(value.Text(chosen)), m.shebang[1:]...), nil, nil
}
