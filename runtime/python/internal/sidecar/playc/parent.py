"""What the parent does besides forking: it loads what its workers would each have to."""

from __future__ import annotations

import contextlib
import importlib
import os
import site
import sys
import sysconfig
from typing import Any

from ansible.plugins import loader as loaders

from . import adapter
from .values import Variables, render_member


def start(columns: int, coloured: bool) -> None:
    adapter.start(Variables, columns, coloured)


def configure(playbook_dirs: list[str], plugin_dirs: list[str], module_dirs: list[str], flags: dict[str, Any]) -> None:
    adapter.configure(playbook_dirs, plugin_dirs, module_dirs, flags)


def preload(kind: str, name: str) -> None:
    with contextlib.suppress(Exception):  # the worker meets the error again, where it has a task to fail
        if kind == "action":
            importlib.import_module("playc.actions").preload(name)
        elif kind == "templates":
            importlib.import_module("playc.templates")
            adapter.evaluate(".", Variables(-1), "1", {}, str, render_member)
        elif kind in ("filter", "test"):
            getattr(loaders, kind + "_loader").get(name)
        else:
            getattr(loaders, kind + "_loader").get(name, class_only=True)


def libraries() -> list[str]:
    """Names, in a worker, the modules that are installed with Python and hold no code of a collection or of the project."""
    installed = tuple(path + os.sep for path in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()))

    def is_library(name: str, file: str) -> bool:
        if name.startswith("ansible_collections."):
            return name.count(".") == 2  # importing the collection itself only reads its routing
        return file.startswith(installed) and not name.startswith(("__", "multiprocessing"))

    return [name for name, module in list(sys.modules.items()) if is_library(name, str(getattr(module, "__dict__", {}).get("__file__")))]


def load(names: list[str]) -> None:
    for name in names:
        if name not in sys.modules:
            with contextlib.suppress(Exception):  # a worker that needs it imports it in its own way
                importlib.import_module(name)


def disconnect(sockets: list[str]) -> None:
    """Ends the helper processes that keep connections to network devices open."""
    from ansible.module_utils import connection

    for path in sockets:
        with contextlib.suppress(connection.ConnectionError):  # it has ended by itself
            connection.Connection(path).reset()
