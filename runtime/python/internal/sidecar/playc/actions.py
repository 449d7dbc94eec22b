"""Action plugins. A worker serves one host's turn at one task, so that no state outlives it.

The plugin gets Ansible's own connection, shell and become plugins with their options set. Where playc has
the connection itself, their commands, files and modules are diverted to playc, and nothing else connects.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFileNotFound
from ansible.executor import (
    task_executor,  # noqa: F401 - the parent loads it for all workers
)
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins import loader as loaders

from . import adapter, link
from .manager import VariableManager
from .values import Variables, ask, encode

Fields = dict[str, Any]


class Turn:
    """What lasts from one item of a loop to the next."""

    connection: Any = None
    search_path: tuple[str, ...] = ()


def preload(name: str) -> None:
    for wanted in ("ansible.legacy.normal", name):
        loaders.action_loader.get(wanted, class_only=True)
    if routed := loaders.module_loader.find_plugin_with_context(name).action_plugin:
        loaders.action_loader.get(routed, class_only=True)
    loaders.shell_loader.get("sh", class_only=True)
    loaders.become_loader.get("sudo", class_only=True)


def rehearse() -> None:
    """Sets a fact: over SSH and with sudo, if a task has had those loaded. Nothing connects."""
    remote = "ansible.plugins.connection.ssh" in sys.modules and "ansible.plugins.become.sudo" in sys.modules
    through = "ssh" if remote else "local"
    used = [(loaders.shell_loader, "sh"), (loaders.connection_loader, through), (loaders.become_loader, "sudo")]
    if not all(adapter.is_core(loader.find_plugin(name)) for loader, name in used):
        return
    action, args = "ansible.builtin.set_fact", {"fact": [adapter.as_trusted(f"{{{{ [{os.getpid()}, playbook_dir] }}}}"), {"name": "text"}]}
    keywords: Fields = {"action": action, "args": args, "collections": [], "delegate_to": None, "environment": [{}], "timeout": 0}
    task = {"keywords": keywords, "written": args, "resolved": action, "role": None, "path": ":1"}
    reach = {"ansible_connection": through, "ansible_become": remote, "ansible_become_method": "sudo", "ansible_shell_type": "sh"}
    variables = Variables.of({"playbook_dir": ".", "inventory_hostname": "host", **reach})
    try:
        encode(run(task, {}, variables, None, [], through))
    finally:
        Turn.connection = None


def _run_module(name: str, args: Fields, task: Any, environment: Fields, become: bool, detach: bool) -> Any:
    """Returns None if the host has no agent."""
    modes = {"check": bool(task.check_mode), "diff": bool(task.diff), "become": become, "detach": detach}
    return ask("module", name=name, args=args, collections=task.collections or [], environment=environment, **modes)


adapter.divert_modules(_run_module)
Task.get_search_path = lambda _: list(Turn.search_path)  # on the class, since plugins copy their task


def _divert(connection: Any, is_local: bool) -> None:
    escalating = False

    def build_become_command(command: str, shell: Any) -> str:
        nonlocal escalating
        escalating = True
        return command

    def exec_command(cmd: str, in_data: bytes | str | None = None, sudoable: bool = True) -> Any:
        nonlocal escalating
        become, escalating = escalating, False
        return tuple(ask("command", command=os.fsdecode(cmd), stdin=os.fsencode(in_data or b""), become=become, terminal=sudoable and not in_data))

    def put_file(in_path: str, out_path: str) -> None:
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {os.fsdecode(in_path)}")
        ask("put", local=os.path.abspath(os.fsdecode(in_path)), remote=os.fsdecode(out_path))

    def fetch_file(in_path: str, out_path: str) -> None:
        ask("fetch", remote=os.fsdecode(in_path), local=os.path.abspath(os.fsdecode(out_path)))

    connection.through_playc, connection.exec_command = True, exec_command
    connection.reset, connection.close = lambda: ask("reset"), lambda: None
    if not is_local:
        connection.put_file, connection.fetch_file = put_file, fetch_file
    if connection.become:
        connection.become.build_become_command = build_become_command


class _Progress:
    """Takes the callbacks that Ansible's worker sends while it polls a job."""

    def send_callback(self, method: str, *args: Any) -> None:
        result = adapter.raw_result(args[0]) if len(args) == 1 else dict(args[2])
        ask("progress", kind=method.removeprefix("v2_runner_on_"), result=result)


def run(task: Fields, passwords: Fields, variables: Variables, delegate: Variables | None, search_path: list[str], through: str) -> Any:
    """Runs a task's action once. through is the kind of playc's connection, or "" to have Ansible's plugin connect."""

    def connect(load: Callable[[str], Any], name: str) -> Any:
        if through in ("ssh", "local"):
            name = "ansible.legacy." + through
        elif through and not loaders.connection_loader.has_plugin(name):
            name = "ansible.builtin.ssh"
        connection = load(name)
        if through:
            _divert(connection, through == "local")
        return connection

    Turn.search_path, keywords = tuple(search_path), task["keywords"]
    if not any(loader.has_plugin(keywords["action"], collection_list=keywords["collections"]) for loader in (loaders.action_loader, loaders.module_loader)):
        keywords["action"] = task["resolved"]
    for given in (variables, delegate):
        if given is not None:
            given.list_names()
            given.update(ansible_playbook_python=sys.executable, omit=adapter.OMIT)
    delegated = {keywords["delegate_to"]: delegate} if delegate is not None else {}
    variables.update({"ansible_delegated_vars": delegated} if delegated else {})
    loader = adapter.data_loader(variables["playbook_dir"])
    play = adapter.make_play({"name": variables.get("ansible_play_name", "")}, loader, VariableManager(delegated))
    made = adapter.make_task(Task, play, task)
    try:
        result, Turn.connection = adapter.execute(
            made, PlayContext(play, passwords), variables, _Progress(), connect, None if through else Turn.connection
        )
    finally:
        loader.cleanup_all_tmp_files()
    if path := getattr(Turn.connection, "socket_path", None):
        link.ask("persistent", text=path)
    return {key: _public(value) for key, value in result.items()} | {"_ansible_diff": bool(made.diff)}  # a plugin may turn that on


def _public(value: Any) -> Any:
    """Drops the internal keys of results that the plugin has nested in its own."""
    if isinstance(value, dict) and not isinstance(value, Variables):
        return {key: _public(member) for key, member in value.items() if not str(key).startswith("_ansible_") or key == "_ansible_facts_gathered"}
    return [_public(item) for item in value] if isinstance(value, list) else value


def finish() -> None:
    if Turn.connection is not None:
        Turn.connection.close()
