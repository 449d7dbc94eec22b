"""Inventory and vars plugins."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.loader import add_all_plugin_dirs, inventory_loader, vars_loader

from . import adapter


def run_inventory(name: str, source: str) -> dict[str, Any] | None:
    from ansible.inventory.data import InventoryData

    plugin = inventory_loader.get(name)
    if plugin is None:
        raise AnsibleError(f"The inventory plugin {name!r} was not found.")
    if not plugin.verify_file(source):
        return None
    data = InventoryData()
    plugin.parse(adapter.plugin_inventory(data, plugin, source), adapter.data_loader(os.getcwd()), source, cache=True)
    if getattr(plugin, "_cache", None):
        plugin.update_cache_if_changed()
    listing: dict[str, Any] = {
        group.name: {
            "hosts": [host.name for host in group.hosts],
            "children": [child.name for child in group.child_groups],
            "vars": group.vars,
        }
        for group in data.groups.values()
    }
    listing["all"]["hosts"] = list(data.hosts)
    own = ("inventory_file", "inventory_dir")
    hostvars = {host.name: {k: v for k, v in host.vars.items() if k not in own} for host in data.hosts.values()}
    return {"all": listing.pop("all"), **listing, "_meta": {"hostvars": hostvars}}


def run_vars(path: str, name: str, is_host: bool) -> dict[str, Any]:
    from ansible.inventory.group import Group
    from ansible.inventory.host import Host

    add_all_plugin_dirs(path)
    enabled = constants.VARIABLE_PLUGINS_ENABLED
    plugins = [
        plugin
        for plugin in vars_loader.all()
        if plugin._load_name in enabled or not getattr(plugin, "REQUIRES_ENABLED", False)
    ]
    plugins += [vars_loader.get(full) for full in enabled if "." in full]
    found: dict[str, Any] = {}
    for plugin in plugins:
        if plugin is not None and not plugin._load_name.endswith("host_group_vars"):  # that one is playc's own
            found.update(plugin.get_vars(adapter.data_loader(path), path, [Host(name) if is_host else Group(name)]))
    return found
