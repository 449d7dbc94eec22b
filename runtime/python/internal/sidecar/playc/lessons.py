"""What a worker has had to load, and the parent can load for all later ones.

The parent never imports the project's filters, tests or lookups: what one sets up as it is imported must not outlast its task.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import os
import site
import sys
import sysconfig
import warnings
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from . import adapter


class Known:
    modules = 0  # how many this process had loaded when it last looked
    code: dict[tuple[str, bytes], CodeType] = {}  # noqa: RUF012 - there is one
    compiled: list[str] = []  # noqa: RUF012 - the files that were not in code


def _compiled(source: Any, filename: str) -> CodeType | None:
    if not isinstance(source, bytes) or not isinstance(filename, str):
        return None
    if (code := Known.code.get((filename, source))) is None:
        Known.compiled.append(filename)
    return code


def share_bytecode() -> None:
    """Has a source compiled once where no bytecode is kept, as in collections and read-only folders. Its code is still run anew."""
    theirs = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *args: Any, **named: Any) -> Any:
        return (None if named else _compiled(data, path)) or theirs(loader, data, path, *args, **named)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment,method-assign]
    adapter.compile_collections_with(lambda source, filename, **named: _compiled(source, filename) or compile(source, filename, **named))


@functools.cache
def _installed() -> tuple[str, ...]:
    return tuple(path + os.sep for path in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()))


def _is_library(name: str, third_party: bool) -> bool:
    """Reports whether a module is installed with Python, and holds no code of a collection or of the project."""
    if name.startswith("ansible_collections."):
        return name.count(".") == 2  # importing the collection itself only reads its routing
    if not third_party and name.partition(".")[0] not in getattr(sys, "stdlib_module_names", ()) and not name.startswith("ansible."):
        return False
    file = str(getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))
    return file.startswith(_installed()) and not name.startswith(("__", "multiprocessing"))


def begin() -> None:
    """Comes before a fork."""
    _installed()
    Known.modules, Known.compiled = len(sys.modules), []


def take(third_party: bool) -> dict[str, list[str]] | None:
    """Returns, in a worker, the arguments of learn for what is new."""
    new = list(itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - Known.modules)))  # touching the others would copy their pages
    lesson = {"modules": [name for name in reversed(new) if _is_library(name, third_party)], "files": Known.compiled}
    begin()
    return lesson if any(lesson.values()) else None


def learn(modules: list[str], files: list[str]) -> None:
    for name in modules:
        with contextlib.suppress(Exception):  # a worker that needs it imports it in its own way
            if (kind := name.removeprefix("ansible.plugins.").rpartition(".")[0]) in ("filter", "test"):
                adapter.load_core(kind)
            importlib.import_module(name)
    for file in files:
        with contextlib.suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("error")  # each worker is to give the warning
            source = Path(file).read_bytes()
            Known.code[file, source] = compile(source, file, "exec", dont_inherit=True)
