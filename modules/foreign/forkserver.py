"""Loads module_utils once, and forks for each call, so that no module sees what another did. The fork is made ahead of its call.

A call is one line of JSON on stdin. Its answer is the line "playc-exit CODE SIZE SIZE", and then that many
bytes of the module's stdout and of its stderr; or "playc-stale", if Python has changed since this one started.
The end of stdin ends the server once the module has finished, and SIGALRM ends both. Targets may have a Python as old as 3.6.
"""

import _signal  # without the enums of signal, since each page that a call touches is copied
import atexit
import contextlib
import fcntl
import functools
import gc
import importlib
import importlib.util
import io
import json
import marshal
import os
import select
import signal
import site
import subprocess
import sys
import termios
import time
import types
from typing import Any, Dict, List  # noqa: UP035 - Python 3.6

Call = Dict[str, Any]  # noqa: UP006 - Python 3.6
Names = List[str]  # noqa: UP006 - Python 3.6
Descriptors = List[int]  # noqa: UP006 - Python 3.6
Times = List[int]  # noqa: UP006 - Python 3.6
SIGALRM = _signal.SIGALRM
MAX_OUTPUT = 64 << 20
READ_ONCE = ["/etc/ld.so.cache", "/etc/localtime", "/usr/lib/locale", "/usr/lib/locale/locale-archive"]  # by the C library


def installation(paths: Names) -> Times:
    """Returns the times that change when a task upgrades Python, installs a package for it, or sets a time zone or a locale."""
    return [max(os.stat(path).st_ctime_ns, os.lstat(path).st_ctime_ns) if os.access(path, os.F_OK) else 0 for path in paths]


def scratch(root: str) -> int:
    """Returns a file without a name. A pipe would break under a daemon that the module leaves running."""
    try:
        return os.memfd_create("playc")
    except (AttributeError, OSError):
        import tempfile

        with tempfile.TemporaryFile(dir=root) as file:
            return os.dup(file.fileno())


def content(descriptor: int) -> bytes:
    try:
        return os.pread(descriptor, min(os.fstat(descriptor).st_size, MAX_OUTPUT + 1), 0)
    finally:
        os.close(descriptor)


class Module:
    """A module's code. It is compiled once, and only ever runs in a fork."""

    def __init__(self, name: str, root: str) -> None:
        self.name, self.path = name, os.path.join(root, *name.split(".")) + ".py"
        spec: Any = importlib.util.spec_from_file_location(name, self.path)
        self.loader, self.main = spec.loader, importlib.util.module_from_spec(spec)
        vars(self.main).update(__name__="__main__", _module_fqn=name, _modlib_path=root)  # the last two are for respawn_module
        self.has_run, self.code = False, None
        with contextlib.suppress(SyntaxError, ValueError, OSError):  # the fork meets it again, and reports it
            self.code = self.loader.get_code(name)

    def run(self) -> None:
        sys.modules["__main__"], sys.argv[:] = self.main, [self.path]
        exec(self.code or self.loader.get_code(self.name), vars(self.main))  # noqa: S102 - running it is the job
        raise RuntimeError("New-style module did not handle its own exit.")


def run_module(module: Module, folder: str, arguments: str, basic: Any) -> int:
    """Runs in the fork, and returns the exit code."""
    hook = sys.excepthook
    try:
        os.chdir(folder)
        basic._ANSIBLE_ARGS = arguments.encode("utf-8", "surrogateescape")
        basic._ANSIBLE_PROFILE = "legacy"
        module.run()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
    except Exception as error:  # noqa: BLE001 - a crash is the task's result
        if sys.excepthook is not hook and not hasattr(basic, "_traceback"):  # before 2.19 a module could report its own
            with contextlib.suppress(SystemExit):
                sys.excepthook(*sys.exc_info())
            return 1
        import traceback

        traceback.print_exc()
        print("\n" + json.dumps({"failed": True, "exception": crash_message(error)}))
    return 1


def crash_message(error: BaseException) -> str:
    text = str(error).strip()
    cause = crash_message(error.__cause__) if error.__cause__ else ""
    return text if text.endswith(cause) else text.rstrip(". ") + ": " + cause


def end_last(number: int, _: object) -> None:
    """Lets a module's commands answer TERM before the module does, since its end hangs up their terminal."""
    with contextlib.suppress(OSError):
        while os.getsid(0) == os.getpid() == os.tcgetpgrp(0):
            os.wait()
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def detach(streams: Descriptors) -> None:
    """Gives a new fork its own session and its standard streams."""
    os.setsid()
    _signal.signal(SIGALRM, _signal.SIG_DFL)
    if os.isatty(streams[0]):
        fcntl.ioctl(streams[0], termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGTERM, end_last)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)


