package module

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	"playc/modules/argspec"

	"playc/ir/value"
)

// Handle is a module's only way to the host, for one request.
type Handle struct {
	Check     bool
	Diff      bool
	Verbosity int
	// Env is the login environment under the task's. What a module appends reaches its commands.
	Env Environment

	ctx      context.Context
	spec     *Spec
	request  *Request
	link     Link
	args     *value.Dict
	files    *fileArgs // nil without Spec.Files
	accounts accounts
	warnings []string
	secrets  []string
	plain    bool
	scratch  string // the private folder, once there is one
	probe    allowance
	wrote    bool
	units    unitWatch
	// Neither the file that Replace stages nor what its validator does is a change for a Keeper.
	staged     string
	validating bool
}

// exit unwinds a module. A nil result is a probe's "unknown".
type exit struct{ result *value.Dict }

// Run validates a request and calls the module. Every fault, a panic included, becomes a failed
// result. A probe gives nil, "unknown", unless the call itself would end the same way, with the host as it was.
func Run(ctx context.Context, spec *Spec, request *Request, link Link) *value.Dict {
	if request.Probe {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, probeTime)
		defer cancel()
	}
	h := &Handle{
		Check: request.Check, Diff: request.Diff, Verbosity: request.Verbosity,
		Env: append(os.Environ(), request.Env...), ctx: ctx, spec: spec, request: request, link: link,
	}
	h.accounts.env = h.Env
	defer h.removeScratch()
	result := h.call()
	if result == nil || request.Probe && (h.probe.exceeded.Load() || ctx.Err() != nil || value.Truth(result.At("changed")) && !request.Check) {
		return nil
	}
	if request.Keeper != nil {
		request.Keeper.Finish(h, result)
	}
	h.addPathInfo(result)
	if !result.Has("invocation") {
		result.Set("invocation", Fields("module_args", h.Values()))
	}
	if len(h.warnings) > 0 {
		result.Set("warnings", value.Strings(h.warnings))
	}
	if h.units.sawStart() {
		result.Set(UnitStarted, value.True)
	}
	if len(h.secrets) > 0 {
		return maskDict(result, h.secrets)
	}
	return result
}

func (h *Handle) call() (result *value.Dict) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case exit:
			result = cause.result
		default:
			result = Fields("failed", true, "msg", fmt.Sprintf("playc has a bug in the module %s: %v", h.spec.Name, cause),
				"module_stderr", string(debug.Stack()))
		}
	}()
	args := h.request.Args
	if h.spec.Backend != nil {
		args = args.Copy()
		h.spec = h.spec.Backend(h, args)
	}
	h.spec = h.spec.In(h.request.Dialect)
	v := argspec.Validate(h.spec.AllParams(), h.spec.Rules, args, h.Env)
	h.args, h.warnings, h.secrets = v.Values, append(h.warnings, v.Warnings...), v.Secrets
	name := h.spec.reportedName(h.request.Called)
	if err := h.spec.reject(name, args, v.Problems); err != nil {
		// The user's own copy of a collection may be a newer one, which has the parameter.
		unknown := len(v.Problems) > 0 && v.Problems[0].Fault == argspec.Unknown && !strings.HasPrefix(h.spec.Name, "ansible.builtin.")
		if unknown || len(h.spec.Refusals(args)) > 0 {
			h.handOver(err.Error())
		}
		h.Fail(err.Error())
	}
	if h.Check && !h.spec.Check {
		return Fields("skipped", true, "msg", "remote module ("+name+") does not support check mode")
	}
	if h.spec.Files {
		h.files = argspec.Read[fileArgs](h.args)
	}
	return h.spec.Main.(callable).call(h)
}

// Values are the validated arguments, as the result's invocation shows them.
func (h *Handle) Values() *value.Dict { return h.args }

// Context ends when the task is cancelled or the controller goes away.
func (h *Handle) Context() context.Context { return h.ctx }

// Exit ends the module with a result.
func (h *Handle) Exit(result *value.Dict) {
	h.addPathInfo(result) // before the module's deferred calls take the file away
	panic(exit{result})
}

// Fail ends the module with a failure, and with further fields as in Fields.
func (h *Handle) Fail(msg string, pairs ...any) { h.FailWith(Fields(pairs...), msg) }

// Failf ends the module with a failure.
func (h *Handle) Failf(format string, args ...any) { h.Fail(fmt.Sprintf(format, args...)) }

// FailWith ends the module with a failure that keeps the fields of result.
func (h *Handle) FailWith(result *value.Dict, msg string) {
	h.Exit(Add(result, "failed", true, "msg", msg))
}

// Must fails the module if there is an error.
func (h *Handle) Must(err error) {
	if err != nil {
		h.Fail(ErrorText(err))
	}
}

// Refuse fails the module over something that playc does not handle, which only the host could show.
func (h *Handle) Refuse(what string) {
	h.handOver(h.spec.ShortName() + ": playc does not support " + what)
}

