package python

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/shlex"
	"playc/modules/foreign"
	"playc/modules/module"
)

// moduleFile is a module that is not native. It is read again if a task has changed it.
type moduleFile struct {
	source  blob
	style   string
	json    bool     // it reads its arguments as JSON, and not as key=value
	shebang []string // none for a binary

	read stamp
	sent atomic.Bool // a module in Python then stays as it is for the run, as in the reference

	once        sync.Once
	collections []string // that it imports from
	outside     []string // what it imports from ansible.module_utils although ansible-core lacks it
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
		if m := known.(*moduleFile); m.sent.Load() || m.read == stampOf(path) {
			return m, nil
		}
	}
	read := stampOf(path)
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &moduleFile{style: foreign.InFile, json: true, read: read}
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
	Host    string // whose task it is
	// Delegated says that it runs on another host, whose facts are not kept.
	Delegated bool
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
	name, blobs, version := filepath.Base(call.Module.Source), []blob{m.source}, b.options.Config.Dialect().String()
	if m.style == foreign.Python {
		found, err := b.ready()
		if err != nil {
			return out, err
		}
		m.sent.Store(true)
		name, version = importName(call.Module), found.version
		bundle, err := b.bundle(found, name, m, false)
		if err != nil {
			return out, err
		}
		blobs = append(blobs, bundle.blob)
	}
	arguments, err := b.arguments(call, m, version)
	if err != nil {
		return out, err
	}
	out.Args = module.Fields("style", m.style, "name", name, "arguments", arguments)
	remoteTmp, _ := b.setting(call, "sh.remote_tmp", "ansible_remote_tmp") // arguments has met any error
	err = b.chooseInterpreter(call, m, out.Args.Set("remote_tmp", remoteTmp))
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

// setting returns a variable of the host, or else a setting, or else None.
func (b *Bridge) setting(call ModuleCall, setting, variable string) (value.Value, error) {
	if v, set, err := call.Var(variable); set || err != nil {
		return v, err
	}
	if v, _, ok := b.options.Config.Value(setting); ok && v != nil {
		return v, nil
	}
	return value.None, nil
}

func (b *Bridge) arguments(call ModuleCall, m *moduleFile, version string) (string, error) {
	cfg, r := b.options.Config, call.Request
	args := r.Args.Copy().Update(module.Fields(
		"_ansible_check_mode", r.Check, "_ansible_no_log", r.NoLog, "_ansible_debug", false, "_ansible_diff", r.Diff, "_ansible_verbosity", r.Verbosity,
		"_ansible_version", version, "_ansible_module_name", call.Name, "_ansible_selinux_special_fs", value.Strings(cfg.List("DEFAULT_SELINUX_SPECIAL_FS")),
		"_ansible_keep_remote_files", false, "_ansible_tmpdir", r.Args.At("_ansible_tmpdir"),
	))
	for _, s := range [...][3]string{
		{"_ansible_syslog_facility", "DEFAULT_SYSLOG_FACILITY", "ansible_syslog_facility"},
		{"_ansible_socket", "", "ansible_socket"},
		{"_ansible_shell_executable", "DEFAULT_EXECUTABLE", "ansible_shell_executable"},
		{"_ansible_remote_tmp", "sh.remote_tmp", "ansible_remote_tmp"},
		{"_ansible_target_log_info", "TARGET_LOG_INFO", "ansible_target_log_info"},
	} {
		v, err := b.setting(call, s[1], s[2])
		if err != nil {
			return "", err
		} else if v != value.None || s[0] != "_ansible_target_log_info" { // which older releases do not know
			args.Set(s[0], v)
		}
	}
	if silent, err := b.setting(call, "DEFAULT_NO_TARGET_SYSLOG", "ansible_no_target_syslog"); err != nil {
		return "", err
	} else if yes, _ := value.ParseBool(silent); yes {
		args.Set("_ansible_no_log", value.True)
	}
	if !m.json {
		var pairs strings.Builder
		for name, v := range args.All() {
			pairs.WriteString(name + "=" + shlex.Quote(value.Text(v)) + " ")
		}
		return pairs.String(), nil
	}
	if m.style == foreign.Python {
		args = value.NewDict(1).Set("ANSIBLE_MODULE_ARGS", args)
	}
	return pyjson.Encode(args, pyjson.Options{})
}

// chooseInterpreter adds to a request the command that runs its module, or what the host needs to discover a Python.
func (b *Bridge) chooseInterpreter(call ModuleCall, m *moduleFile, request *value.Dict) error {
	if len(m.shebang) == 0 {
		return nil
	}
	language, setting := filepath.Base(m.shebang[0]), ""
	if language == "python" {
		setting = "INTERPRETER_PYTHON"
	}
	chosen, err := b.setting(call, setting, "ansible_"+language+"_interpreter")
	if err != nil {
		return err
	}
	mode, command := "", m.shebang[:1]
	if value.Truth(chosen) {
		mode = strings.TrimSpace(value.Text(chosen))
		command = strings.Fields(mode)
	}
	if language == "python" && slices.Contains([]string{"", "auto", "auto_silent", "auto_legacy", "auto_legacy_silent"}, mode) {
		facts, _, _ := call.Var("ansible_facts")
		known, _ := facts.(*value.Dict)
		if discovered, ok := known.Get("discovered_interpreter_python"); ok {
			command = []string{value.Text(discovered)}
		} else {
			candidates, err := b.setting(call, "INTERPRETER_PYTHON_FALLBACK", "ansible_interpreter_python_fallback")
			if err != nil {
				return err
			}
			command = []string{"/usr/bin/python3"}
			if module.Add(request, "candidates", listed(candidates), "as_fact", !call.Delegated); !strings.HasSuffix(mode, "_silent") {
				request.Set("announce", value.String(call.Host))
			}
		}
	}
	request.Set("interpreter", value.Strings(slices.Concat(command, m.shebang[1:])))
	return nil
}
