"""Loads module_utils once, and forks for each call, so that no module sees what another did.

A call is one line of JSON on stdin, and its answer one line with the exit code.
The end of stdin ends the server and the module that is running. Targets may have
a Python as old as 3.6.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import sys
import traceback
from typing import Any, Dict

Call = Dict[str, Any]


def redirect(descriptor: int, path: str, flags: int) -> None:
    opened = os.open(path, flags, 0o600)
    os.dup2(opened, descriptor)
    os.close(opened)


def run_module(call: Call, root: str, basic: Any) -> int:
    """Runs in the fork, and returns the exit code."""
    os.setsid()
    redirect(0, os.devnull, os.O_RDONLY)
    redirect(1, call["stdout"], os.O_WRONLY | os.O_CREAT)
    redirect(2, call["stderr"], os.O_WRONLY | os.O_CREAT)
    try:
        os.chdir(call["dir"])
        os.environ.clear()
        os.environ.update(pair.split("=", 1) for pair in call["env"] if "=" in pair[1:])
        importlib.invalidate_caches()
        basic._ANSIBLE_ARGS = call["arguments"].encode("utf-8", "surrogateescape")
        basic._ANSIBLE_PROFILE = "legacy"
        respawn = {"_module_fqn": call["module"], "_modlib_path": root}
        runpy.run_module(call["module"], init_globals=respawn, run_name="__main__", alter_sys=True)
        raise RuntimeError("New-style module did not handle its own exit.")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception as error:
        traceback.print_exc()
        print("\n" + json.dumps({"failed": True, "exception": str(error) or type(error).__name__}))
        return 1


def wait(child: int, wakeup: int) -> int:
    """Returns the child's exit code, or ends both of us if stdin closes first."""
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
        if 0 in select.select([0, wakeup], [], [])[0]:
            os.kill(child, signal.SIGKILL)
            os.killpg(child, signal.SIGKILL)
            sys.exit(1)
        os.read(wakeup, 64)


def main() -> None:
    root = sys.argv.pop()
    sys.path[0] = root
    basic = importlib.import_module("ansible.module_utils.basic")
    for profile in ("_module_legacy_c2m", "_module_legacy_m2c"):  # since 2.19, every call imports these
        if os.path.exists(root + "/ansible/module_utils/_internal/_json/_profiles/" + profile + ".py"):
            importlib.import_module("ansible.module_utils._internal._json._profiles." + profile)
    importlib.import_module("pkgutil")  # runpy would, in each fork
    if hasattr(gc, "freeze"):
        gc.freeze()  # a collection in the fork would copy every page
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm)
    for line in iter(sys.stdin.buffer.readline, b""):
        child = os.fork()
        if child == 0:
            code = 1
            try:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                code = run_module(json.loads(line.decode("utf-8", "surrogateescape")), root, basic)
                atexit._run_exitfuncs()
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(code)  # tearing the interpreter down would cost more than most modules do
        print("playc-exit", wait(child, wakeup), flush=True)


main()