// HandOver is a key of a failed result that lets the controller run the module in Python instead.
const HandOver = "_ansible_hand_over"

// handOver is a plain failure once the module has changed something, since the other would find the work half done.
func (h *Handle) handOver(why string) {
	if !h.wrote {
		h.Fail(why, HandOver, true)
	}
	h.Fail(why)
}

// Warn adds a warning to the result.
func (h *Handle) Warn(text string) { h.warnings = append(h.warnings, text) }

// Hide masks a text in the result, as if it were a NoLog argument.
func (h *Handle) Hide(secret string) {
	h.secrets = argspec.AppendSecrets(h.secrets, value.String(secret))
}

// NoProbe ends a probe. A module calls it before it uses the network, waits, or
// reports something that changes by itself, such as the time.
func (h *Handle) NoProbe() {
	if h.request.Probe {
		panic(exit{})
	}
}

// WillChange comes before every change: it ends a probe, and fails a module that forgot check mode.
// The writing calls use it themselves. A module needs it only before a system call of its own.
func (h *Handle) WillChange(what string) {
	if h.guard(what); h.request.Keeper != nil {
		h.request.Keeper.BeforeOther(h)
	}
}

func (h *Handle) guard(what string) {
	h.NoProbe()
	if h.Check {
		h.Failf("playc has a bug in the module %s: it was about to change %s in check mode", h.spec.Name, what)
	}
	if !h.wrote {
		h.wrote = true
		h.audit()
	}
}

// Sources describes the content that the controller offers.
func (h *Handle) Sources() []Source { return h.request.Sources }

// OpenSource streams one of the Sources.
func (h *Handle) OpenSource(index int) (io.ReadCloser, error) {
	if index < 0 || index >= len(h.request.Sources) {
		return nil, fmt.Errorf("the controller offered no source %d", index)
	}
	if source := h.request.Sources[index]; int64(len(source.Inline)) == source.Size {
		return io.NopCloser(bytes.NewReader(source.Inline)), nil
	}
	if h.NoProbe(); h.link == nil {
		return nil, errors.New("there is no controller to read the source from")
	}
	return h.link.Open(index)
}

// CreateTemp makes a file in the private folder, which is no change to the host.
func (h *Handle) CreateTemp(name string) (*os.File, error) {
	return os.Create(h.TempDir() + "/" + name)
}

// SaveSource puts one of the Sources in the private folder under a name, and returns its path.
func (h *Handle) SaveSource(index int, name string) string {
	source, err := h.OpenSource(index)
	h.Must(err)
	defer source.Close()
	file, err := h.CreateTemp(name)
	h.Must(err)
	h.Must(errors.Join(pump(file, source), file.Close()))
	return file.Name()
}

// Send streams content to the controller.
func (h *Handle) Send(content io.Reader) error {
	if h.NoProbe(); h.link == nil {
		return errors.New("there is no controller to send the content to")
	}
	return h.link.Send(content)
}

// PlainResult keeps a description of the result's path or dest from being added to it.
func (h *Handle) PlainResult() { h.plain = true }

// addPathInfo describes the file that a result names, as the reference does for every module.
func (h *Handle) addPathInfo(result *value.Dict) {
	named, ok := result.Get("path")
	if !ok {
		named = result.At("dest")
	}
	path, ok := named.(value.Str)
	if !ok || h.plain || !h.Exists(path.Text) {
		return
	}
	info, err := h.Lstat(path.Text)
	if err != nil {
		return
	}
	Add(result, "uid", info.UID, "gid", info.GID, "owner", h.UserName(info.UID), "group", h.GroupName(info.GID),
		"mode", FormatMode(info.Perm()), "state", info.State())
	if label := h.SELinuxLabel(path.Text); label != "" {
		Add(result, "secontext", label)
	}
	Add(result, "size", info.Size)
}

// ErrorText words an error of the system as Python does, since playbooks match on that.
func ErrorText(err error) string {
	return wordError(err, func(path string) value.Value { return value.String(path) })
}

// BytesErrorText is ErrorText where the reference hands the system its paths as bytes, which then show as b'...'.
func BytesErrorText(err error) string {
	return wordError(err, func(path string) value.Value { return value.Bytes(path) })
}

func wordError(err error, shown func(path string) value.Value) string {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		return err.Error()
	}
	text := fmt.Sprintf("[Errno %d] %s", int(errno), ErrnoText(err))
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return text + ": " + value.Repr(shown(onPath.Path))
	}
	if onLink, ok := errors.AsType[*os.LinkError](err); ok {
		return text + ": " + value.Repr(shown(onLink.Old)) + " -> " + value.Repr(shown(onLink.New))
	}
	return text
}

// ErrnoText is the C library's description of an error, such as "Permission denied".
func ErrnoText(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return strings.ToUpper(errno.Error()[:1]) + errno.Error()[1:]
	}
	return err.Error()
}
