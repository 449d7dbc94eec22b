"""All that the sidecar knows of ansible-core's private interfaces. Tested with 2.14, 2.17 and 2.20."""

from __future__ import annotations

import base64
import contextlib
import inspect
import sys
import uuid
from collections import UserDict
from collections.abc import Callable
from typing import Any

from ansible import errors, release
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
from ansible.plugins import loader as loaders
from ansible.template import Templar
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

from . import link

# 2.19 turned trust around: before it a string was a template unless it was marked as unsafe.
TAGGED = tuple(int(part) for part in release.__version__.split(".")[:2]) >= (2, 19)

if TAGGED:
    from ansible._internal._templating._engine import TemplateEngine
    from ansible._internal._templating._jinja_common import Marker as _Undefined
    from ansible._internal._templating._jinja_common import UndefinedMarker
    from ansible._internal._templating._utils import Omit, TemplateContext
    from ansible.template import is_trusted_as_template, trust_as_template
else:
    from ansible.template import AnsibleUndefined as _Undefined
    from ansible.utils.unsafe_proxy import AnsibleUnsafe, AnsibleUnsafeText

    Omit = "__omit_place_holder__" + uuid.uuid4().hex

OMIT: object = Omit


def start(playbook_dirs: list[str], plugin_dirs: list[str], verbosity: int) -> None:
    if hasattr(loaders, "init_plugin_loader"):
        loaders.init_plugin_loader()
    AnsibleCollectionConfig.playbook_paths = playbook_dirs
    for path in plugin_dirs:
        loaders.add_all_plugin_dirs(path)
    display = Display()
    display.verbosity = verbosity
    display.warning = lambda msg, *_, **__: link.ask("warn", text=str(msg))
    display.deprecated = lambda msg, *_, **__: link.ask("deprecated", text=str(msg))
    # Vault passwords stay in playc.
    VaultLib.decrypt = lambda _, vaulttext, *args, **kwargs: _decrypt(vaulttext)


def accept_variables(kind: type) -> None:
    """Lets Ansible's templates read variables from a dict of that kind, without copying it."""
    if not TAGGED:
        return
    from ansible._internal._templating import _jinja_bits, _lazy_containers

    class Rendered(UserDict[str, Any]):
        def __getitem__(self, name: str) -> Any:
            return TemplateContext.current().templar.template(self.data[name])

    def layers(mapping: Any, theirs: Any = _jinja_bits._flatten_and_lazify_vars) -> Any:
        if isinstance(mapping, kind):
            rendered = Rendered()
            rendered.data = mapping  # type: ignore[assignment]
            return [rendered]
        return [mapping] if isinstance(mapping, Rendered) else theirs(mapping)

    _jinja_bits._flatten_and_lazify_vars = layers
    _lazy_containers.register_known_types(kind)


def _decrypt(vaulttext: str | bytes) -> bytes:
    text = vaulttext.decode() if isinstance(vaulttext, bytes) else str(vaulttext)
    return base64.b64decode(link.ask("decrypt", text=text)["v"])


def as_trusted(text: str) -> str:
    return str.__str__(text) if not TAGGED else trust_as_template(text)  # type: ignore[no-any-return]


def as_data(text: str) -> str:
    return text if TAGGED or "{" not in text else AnsibleUnsafeText(text)  # type: ignore[no-any-return]


def is_trusted(text: str) -> bool:
    return bool(is_trusted_as_template(text)) if TAGGED else not isinstance(text, AnsibleUnsafe)


def undefined(message: str) -> object:
    if TAGGED:
        return UndefinedMarker(hint=message, _no_template_source=True)
    return _Undefined(hint=message)


def undefined_message(value: object) -> str | None:
    """Returns why value is undefined, or None if it is not."""
    return str(value._undefined_message) if isinstance(value, _Undefined) else None


def native(value: Any) -> Any:
    """Turns one of Ansible's own objects into what a playbook sees of it, or else into its text."""
    if hasattr(value, "event"):
        return value.event.msg
    return value.data if hasattr(value, "vault") else str(value)


def data_loader(basedir: str) -> Any:
    loader = DataLoader()
    loader.set_basedir(basedir)
    return loader


def templar(loader: Any, variables: Any) -> Any:
    return Templar(loader=loader, variables=variables)


