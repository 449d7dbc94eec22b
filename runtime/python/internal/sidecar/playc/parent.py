"""What the parent does besides forking: it loads what its workers would each have to."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any

from ansible.plugins import loader as loaders

from . import adapter, lessons
from .values import Variables


def start(columns: int, coloured: bool) -> None:
    adapter.start(Variables, columns, coloured)
    lessons.share_bytecode()


def configure(playbook_dirs: list[str], plugin_dirs: list[str], module_dirs: list[str], flags: dict[str, Any]) -> None:
    adapter.configure(playbook_dirs, plugin_dirs, module_dirs, flags)


def preload(kind: str, name: str) -> None:
    with contextlib.suppress(Exception):  # the worker meets the error again, where it has a task to fail
        if kind == "templates":
            importlib.import_module("playc.templates").expect(name)
        if kind in ("actions", "templates"):
            rehearse(kind)
        elif kind == "action":
            importlib.import_module("playc.actions").preload(name)
        elif kind == "core":
            adapter.load_core(name)
        elif kind in ("filter", "test"):
            getattr(loaders, kind + "_loader").get(name)
        else:
            getattr(loaders, kind + "_loader").get(name, class_only=True)
            if (kind, name) == ("connection", "ssh"):
                rehearse("actions")


def rehearse(role: str) -> None:
    """Goes through a made-up call, which runs only ansible-core's code and shows nothing.

    In the parent that fills Python's caches. In a spare worker it copies the pages that a call writes to, which is most of a call's time.
    """
    with contextlib.suppress(Exception), adapter.unheard():
        importlib.import_module("playc." + role).rehearse()


def disconnect(sockets: list[str]) -> None:
    """Ends the helper processes that keep connections to network devices open."""
    from ansible.module_utils import connection

    for path in sockets:
        with contextlib.suppress(connection.ConnectionError):  # it has ended by itself
            connection.Connection(path).reset()
