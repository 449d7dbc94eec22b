"""Filters, tests and lookups. Each runs inside an expression of Ansible's, as it expects to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import ansible
from ansible.errors import AnsibleError
from ansible.plugins.loader import filter_loader, test_loader
from jinja2 import UndefinedError

from . import adapter
from .values import Encoded


def _look_up(name: str, terms: list[Any], named: dict[str, Any], variables: Any, basedir: str, for_loop: bool) -> Any:
    raised: list[Exception] = []

    def look_up() -> Any:
        try:
            found = adapter.run_lookup(basedir, name, terms, named, for_loop)
        except UndefinedError:
            raise
        except Exception as error:  # noqa: BLE001 - raised below, without what the expression would add to it
            raised.append(error)
            return []
        if isinstance(found, (str, bytes)) or not isinstance(found, Sequence):
            raised.append(TypeError(f"returned {type(found)} instead of {list}"))
            return []
        return list(found)

    result = adapter.evaluate(basedir, variables, "playc_look_up()", {"playc_look_up": look_up}, Encoded)
    if raised:
        raise raised[0]
    return result


def run(kind: str, name: str, args: list[Any], named: dict[str, Any], variables: Any, basedir: str, for_loop: bool) -> Any:
    if kind == "lookup":
        return _look_up(name, args, named, variables, basedir, for_loop)
    if not args or not all(part.isidentifier() for part in name.split(".")):
        raise AnsibleError(f"{name!r} is not the name of a filter or a test")
    expression = f"playc_input {'|' if kind == 'filter' else 'is'} {name}(*playc_args, **playc_named)"
    names = {"playc_input": args[0], "playc_args": args[1:], "playc_named": named}
    return adapter.evaluate(basedir, variables, expression, names, Encoded)


def defines(kind: str, name: str) -> bool:
    """Reports whether a filter or test with that name comes from outside ansible-core."""
    plugin = (filter_loader if kind == "filter" else test_loader).get(name)
    return plugin is not None and not adapter.plugin_file(plugin).startswith(os.path.dirname(ansible.__file__) + os.sep)
