"""Loads module_utils once, and forks for each call, so that no module sees what another did.

A call is one line of JSON on stdin. Its answer is the line "playc-exit CODE SIZE SIZE", and then that many
bytes of the module's stdout and of its stderr; or "playc-stale", if Python has changed since this one started.
The end of stdin ends the server and the module that is running. Targets may have a Python as old as 3.6.
"""

import atexit
import gc
import importlib
import importlib.util
import json
import os
import select
import signal
import site
import sys
from typing import Any, Dict, List  # noqa: UP035 - Python 3.6

Call = Dict[str, Any]  # noqa: UP006 - Python 3.6
Names = List[str]  # noqa: UP006 - Python 3.6
MAX_OUTPUT = 64 << 20


def installation() -> object:
    """Returns what changes when a task upgrades Python or installs a package for it."""
    found = []
    for path in [sys.executable, site.USER_SITE or "", *getattr(site, "getsitepackages", list)(), *sys.path[1:]]:
        try:
            found.append(os.stat(path).st_mtime_ns)
        except OSError:
            found.append(0)
    return found


def scratch(call: Call) -> int:
    """Returns a file without a name. A pipe would break under a daemon that the module leaves running."""
    try:
        return os.memfd_create("playc")
    except (AttributeError, OSError):
        import tempfile

        with tempfile.TemporaryFile(dir=call["root"]) as file:
            return os.dup(file.fileno())


def content(descriptor: int) -> bytes:
    with os.fdopen(descriptor, "rb") as file:
        file.seek(0)
        return file.read(MAX_OUTPUT + 1)


class Module:
    """A module's code. It is compiled once, and only ever runs in a fork."""

    def __init__(self, name: str, root: str) -> None:
        self.name, self.path = name, os.path.join(root, *name.split(".")) + ".py"
        self.calls = 0
        self.code: Any = None

    def prepare(self) -> None:
        self.calls += 1
        try:
            self.code = self.code or self.spec().loader.get_code(self.name)
        except (SyntaxError, ValueError, OSError):
            pass  # the fork meets it again, and reports it

    def spec(self) -> Any:
        return importlib.util.spec_from_file_location(self.name, self.path)

    def run(self, root: str) -> None:
        spec = self.spec()
        main = sys.modules["__main__"] = importlib.util.module_from_spec(spec)
        vars(main).update(__name__="__main__", _module_fqn=self.name, _modlib_path=root)  # the last two are for respawn_module
        sys.argv[:] = [self.path]
        exec(self.code or spec.loader.get_code(self.name), vars(main))  # noqa: S102 - running it is the job
        raise RuntimeError("New-style module did not handle its own exit.")


def run_module(module: Module, call: Call, basic: Any) -> int:
    """Runs in the fork, and returns the exit code."""
    try:
        os.chdir(call["dir"])
        basic._ANSIBLE_ARGS = call["arguments"].encode("utf-8", "surrogateescape")
        basic._ANSIBLE_PROFILE = "legacy"
        module.run(call["root"])
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
    except Exception as error:  # noqa: BLE001 - a crash is the task's result
        import traceback

        traceback.print_exc()
        print("\n" + json.dumps({"failed": True, "exception": crash_message(error)}))
    return 1


def crash_message(error: BaseException) -> str:
    text = str(error).strip() or type(error).__name__
    cause = crash_message(error.__cause__) if error.__cause__ else ""
    return text if text.endswith(cause) else text.rstrip(". ") + ": " + cause


def be_module(module: Module, call: Call, basic: Any, streams: Any) -> None:
    """Runs in the fork, and never returns."""
    code = 1
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, stream in enumerate(streams[:3]):
            os.dup2(stream, number)
        loaded, server = len(sys.modules), os.getpid()
        code = run_module(module, call, basic)
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()  # waits for the module's threads, as the end of Python would
        atexit._run_exitfuncs()
        if module.calls == 2 and os.getpid() == server:
            os.write(streams[3], " ".join(list(sys.modules)[loaded:]).encode())
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)  # tearing the interpreter down would cost more than most modules do


def preload(names: Names) -> None:
    """Loads what a module that is called often needs of the standard library. Other code may act as it loads."""
    for name in names:
        if name.partition(".")[0] in getattr(sys, "stdlib_module_names", ()) and not name.startswith(("_", "distutils", "multiprocessing")):
            try:
                importlib.import_module(name)
            except ImportError:
                pass  # it was an alias
    freeze()


def freeze() -> None:
    if hasattr(gc, "freeze"):
        gc.freeze()  # a collection in the fork would copy every page


def wait(child: int, wakeup: int) -> int:
    """Returns the child's exit code, or ends both of us if stdin closes first."""
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
        if 0 in select.select([0, wakeup], [], [])[0]:
            os.kill(child, signal.SIGKILL)
            os.killpg(child, signal.SIGKILL)
            os._exit(1)
        os.read(wakeup, 64)


def serve(root: str, basic: Any) -> None:
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm)
    nothing, started, modules, environment = os.open(os.devnull, os.O_RDONLY), installation(), {}, None
    for line in iter(sys.stdin.buffer.readline, b""):
        if installation() != started:
            print("playc-stale", flush=True)
            return
        call = dict(json.loads(line.decode("utf-8", "surrogateescape")), root=root)
        if call["env"] != environment:
            environment = call["env"]
            os.environ.clear()
            os.environ.update(pair.split("=", 1) for pair in environment if "=" in pair and pair[0] != "=")
        if call["module"] not in modules:
            modules[call["module"]] = Module(call["module"], root)
        module = modules[call["module"]]
        module.prepare()
        streams = [scratch(call) for _ in range(3)]
        child = os.fork()
        if child == 0:
            be_module(module, call, basic, [nothing, *streams])
        code = wait(child, wakeup)
        stdout, stderr, imported = map(content, streams)
        sys.stdout.buffer.write(b"playc-exit %d %d %d\n%s%s" % (code, len(stdout), len(stderr), stdout, stderr))
        sys.stdout.flush()
        if imported:
            preload(imported.decode().split())


def main() -> None:
    gc.disable()
    root = sys.argv.pop()
    sys.path[:] = [root, *(path for path in sys.path if path)]
    basic = importlib.import_module("ansible.module_utils.basic")
    for profile in ("_module_legacy_c2m", "_module_legacy_m2c"):  # since 2.19, every call imports these
        if os.path.exists(root + "/ansible/module_utils/_internal/_json/_profiles/" + profile + ".py"):
            importlib.import_module("ansible.module_utils._internal._json._profiles." + profile)
    freeze()
    gc.enable()
    serve(root, basic)
    os._exit(0)


main()
