"""Action plugins. They reach the host through playc, unless its connection is a plugin of Ansible's."""

from __future__ import annotations

import contextlib
import types
from typing import Any

from . import adapter, link
from .values import decode, encode

_persistent: set[str] = set()


def _ask(question: str, **args: Any) -> Any:
    return decode(link.ask(question, **encode(args)))


def _through_playc(context: Any, described: dict[str, Any]) -> Any:
    from ansible.plugins.action import ActionBase
    from ansible.plugins.connection import ConnectionBase

    class Connection(ConnectionBase):  # type: ignore[misc]
        transport = _load_name = described["kind"]
        _remote_is_local = described["kind"] == "local"
        has_pipelining = through_playc = True

        def _connect(self) -> Connection:
            return self

        def get_option(self, option: str, hostvars: Any = None) -> Any:
            return described[option]

        def exec_command(self, cmd: str, in_data: Any = None, sudoable: bool = True) -> Any:
            return tuple(_ask("command", command=cmd, stdin=in_data or b""))

        def put_file(self, in_path: str, out_path: str) -> None:
            _ask("put", local=_text(in_path), remote=_text(out_path))

        def fetch_file(self, in_path: str, out_path: str) -> None:
            _ask("fetch", remote=_text(in_path), local=_text(out_path))

        def reset(self) -> None:
            _ask("reset")

        def close(self) -> None:
            pass

    if not hasattr(ActionBase, "own_execute_module"):
        ActionBase.own_execute_module, ActionBase._execute_module = ActionBase._execute_module, _execute_module
    context.connection, context.remote_addr, context.port = described["kind"], described["host"], described["port"]
    context.remote_user = described["remote_user"]
    connection = Connection(context, None)
    connection._shell.set_options(direct={"remote_tmp": described["remote_tmp"]})
    return connection


def _text(path: str | bytes) -> str:
    return path.decode(errors="surrogateescape") if isinstance(path, bytes) else path


def _execute_module(self: Any, module_name: str | None = None, module_args: Any = None, *args: Any, **kw: Any) -> Any:
    if not getattr(self._connection, "through_playc", False):
        return self.own_execute_module(module_name, module_args, *args, **kw)
    given = self._task.args if module_args is None else module_args
    task = self._task
    return _ask(
        "module", name=module_name or task.action, args=given, check=bool(task.check_mode), diff=bool(task.diff),
        detach=bool(kw.get("wrap_async")),
    )  # fmt: skip


def _task(name: str, args: dict[str, Any], keywords: dict[str, Any]) -> Any:
    from ansible.playbook.block import Block
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

    search_path, role_path = keywords.pop("search_path"), keywords.pop("role_path")
    task = Task(block=Block(play=Play()))
    task.action, task.args = name, args
    for keyword, value in keywords.items():
        setattr(task, keyword, value)
    task.squash()
    task._finalized, task._ds = True, {name: args}
    task.get_search_path = lambda: list(search_path)
    if role_path:
        task._role = types.SimpleNamespace(_role_path=role_path, get_name=lambda **_: role_path.rsplit("/", 1)[-1])
    return task


def run_action(
    name: str, args: dict[str, Any], keywords: dict[str, Any], passwords: dict[str, Any],
    variables: Any, host_variables: Any, connection: dict[str, Any] | None,
) -> Any:  # fmt: skip
    from ansible.inventory.host import Host
    from ansible.playbook.play_context import PlayContext
    from ansible.plugins import loader as loaders

    host, task = Host(keywords.pop("host")), _task(name, args, keywords)
    loader = task._loader = adapter.data_loader(variables["playbook_dir"])
    context = PlayContext(passwords=passwords)
    context.check_mode, context.diff, context.no_log = task.check_mode, task.diff, task.no_log
    with adapter.in_task(task):
        if connection is None:
            kind = adapter.templar(loader, host_variables).template(host_variables["ansible_connection"])
            action = adapter.own_connection(host, task, context, loader, host_variables, kind)
        else:
            plugin = loaders.module_loader.find_plugin_with_context(name)
            action = loaders.action_loader.get(
                getattr(plugin, "action_plugin", None) or name, task=task, play_context=context, loader=loader,
                connection=_through_playc(context, connection), templar=adapter.templar(loader, variables),
                shared_loader_obj=loaders,
            )  # fmt: skip
        try:
            return action.run(task_vars=variables)
        except Exception as error:
            if (result := adapter.failure_result(error)) is None:
                raise
            return result
        finally:
            action.cleanup()
            loader.cleanup_all_tmp_files()
            if getattr(action._connection, "socket_path", None):
                _persistent.add(action._connection.socket_path)
            else:
                action._connection.close()


def close_connections() -> None:
    """Ends the helper processes that keep connections to network devices open."""
    from ansible.module_utils.connection import Connection, ConnectionError

    for path in _persistent:
        with contextlib.suppress(ConnectionError):
            Connection(path).reset()
