"""Inventory, vars and cache plugins."""

from __future__ import annotations

import functools
import os
from typing import Any

from ansible import constants
from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.plugins.loader import cache_loader, inventory_loader, vars_loader
from ansible.utils.display import Display
from ansible.utils.vars import combine_vars

from . import adapter

Fields = dict[str, Any]


def _filled(listing: Fields) -> Any:
    data, hostvars = InventoryData(), listing.pop("_meta")["hostvars"]
    for name in listing:
        data.add_group(name)
    for name, own in hostvars.items():
        data.add_host(name)
        data.hosts[name].vars.update(own)
    for name, group in listing.items():
        data.groups[name].vars.update(group["vars"])
        for member in group["children"]:
            data.groups[name].add_child_group(data.groups[member])
        for member in group["hosts"]:
            data.groups[name].add_host(data.hosts[member])
    return data


def inventory(name: str, source: str, known: Fields, cache: bool, extra_vars: Fields) -> Fields | None:
    """Answers as a script does to --list, or with None if the plugin does not want the source."""
    plugin = inventory_loader.get(name)
    if plugin is None:
        Display().warning(f"Failed to load inventory plugin, skipping {name}")
    if plugin is None or not plugin.verify_file(source):
        return None
    data = _filled(known)
    before = {entity: dict(entity.vars) for entity in (*data.groups.values(), *data.hosts.values())}
    data.current_source = source
    plugin.parse(adapter.plugin_inventory(data, plugin, source, extra_vars), adapter.data_loader(os.getcwd()), source, cache=cache)
    adapter.save_inventory_cache(plugin)

    def added(entity: Any) -> Fields:
        old = before.get(entity, {})
        return {k: v for k, v in entity.vars.items() if (k not in old or old[k] is not v) and k not in ("inventory_file", "inventory_dir")}

    listing: Fields = {
        group.name: {
            "hosts": [host.name for host in group.hosts],
            "children": [child.name for child in group.child_groups],
            "vars": added(group) | ({"ansible_group_priority": group.priority} if group.priority != 1 else {}),
        }
        for group in data.groups.values()
    }
    listing["all"]["hosts"] = list(data.hosts)  # in the order in which they were added
    return {**listing, "_meta": {"hostvars": {host.name: added(host) for host in data.hosts.values()}}}


@functools.cache
def _vars_plugins(path: str, *dirs: str) -> tuple[Any, list[Any]]:
    """Returns a loader, and the plugins in their order: those that need no enabling, then the enabled ones. None stands for playc's own."""
    for folder in filter(os.path.isdir, dirs):
        vars_loader.add_directory(folder)
    names = [os.path.splitext(os.path.basename(file))[0] for file in vars_loader.all(path_only=True)]
    unasked = [p for p in map(vars_loader.get, names) if p is not None and not getattr(p, "REQUIRES_ENABLED", False)]
    enabled = [p for p in map(vars_loader.get, filter(None, constants.VARIABLE_PLUGINS_ENABLED)) if p is not None]
    by_file = {adapter.plugin_file(plugin): plugin for plugin in unasked + enabled}
    builtin = adapter.plugin_file(vars_loader.get("ansible.builtin.host_group_vars"))
    return adapter.data_loader(path), [None if file == builtin else plugin for file, plugin in by_file.items()]


def _stages(plugin: Any) -> tuple[str, ...]:
    try:
        chosen = plugin.get_option("stage")
    except (AttributeError, KeyError):  # it has no such option
        chosen = None
    chosen = chosen or ("inventory" if constants.RUN_VARS_PLUGINS == "start" else "task")
    return ("inventory", "task") if chosen == "all" else (chosen,)


def variables(stage: str, path: str, name: str, is_host: bool, dirs: list[str]) -> Fields:
    """Returns what the plugins before host_group_vars give, and what those after it do."""
    loader, plugins = _vars_plugins(path, *dirs)
    found: Fields = {"before": {}, "after": {}}
    side = "before"
    for plugin in plugins:
        if plugin is None:
            side = "after"
        elif stage in _stages(plugin):
            found[side] = combine_vars(found[side], plugin.get_vars(loader, path, [Host(name) if is_host else Group(name)]))
    return found


@functools.cache
def _cache(name: str) -> Any:
    return cache_loader.get(name)


def cache_open(name: str) -> None:
    if _cache(name) is None:
        raise LookupError(f"Unable to load the cache plugin {name!r}.")


def cache_get(name: str, host: str) -> Any:
    try:
        return _cache(name).get(host)
    except KeyError:
        return None


def cache_set(name: str, host: str, facts: Fields) -> None:
    _cache(name).set(host, facts)


def cache_delete(name: str, host: str) -> None:
    if _cache(name).contains(host):
        _cache(name).delete(host)
