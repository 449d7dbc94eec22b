"""Callback plugins. Each event of playc's becomes the objects and the v2_ call that Ansible would make."""

from __future__ import annotations

import functools
import os
from typing import Any, ClassVar, NamedTuple

from ansible.errors import AnsibleError
from ansible.executor.stats import AggregateStats
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.playbook.handler import Handler
from ansible.playbook.handler_task_include import HandlerTaskInclude
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude
from ansible.plugins.loader import callback_loader
from ansible.utils.display import Display

from . import adapter
from .manager import VariableManager
from .values import ask

Fields = dict[str, Any]


@functools.cache  # plugins tell hosts apart by their objects
def _host(name: str) -> Any:
    host = Host(name)
    host.vars = ask("host_variables", host=name)
    host.groups = [Group(group) for group in ("all", *host.vars.get("group_names", ()))]
    return host


class Run:
    plugins: ClassVar[list[Any]] = []
    tasks: ClassVar[dict[int, Any]] = {}  # of the play, by playc's number
    play: Any = None


class Result(NamedTuple):
    """Stands for a result, of which each plugin gets a copy of its own."""

    host: Any
    task: Any
    data: Fields


def load(names: list[str], stdout: bool, enabled: bool) -> None:
    for name in names:
        try:
            kind = callback_loader.get(name, class_only=True)
            if kind is None:
                raise AnsibleError(f"Could not load {name!r} callback plugin.")
            needs_enabling = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
            if stdout or (enabled or not needs_enabling) and getattr(kind, "CALLBACK_TYPE", "") != "stdout":
                plugin = callback_loader.get(name)
                adapter.prepare_callback(plugin)
                Run.plugins.append(plugin)
        except Exception as error:
            if stdout:
                raise
            Display().warning(f"Failed to load callback plugin {name!r}: {error}")


def _send(name: str, *args: Any, **named: Any) -> None:
    for plugin in Run.plugins:
        for method in [] if plugin.disabled else adapter.callback_methods(plugin, name):
            try:
                method(*(adapter.callback_result(plugin, *arg) if isinstance(arg, Result) else arg for arg in args), **named)
            except Exception as error:  # noqa: BLE001 - the run goes on without it, as in Ansible
                Display().warning(f"Callback dispatch {name!r} failed for plugin {plugin.ansible_name!r}: {error}")


def playbook(path: str) -> None:
    _send("v2_playbook_on_start", adapter.make_playbook(path))


def prompt(name: str) -> None:
    _send("v2_playbook_on_vars_prompt", name, True, None, None, False, None, None, None, None)


def play(keywords: Fields, path: str) -> None:
    Run.play = adapter.make_play(keywords, adapter.data_loader(os.path.dirname(path)), VariableManager())
    Run.play.get_path = lambda: path
    Run.play.get_tasks = lambda: [[adapter.make_task(Task, Run.play, task) for task in ask("tasks")]]
    Run.tasks.clear()
    for plugin in Run.plugins:
        plugin.set_play_context(PlayContext(Run.play))
    _send("v2_playbook_on_play_start", Run.play)


def no_hosts(why: str) -> None:
    _send("v2_playbook_on_no_hosts_" + why)


def stats(hosts: dict[str, dict[str, int]], custom: Fields) -> None:
    recap = AggregateStats()
    recap.custom = custom
    for host, counts in hosts.items():
        recap.processed[host] = 1
        for name, count in counts.items():
            if count:
                getattr(recap, name)[host] = count
    _send("v2_playbook_on_stats", recap)


def learn(number: int, task: Fields, handler: bool, include: bool) -> None:
    """Makes the task that later events name by its number."""
    kind = (HandlerTaskInclude if include else Handler) if handler else TaskInclude if include else Task
    Run.tasks[number] = adapter.make_task(kind, Run.play, task)
    Run.tasks[number].squash()


def task_start(task: int) -> None:
    if isinstance(Run.tasks[task], Handler):
        _send("v2_playbook_on_handler_task_start", Run.tasks[task])
    else:
        _send("v2_playbook_on_task_start", Run.tasks[task], is_conditional=False)


def host_start(task: int, host: str) -> None:
    _send("v2_runner_on_start", _host(host), Run.tasks[task])


def notify(task: int, host: str) -> None:
    _send("v2_playbook_on_notify", Run.tasks[task], _host(host))


def include(task: int, path: str, hosts: list[str], item: Fields) -> None:
    _send("v2_playbook_on_include", adapter.make_include(path, Run.tasks[task], [_host(name) for name in hosts], item))


def result(task: int, host: str, method: str, data: Fields, delegate: str, args: Fields | None, in_loop: bool, ignored: bool) -> None:
    known = Run.tasks[task]
    written, loop = known.args, known.loop
    known.delegate_to, known.args = delegate or None, written if args is None else args
    known.loop = [loop] if in_loop and isinstance(loop, str) else loop
    try:
        _send(method, Result(_host(host), known, data), **({"ignore_errors": ignored} if method == "v2_runner_on_failed" else {}))
    finally:
        known.args, known.loop = written, loop
