"""The sidecar: a parent that loads ansible-core once, and the workers that it forks to run plugins.

The parent's line is its stdin and stdout. A worker's is a socket, which playc passes over descriptor 3.
Each serves one call at a time, until playc closes its line.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
import threading
from typing import Any

from . import link


class Forked(BaseException):
    """Takes a new worker out of the call that made it."""

    def __init__(self, role: str, spare: bool) -> None:
        self.role, self.spare = role, spare


_ended: list[int] = []  # the workers that playc has done with


def _lingers(worker: int) -> bool:
    try:
        return not os.waitpid(worker, os.WNOHANG)[0]
    except ChildProcessError:  # a plugin in the parent has waited for it
        return False


def fork(role: str, spare: bool, ended: list[int]) -> int:
    """Starts a worker on the socket that playc has just passed, and returns its process ID. One for no task has no role."""
    from . import adapter, lessons

    _ended[:] = [worker for worker in (*_ended, *ended) if _lingers(worker)]
    lessons.begin()
    with socket.socket(fileno=os.dup(3)) as passing:
        line = socket.recv_fds(passing, 1, 1)[1][0]
    os.set_inheritable(line, False)
    gc.freeze()  # a collection in the worker would copy every page
    if worker := os.fork():
        os.close(line)
        return worker
    os.setsid()  # so that playc can end it with all that it starts
    os.close(3)
    link.disconnect()
    link.connect(line, os.dup(line))
    os.register_at_fork(after_in_child=link.disconnect)  # or playc could not tell when the worker has died
    atexit._clear()  # the parent's would remove the temporary folder that all share
    gc.enable()
    adapter.enter_worker(bool(role))
    raise Forked(role, spare)


def reap(worker: int) -> int:
    """Returns how a worker ended. Until then its process ID cannot go to another process."""
    return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])


def serve(role: str = "") -> None:
    from . import adapter, lessons, values

    while (request := link.receive()) is not None:
        module, _, name = request["call"].rpartition(".")
        try:
            function: Any = getattr(importlib.import_module("playc." + module), name)
            result = values.encode(function(**values.decode(request["args"])))
            if role and (lesson := lessons.take(third_party=role == "templates")):
                link.send({"lesson": lesson})
            link.send({"result": result})
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever a plugin raises is its task's error
            link.send(adapter.describe(error))


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # playc decides what an interrupt ends
    gc.disable()  # loading ansible-core leaves little to collect
    os.set_inheritable(3, False)
    link.connect(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    link.send({"result": None})  # the sources have been read, so playc may write on
    try:
        serve()
    except Forked as forked:
        with contextlib.suppress(OSError):  # playc has gone
            if forked.spare and not select.select([link.Line.incoming], [], [], 0)[0]:
                importlib.import_module("playc.parent").rehearse(forked.role)
            serve(forked.role)
        if not forked.role:
            return  # a callback or cache may count on Python to close its files
    atexit._run_exitfuncs()
    sys.stderr.flush()
    if threading.active_count() == 1 and link.Line.owner:
        link.hang_up()
    os._exit(0)  # tearing the interpreter down takes longer than most calls
