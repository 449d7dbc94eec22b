"""Notes the lines of Ansible's modules that run. install.sh has each Python of a sandbox import it."""

import atexit
import json
import os
import re
import sys
from types import FrameType
from typing import Any

TRACED = re.compile(r"(ansible/modules|ansible_collections/.*/plugins/module(s|_utils))/.*\.py$")
ran: dict[str, set[int]] = {}
names: dict[str, str] = {}


def on_line(frame: FrameType, _event: str, _arg: object) -> Any:
    ran[names[frame.f_code.co_filename]].add(frame.f_lineno)
    return on_line


def on_call(frame: FrameType, _event: str, _arg: object) -> Any:
    file = frame.f_code.co_filename
    if file not in names:
        found = TRACED.search(file)
        names[file] = found[0] if found else ""
        ran.setdefault(names[file], set())
    return on_line if names[file] else None


def save() -> None:
    path = os.path.join(os.path.dirname(__file__), f"{os.urandom(8).hex()}.json")
    with open(path, "w") as out:
        json.dump({name: sorted(lines) for name, lines in ran.items() if lines}, out)


def save_and_exit(code: int, leave: Any = os._exit) -> None:
    """A module's forked child leaves without running the exit handlers."""
    save()
    leave(code)


def on_event(event: str, args: tuple[Any, ...]) -> None:
    """Tracing is slow, so it begins with the module's own code."""
    if event == "exec" and not sys.gettrace() and re.search(r"\.zip/.*/modules/[a-z]\w*\.py$", getattr(args[0], "co_filename", "")):
        atexit.register(save)
        vars(os)["_exit"] = save_and_exit
        sys.settrace(on_call)


sys.addaudithook(on_event)
