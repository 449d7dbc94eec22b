"""Callback plugins. Each event of playc's becomes the objects and the v2_ call that Ansible would make."""

from __future__ import annotations

import types
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import callback_loader

from . import adapter, link

Fields = dict[str, Any]

_plugins: list[Any] = []
_state: Fields = {"play": None, "task": (None, None)}


def load_callbacks(name: str = "", stdout: bool = False, unnamed: list[str] | None = None) -> None:
    for wanted in sorted(unnamed or [name]):
        kind = callback_loader.get(wanted, class_only=True)
        if kind is None:
            raise AnsibleError(f"The callback plugin {wanted!r} could not be loaded.")
        needs_naming = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
        if unnamed and needs_naming or not stdout and getattr(kind, "CALLBACK_TYPE", "") == "stdout":
            continue
        plugin = callback_loader.get(wanted)
        if hasattr(plugin, "_init_callback_methods"):
            plugin._init_callback_methods()
        plugin.set_options()
        _plugins.append(plugin)


def _send(method: str, *args: Any, **named: Any) -> None:
    for plugin in _plugins:
        if getattr(plugin, "disabled", False):
            continue
        for name in (method, "v2_on_any"):
            try:
                if name in getattr(plugin, "_implemented_callback_methods", [name]):
                    getattr(plugin, name)(*args, **named)
            except Exception as error:
                link.ask("warn", text=f"The callback plugin {plugin._load_name} failed in {name}: {error}")


def _task(fields: Fields) -> Any:
    from ansible.playbook.block import Block
    from ansible.playbook.handler import Handler
    from ansible.playbook.task import Task
    from ansible.playbook.task_include import TaskInclude

    if _state["task"][0] == fields["id"]:
        return _state["task"][1]
    including = fields["resolved"].endswith((".include_tasks", ".include_role"))
    task = (TaskInclude if including else Handler if fields["handler"] else Task)(block=Block(play=_state["play"]))
    title = fields["title"].removeprefix(fields["role"] + " : ")
    task.name = "" if title == fields["action"] else title
    for key in ("action", "args", "tags", "check_mode", "no_log"):
        setattr(task, key, fields[key])
    task.squash()
    task._resolved_action = fields["resolved"]
    task.get_path = lambda: fields["path"]
    if fields["role"]:
        task._role = types.SimpleNamespace(_role_name=fields["role"], get_name=lambda **_: fields["role"])
    _state["task"] = (fields["id"], task)
    return task


def _result(host: Any, task: Any, outcome: Fields) -> Any:
    data = {key: value for key, value in outcome["data"].items() if key not in ("failed", "skipped", "exception")}
    data["_ansible_no_log"] = outcome["no_log"]
    if outcome["verbose"]:
        data["_ansible_verbose_always"] = True
    if outcome["in_loop"]:
        data["_ansible_item_label"] = outcome["label"]
    task.loop = [None] if outcome["loop"] or outcome["in_loop"] else None
    task.delegate_to, task.ignore_errors = outcome["delegate"] or None, outcome["ignored"]
    return adapter.task_result(host, task, data)


def _stats(fields: Fields) -> Any:
    from ansible.executor.stats import AggregateStats

    stats = AggregateStats()
    stats.custom = fields["custom"]
    for host, counts in fields["hosts"].items():
        stats.processed[host] = 1
        for name, count in counts.items():
            if count:
                getattr(stats, name)[host] = count
    return stats


def _start_play(fields: Fields) -> None:
    from ansible.playbook.play import Play

    play = _state["play"] = Play()
    for key, value in fields.items():
        setattr(play, key, value)
    _send("v2_playbook_on_play_start", play)


def event(kind: str, host: str, hosts: list[str], path: str, **parts: Fields) -> None:
    from ansible.inventory.host import Host
    from ansible.playbook import Playbook

    task = _task(parts["task"]) if "task" in parts else None
    outcome = parts.get("outcome", {})
    if kind == "playbook":
        playbook = Playbook(loader=None)
        playbook._file_name = path
        _send("v2_playbook_on_start", playbook)
    elif kind == "play":
        _start_play(parts["play"])
    elif kind.startswith("no_hosts"):
        _send("v2_playbook_on_" + kind)
    elif kind == "stats":
        _send("v2_playbook_on_stats", _stats(parts["stats"]))
    elif kind == "task" and parts["task"]["handler"]:
        _send("v2_playbook_on_handler_task_start", task)
    elif kind == "task":
        _send("v2_playbook_on_task_start", task, is_conditional=False)
    elif kind == "host":
        _send("v2_runner_on_start", Host(host), task)
    elif kind == "notify":
        _send("v2_playbook_on_notify", task, Host(host))
    elif kind == "include":
        item = {"_ansible_item_label": outcome["label"]} if outcome["in_loop"] else {}
        included = types.SimpleNamespace(_filename=path, _hosts=[Host(h) for h in hosts], _vars=item, _args={}, _task=task)
        _send("v2_playbook_on_include", included)
    elif kind == "result" and outcome["status"] == "failed":
        _send("v2_runner_on_failed", _result(Host(host), task, outcome), ignore_errors=outcome["ignored"])
    else:
        status = outcome["status"]
        method = {
            "result": "v2_runner_on_" + status,
            "item": "v2_runner_item_on_" + status.replace("unreachable", "failed"),
            "retry": "v2_runner_retry",
            "diff": "v2_on_file_diff",
        }.get(kind, "v2_runner_on_" + kind)
        _send(method, _result(Host(host), task, outcome))