def be_module(module: Module, folder: str, arguments: str, basic: Any, imports: int) -> None:
    """Runs in the fork, and never returns. A module's first call writes what it has imported to imports."""
    code = 1
    try:
        loaded, server = len(sys.modules), os.getpid()
        code = run_module(module, folder, arguments, basic)
        if "threading" in sys.modules and len(sys.modules["threading"]._active) > 1:
            sys.modules["threading"]._shutdown()  # waits for the module's threads, as the end of Python would
        atexit._run_exitfuncs()
        if not module.has_run and os.getpid() == server:
            os.write(imports, " ".join(list(sys.modules)[loaded:]).encode())
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)  # tearing the interpreter down would cost more than most modules do


def preload(names: Names, root: str) -> None:
    """Loads what a module has needed of the standard library and of ansible-core. Other code may look at the host as it loads."""
    with open(os.path.join(root, "core.txt")) as listed:
        core = set(listed.read().split())
    for name in names:
        standard = name.partition(".")[0] in getattr(sys, "stdlib_module_names", ()) and not name.startswith(("_", "distutils", "multiprocessing"))
        if standard or name in core:
            with contextlib.suppress(Exception):  # it was an alias, or the next fork meets the error
                importlib.import_module(name)
    freeze()


def freeze() -> None:
    if hasattr(gc, "freeze"):
        gc.freeze()  # a collection in the fork would copy every page


def terminal() -> Descriptors:
    """Returns both ends of a new terminal, or none on a host that has no terminals."""
    try:
        return list(os.openpty())
    except OSError:
        return []


def end(child: int, grace: int, *_: object) -> None:
    """Ends a module whose time is up, with what it has started, and then this server."""
    deadline = time.monotonic() + grace
    with contextlib.suppress(OSError):
        os.kill(child, signal.SIGTERM)  # it may not lead its group yet
        os.killpg(child, signal.SIGTERM)
        while time.monotonic() < deadline:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child, os.WNOHANG)
            os.killpg(child, 0)
            time.sleep(0.01)
        os.killpg(child, signal.SIGKILL)
    os._exit(1)


def wait(child: int, drained: Descriptors) -> int:
    """Returns the child's exit code. What it writes to its terminal meanwhile is thrown away."""
    try:
        watched, pause = [os.pidfd_open(child)], 60.0
    except (AttributeError, OSError):
        watched, pause = [], 0.002
    ended = 0
    while not ended:
        for descriptor in select.select(watched + drained, [], [], pause)[0]:
            if descriptor in drained:
                with contextlib.suppress(OSError):
                    os.read(descriptor, 1 << 16)
        ended, status = os.waitpid(child, os.WNOHANG)
        pause += min(pause / 8, 0.0001)
    for descriptor in watched:
        os.close(descriptor)
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


class Fork:
    """A process that waits to be one call's module. It has the server's environment, and the modules that it had compiled."""

    def __init__(self, server: "Server") -> None:
        self.ends = terminal() if server.with_terminal else []
        self.streams = [scratch(server.root), scratch(server.root), scratch(server.root)]
        calls, self.calls = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.close(self.calls)
                detach([self.ends[1] if self.ends else server.nothing, *self.streams[:2]])
                with io.FileIO(calls) as pipe:
                    name, folder, arguments = marshal.loads(pipe.readall())  # nothing comes if the server has ended
                be_module(server.modules[name], folder, arguments, server.basic, self.streams[2])
            finally:
                os._exit(1)
        os.close(calls)

    def hand(self, call: Call) -> None:
        rest = marshal.dumps((call["module"], call["dir"], call["arguments"]))
        try:
            while rest:
                rest = rest[os.write(self.calls, rest) :]
        except BrokenPipeError:
            pass  # its exit code says why
        os.close(self.calls)

    def close(self) -> None:
        for descriptor in (self.calls, *self.ends, *self.streams):
            os.close(descriptor)


