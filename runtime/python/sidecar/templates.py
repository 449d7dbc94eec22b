"""Filters, tests and lookups. Each runs inside an expression of Ansible's, as it expects to."""

from __future__ import annotations

import os
from typing import Any

import ansible
from ansible.errors import AnsibleError
from ansible.plugins.loader import filter_loader, lookup_loader, test_loader

from . import adapter


def _apply(form: str, name: str, args: list[Any], named: dict[str, Any], variables: Any) -> Any:
    if not args or not all(part.isidentifier() for part in name.split(".")):
        raise AnsibleError(f"{name!r} is not the name of a filter or a test")
    loader = adapter.data_loader(variables.get("playbook_dir", "."))
    names = {"playc_input": args[0], "playc_args": args[1:], "playc_named": named}
    return adapter.evaluate(variables, loader, f"playc_input {form} {name}(*playc_args, **playc_named)", names)


def run_filter(name: str, args: list[Any], named: dict[str, Any], variables: Any) -> Any:
    return _apply("|", name, args, named, variables)


def run_test(name: str, args: list[Any], named: dict[str, Any], variables: Any) -> Any:
    return _apply("is", name, args, named, variables)


def run_lookup(name: str, args: list[Any], named: dict[str, Any], variables: Any) -> Any:
    loader = adapter.data_loader(variables.get("playbook_dir", "."))

    def run() -> Any:
        templar = adapter.current_templar(loader, variables)
        plugin = lookup_loader.get(name, loader=loader, templar=templar)
        if plugin is None:
            raise AnsibleError(f"The lookup plugin {name!r} was not found.")
        found = plugin.run(args, variables=templar.available_variables, **named)
        if isinstance(found, (str, dict)) or found is None:
            raise AnsibleError(f"The lookup plugin {name!r} returned {type(found).__name__} instead of a list.")
        return list(found)

    return adapter.evaluate(variables, loader, "playc_run()", {"playc_run": adapter.directly(run)})


def defines(kind: str, name: str) -> bool:
    plugin = (filter_loader if kind == "filter" else test_loader).get(name)
    return plugin is not None and not plugin._original_path.startswith(os.path.dirname(ansible.__file__) + os.sep)
