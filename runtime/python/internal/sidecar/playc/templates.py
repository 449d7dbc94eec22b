"""Filters, tests and lookups. Each runs inside an expression of Ansible's, as it expects to."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins import loader as loaders

from . import adapter, link
from .values import Encoded, Variables, decode, encode, render_member

_LOOK_UP = "playc_look_up(playc_args, playc_named)"
_basedirs = ["."]


def expect(basedir: str) -> None:
    """Has rehearsals use the template engine of a playbook's folder."""
    if basedir:
        _basedirs.append(basedir)


def rehearse() -> None:
    def look_up(terms: list[Any], named: dict[str, Any]) -> Any:
        return [list(terms), dict(named.items())]

    names = decode({"playc_args": [{"name": ["text", 1]}], "playc_named": {"name": "text"}}) | {"playc_look_up": look_up}
    # A filter's expression is compiled in its worker, since that loads the filter.
    for expression in (_LOOK_UP, f"playc_look_up(*[playc_args, playc_named], **{{}}) or {os.getpid()}"):
        adapter.evaluate(_basedirs[-1], Variables.of({}), expression, names, Encoded, render_member)


def _look_up(name: str, terms: list[Any], named: dict[str, Any], variables: Any, basedir: str, for_loop: bool) -> Any:
    raised: list[Exception] = []

    def look_up(terms: list[Any], named: dict[str, Any]) -> Any:
        try:
            return adapter.run_lookup(basedir, name, list(terms), dict(named.items()), for_loop)
        except Exception as error:  # noqa: BLE001 - raised below, without what the expression would add to it
            raised.append(error)
            return []

    names = {"playc_look_up": look_up, "playc_args": terms, "playc_named": named}
    result = adapter.evaluate(basedir, variables, _LOOK_UP, names, Encoded, render_member)
    if raised:
        raise raised[0]
    return result


def run(environ: list[str] | None = None, **call: Any) -> Any:
    """Runs a plugin. environ is that of its task, which playc's own lookups share; it is empty until a plugin changes it."""
    if environ:
        os.environ.clear()
        os.environ.update(entry.partition("=")[::2] for entry in environ)
    before = dict(os.environb)
    try:
        return _run(**call)
    finally:
        if environ is not None and os.environb != before:
            link.ask("environ", entries=encode([name + b"=" + text for name, text in os.environb.items()]))


def _run(kind: str, name: str, args: list[Any], named: dict[str, Any], variables: Any, basedir: str, for_loop: bool, older: bool) -> Any:
    if not adapter.TAGGED and not older and (missing := adapter.first_undefined(args, named)) is not None:
        return missing  # since 2.19 only a plugin that asks for them gets such values, and it had no way to ask before
    if kind == "lookup":
        return _look_up(name, args, named, variables, basedir, for_loop)
    if not args or not all(part.isidentifier() for part in name.split(".")):
        raise AnsibleError(f"{name!r} is not the name of a filter or a test")
    expression = f"playc_input {'|' if kind == 'filter' else 'is'} {name}(*playc_args, **playc_named)"
    names = {"playc_input": args[0], "playc_args": args[1:], "playc_named": named}
    return adapter.evaluate(basedir, variables, expression, names, Encoded, render_member)


def defines(kind: str, name: str) -> bool:
    """Reports whether a filter or test with that name comes from outside ansible-core."""
    plugin = getattr(loaders, kind + "_loader").get(name)
    return plugin is not None and not adapter.is_core(adapter.plugin_file(plugin))


def attribute(kind: str, name: str, pickled: str, wanted: str) -> Any:
    """Returns, in a list, an attribute of an object that the plugin has returned. The list is empty if there is none."""
    getattr(loaders, kind + "_loader").get(name, **({"class_only": True} if kind == "lookup" else {}))  # it may define the object's class
    owner = decode({"$": "object", "v": pickled})
    return Encoded([getattr(owner, wanted)] if not wanted.startswith("_") and hasattr(owner, wanted) else [])