class Server:
    def __init__(self, root: str, basic: Any) -> None:
        self.root, self.basic, self.nothing = root, basic, os.open(os.devnull, os.O_RDONLY)
        self.coerced = {name: text for name, text in os.environ.items() if name == "LC_CTYPE"}  # Python may have set it as it started
        self.modules: Dict[str, Module] = {}  # noqa: UP006 - Python 3.6
        self.environment: object = None
        self.with_terminal = False
        self.spare: Any = None

    def prepare(self, call: Call) -> Module:
        """Sets up what a fork inherits. The spare stays only if all that is as it was."""
        if call["env"] != self.environment or call["terminal"] != self.with_terminal:
            self.drop_spare()
            self.environment, self.with_terminal = call["env"], call["terminal"]
            os.environ.clear()
            os.environ.update(pair.split("=", 1) for pair in call["env"] if "=" in pair and pair[0] != "=")
            os.environ.update(self.coerced)
        if call["module"] not in self.modules:
            self.drop_spare()
            self.modules[call["module"]] = Module(call["module"], self.root)
        if self.spare and os.waitpid(self.spare.pid, os.WNOHANG)[0]:  # a task has killed it
            self.spare.close()
            self.spare = None
        return self.modules[call["module"]]

    def drop_spare(self) -> None:
        if self.spare:
            os.kill(self.spare.pid, signal.SIGKILL)
            os.waitpid(self.spare.pid, 0)
            self.spare.close()
            self.spare = None

    def answer(self, call: Call) -> None:
        module = self.prepare(call)
        fork, self.spare = self.spare or Fork(self), None
        _signal.signal(SIGALRM, functools.partial(end, fork.pid, call["grace"]))
        fork.hand(call)
        code = wait(fork.pid, fork.ends[:1])
        _signal.signal(SIGALRM, _signal.SIG_DFL)
        for descriptor in fork.ends:
            os.close(descriptor)
        stdout, stderr, imported = map(content, fork.streams)
        sys.stdout.buffer.write(b"playc-exit %d %d %d\n%s%s" % (code, len(stdout), len(stderr), stdout, stderr))
        sys.stdout.flush()
        if not module.has_run:
            module.has_run = True
            preload(imported.decode().split(), self.root)
        try:
            self.spare = Fork(self)  # while the answer travels
        except OSError:
            pass  # the next call tries again

    def serve(self, since: int) -> None:
        """since is when a server was started ahead of need, while tasks could change Python; or else 0."""
        paths = list({sys.executable, site.USER_SITE or "", *getattr(site, "getsitepackages", list)(), *sys.path[1:], *READ_ONCE})
        started = installation(paths)
        for line in iter(sys.stdin.buffer.readline, b""):
            if installation(paths) != started or 0 < since <= max(started):
                print("playc-stale", flush=True)
                break
            self.answer(json.loads(line.decode("utf-8", "surrogateescape")))
        self.drop_spare()


def rehearse(basic: Any) -> None:
    """Does what every module does first and last, so that the forks find the locale loaded and Python's caches filled."""
    arguments = {"ANSIBLE_MODULE_ARGS": {"text": "", "items": ["1"], "_ansible_check_mode": False, "_ansible_no_log": True}}
    with contextlib.redirect_stdout(io.StringIO()):
        for _ in range(10):  # Python rewrites a function's code once it has run eight times
            basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = json.dumps(arguments).encode(), "legacy"
            with contextlib.suppress(SystemExit):
                basic.AnsibleModule({"text": {}, "items": {"type": "list", "elements": "int"}}).exit_json(changed=False, count=1)


def call_python(command: Names, **options: Any) -> int:
    """Starts another Python for a module, with a program in -c or on stdin, so that it imports nothing from the working folder."""
    program = command[2] if command[1] == "-c" else "exec(compile(sys.stdin.buffer.read(), '<stdin>', 'exec'))"
    start = f"import os, sys; sys.path[:] = filter(None, sys.path); os.chdir({os.getcwd()!a}); "
    return subprocess.call([command[0], "-c", start + program], cwd="/", **options)


def guard_respawn() -> None:
    with contextlib.suppress(ImportError):
        respawn: Any = importlib.import_module("ansible.module_utils.common.respawn")
        respawn.subprocess = types.SimpleNamespace(call=call_python)


def main() -> None:
    gc.disable()
    since, root = int(sys.argv.pop()), sys.argv.pop()
    sys.path[:] = [root, *(path for path in sys.path if path)]
    basic = importlib.import_module("ansible.module_utils.basic")
    guard_respawn()
    os.chdir("/")  # an idle server must keep no file system busy
    rehearse(basic)
    freeze()
    gc.enable()
    Server(root, basic).serve(since)
    os._exit(0)


main()