def evaluate(variables: Any, loader: Any, expression: str, names: dict[str, Any]) -> Any:
    """Evaluates an expression that sees names, whose values are not templated again."""
    if TAGGED:
        engine = TemplateEngine(loader=loader, variables=variables)
        return engine.evaluate_expression(trust_as_template(expression), local_variables=names)
    captured: list[Any] = []
    old = templar(loader, variables)
    old.environment.globals.update(names, playc_capture=captured.append)
    old.template("{{ playc_capture(" + expression + ") }}")
    return captured[0]


def current_templar(loader: Any, variables: Any) -> Any:
    """Returns the templar for a lookup, inside evaluate."""
    if TAGGED:
        return Templar._from_template_engine(TemplateContext.current().templar)
    return templar(loader, variables)


def directly(function: Callable[[], Any]) -> Callable[[], Any]:
    """Keeps Jinja from wrapping the errors and the result of function."""
    if TAGGED:
        from ansible._internal._templating._jinja_plugins import _DirectCall

        return _DirectCall.mark(function)  # type: ignore[no-any-return]
    return function


def message(error: BaseException) -> str:
    if isinstance(error, link.Refused):
        return str(error)
    if TAGGED:
        from ansible._internal._errors._error_utils import format_exception_message

        return str(format_exception_message(error))
    return str(error) or type(error).__name__


def failure_result(error: BaseException) -> dict[str, Any] | None:
    """Returns the result that an exception of an action stands for, or None if it is just an error."""
    if not isinstance(error, errors.AnsibleAction):
        return None
    return {"msg": message(error), **error.result}


def call_with_known(function: Callable[..., Any], **args: Any) -> Any:
    """Calls function with those of args that it takes in this release."""
    known = inspect.signature(function).parameters
    return function(**{name: value for name, value in args.items() if name in known})


def task_result(host: Any, task: Any, data: dict[str, Any]) -> Any:
    from ansible.executor import task_result as results

    fields = {"name": task.name, "action": task.action, "args": task.args}
    return getattr(results, "CallbackTaskResult" if TAGGED else "TaskResult")(host, task, data, fields)


def in_task(task: Any) -> Any:
    """Returns the context that Ansible's worker gives to a running task."""
    if not TAGGED:
        return contextlib.nullcontext()
    from ansible._internal._task import TaskContext

    return TaskContext(task)


def own_connection(host: Any, task: Any, context: Any, loader: Any, variables: Any, name: str) -> Any:
    """Sets up Ansible's connection, shell and become plugins for a task, and returns its action."""
    from ansible.executor.task_executor import TaskExecutor

    namespace = loaders.get_plugin_loader_namespace() if hasattr(loaders, "get_plugin_loader_namespace") else loaders
    executor = call_with_known(
        TaskExecutor, host=host, task=task, job_vars=variables, play_context=context, new_stdin=None,
        loader=loader, shared_loader_obj=namespace, final_q=None, variable_manager=None,
    )  # fmt: skip
    engine = TemplateEngine(loader=loader, variables=variables) if TAGGED else templar(loader, variables)
    executor._play_context = context = context.set_task_and_variable_override(task, variables, engine)
    context.post_validate(templar=engine)
    context.remote_addr = context.remote_addr or host.address
    executor._connection = connection = executor._get_connection(variables, engine, name)
    executor._set_connection_options(variables, engine)
    if getattr(connection, "_remote_is_local", False) and "ansible_python_interpreter" not in variables:
        variables["ansible_python_interpreter"] = sys.executable
    action = call_with_known(executor._get_action_handler, connection=connection, templar=engine)
    if not TAGGED and connection.force_persistence and not connection.socket_path:
        from ansible.executor.task_executor import start_connection

        context.timeout = connection.get_option("persistent_command_timeout")
        connection._socket_path = start_connection(context, connection.get_options(), task._uuid)
    return action


def plugin_inventory(data: Any, plugin: Any, source: str) -> Any:
    """Returns data as the plugin is to get it, so that it marks what it sets as trusted if it should."""
    if not TAGGED:
        return data
    from ansible._internal._datatag._tags import Origin
    from ansible.inventory.manager import _InventoryDataWrapper

    return _InventoryDataWrapper(data, target_plugin=plugin, origin=Origin(description=source))
