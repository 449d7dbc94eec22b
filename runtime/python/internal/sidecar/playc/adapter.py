"""What the sidecar knows of ansible-core's private interfaces, and of how its releases differ.

Tested with ansible-core 2.14.18, 2.17.6 and 2.20.3.
"""

from __future__ import annotations

import base64
import contextlib
import copy
import functools
import glob
import inspect
import os
import re
import sys
import types
import uuid
from collections import ChainMap, UserDict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import yaml
from ansible import context, errors, release
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as loaders
from ansible.template import Templar
from ansible.utils import color
from ansible.utils.collection_loader import AnsibleCollectionConfig, _collection_finder
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display
from jinja2 import UndefinedError

from . import lazy, link

Fields = dict[str, Any]

# 2.19 turned trust around: before it a string was a template unless it was marked as unsafe.
TAGGED = tuple(int(part) for part in release.__version__.split(".")[:2]) >= (2, 19)

if TAGGED:
    from ansible._internal._datatag._tags import Origin
    from ansible._internal._errors._error_utils import format_exception_message
    from ansible._internal._templating import (
        _jinja_bits,
        _jinja_plugins,
        _lazy_containers,
    )
    from ansible._internal._templating._engine import TemplateEngine
    from ansible._internal._templating._jinja_common import (
        JinjaCallContext,
        Marker,
        MarkerError,
        UndefinedMarker,
    )
    from ansible._internal._templating._utils import Omit, TemplateContext
    from ansible.module_utils._internal import _event_utils, _messages
    from ansible.template import is_trusted_as_template, trust_as_template
    from ansible.utils.vars import transform_to_native_types
else:
    from ansible.template import AnsibleUndefined
    from ansible.utils.unsafe_proxy import AnsibleUnsafe, AnsibleUnsafeText

    Omit = "__omit_place_holder__" + uuid.uuid4().hex

OMIT: object = Omit
MEMBER = re.compile(r"{{ playc_member\((\d+)\) }}")  # stands for a template that playc has withheld
_stdout = link.Stdout()


# The process


def start(variables: type, columns: int, coloured: bool) -> None:
    """Prepares the parent. variables is the kind of dict that playc's variables come in."""
    if TAGGED and hasattr(yaml, "CBaseLoader"):
        _collection_finder._meta_yml_to_dict = functools.partial(_read_routing, _collection_finder._meta_yml_to_dict)
    loaders.glob = types.SimpleNamespace(**{**vars(glob), "glob": _glob, "iglob": lambda pattern: iter(_glob(pattern))})
    if hasattr(loaders, "init_plugin_loader"):
        loaders.init_plugin_loader()
    display = Display()
    display.display = functools.partial(_display, display.display)
    display.columns, color.ANSIBLE_COLOR, _stdout.terminal = max(79, columns - 1), coloured, columns > 0
    sys.stdout = _stdout
    vault.VaultLib.decrypt_and_get_vault_id = functools.partialmethod(_decrypt, vault.VaultLib.decrypt_and_get_vault_id)
    if TAGGED:
        vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(_SECRETS))
        _lazy_containers.register_known_types(variables)
        _jinja_bits._flatten_and_lazify_vars = functools.partial(_layers, _jinja_bits._flatten_and_lazify_vars, variables)


_core_files = functools.cache(glob.glob)


def _glob(pattern: Any, **named: Any) -> list[Any]:
    """Lists each of ansible-core's own folders once. The loader does so several times for every action."""
    return list((_core_files if is_core(os.fsdecode(pattern)) else glob.glob)(pattern, **named))


def _read_routing(theirs: Callable[..., Any], text: bytes, name: Any) -> Any:
    """Reads a collection's runtime.yml, where every scalar is text, in half the time. Ansible's own has 9,000 lines."""

    def plain(node: Any) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {plain(key): plain(member) for key, member in node.value}
        return node.value if isinstance(node, yaml.ScalarNode) else [plain(item) for item in node.value]

    if not re.search(rb"[\s,\[{]&\w", text):  # an anchor may be used within itself
        with contextlib.suppress(Exception):  # Ansible has the words for what is wrong
            if isinstance(root := yaml.compose(text, yaml.CBaseLoader), yaml.MappingNode):
                return plain(root)
    return theirs(text, name)


def compile_collections_with(compiler: Callable[..., Any]) -> None:
    _collection_finder.compile = compiler


@functools.cache
def load_core(kind: str) -> None:
    """Imports ansible-core's own filters or tests. Its loader would import the project's with them."""
    if kind in ("filter", "test"):
        loader = copy.copy(getattr(loaders, kind + "_loader"))
        loader.config, loader._extra_dirs, loader._paths, loader._module_cache = [], [], None, {}
        list(loaders.PluginLoader.all(loader, class_only=True))


def is_core(path: str) -> bool:
    return path.startswith(os.path.dirname(release.__file__) + os.sep)


@contextlib.contextmanager
def unheard() -> Iterator[None]:
    """Shows nothing, and has Ansible forget what it has warned of meanwhile."""
    display = Display()
    said = {name: copy.copy(getattr(display, name)) for name in ("_warns", "_deprecations", "_errors")}
    link.Line.muted = True
    try:
        yield
    finally:
        link.Line.muted = False
        vars(display).update(said)


def configure(playbook_dirs: list[str], plugin_dirs: list[str], module_dirs: list[str], flags: Fields) -> None:
    AnsibleCollectionConfig.playbook_paths = playbook_dirs
    for path in plugin_dirs:
        loaders.add_all_plugin_dirs(path)
    for path in module_dirs:
        loaders.module_loader.add_directory(path)
    context.CLIARGS = CLIArgs(flags)
    Display().verbosity = flags["verbosity"]


def enter_worker(in_task: bool) -> None:
    if in_task and TAGGED:
        sys.stdout = sys.stderr  # since 2.19 only Display reaches the transcript from a task


def _display(theirs: Callable[..., None], msg: str, *args: Any, **named: Any) -> None:
    """Leaves warnings to playc, which shows each once whichever process it comes from."""
    if link.Line.muted:
        return
    if notice := re.match(r"\s*\[(WARNING|DEPRECATION WARNING)\]:\s*", msg) if named.get("stderr") else None:
        link.tell(notice[1], msg[notice.end() :].partition("\nOrigin: <unknown>")[0].strip())
        return
    with contextlib.redirect_stdout(_stdout):
        theirs(msg, *args, **named)


class _KeptByPlayc(vault.VaultSecret):
    """Stands for the run's vault passwords, which stay in playc."""

    @property
    def bytes(self) -> Any:
        raise errors.AnsibleError("playc decrypts vaults for plugins, but gives them no vault password.")


_SECRETS = [("default", _KeptByPlayc())]


def _decrypt(lib: Any, theirs: Callable[..., Any], ciphertext: str | bytes, *args: Any, **named: Any) -> Any:
    if lib.secrets != _SECRETS:
        return theirs(lib, ciphertext, *args, **named)
    text = ciphertext.decode() if isinstance(ciphertext, bytes) else str(ciphertext)
    return base64.b64decode(link.ask("decrypt", text=text)["v"]), *_SECRETS[0]


def data_loader(basedir: str) -> Any:
    loader = DataLoader()
    loader.set_basedir(basedir)
    loader.set_vault_secrets(_SECRETS)
    return loader


def describe(error: BaseException) -> Fields:
    """Returns the message that tells playc of an error."""
    undefined = isinstance(error, (errors.AnsibleUndefinedVariable, UndefinedError))
    if TAGGED and isinstance(error, errors.AnsibleTemplatePluginError) and error.__cause__:
        error = error.__cause__  # playc names the plugin itself
    return {
        "error": format_exception_message(error) if TAGGED else str(error) or type(error).__name__,
        "undefined": undefined,
        "unreachable": isinstance(error, errors.AnsibleConnectionFailure),
    }


# Values


def as_trusted(text: str) -> Any:
    return trust_as_template(text) if TAGGED else text


def as_data(text: str) -> Any:
    return text if TAGGED or "{" not in text else AnsibleUnsafeText(text)


def is_trusted(text: str) -> bool:
    return bool(is_trusted_as_template(text)) if TAGGED else not isinstance(text, AnsibleUnsafe)


def undefined(message: str) -> object:
    if not TAGGED:
        return AnsibleUndefined(hint=message)
    return UndefinedMarker(hint=message, _no_template_source=True)


def in_template() -> bool:
    """Reports whether an undefined value may be handed on. Elsewhere it has to be raised."""
    return not TAGGED or TemplateContext.current(optional=True) is not None


def undefined_message(value: object) -> str | None:
    """Returns why value is undefined, or None if it is not. It raises an error that value has put off."""
    if not isinstance(value, Marker if TAGGED else AnsibleUndefined):
        return None
    if TAGGED and not isinstance(value, UndefinedMarker):
        raise value._as_exception()
    return str(value._undefined_message)


def first_undefined(args: list[Any], named: Fields) -> Any:
    given = [*as_written(args), *as_written(named).values()]
    return next((value for value in given if undefined_message(value) is not None), None)


def as_written(container: Any) -> Any:
    """Returns a list or a mapping whose members can be looked at without rendering them."""
    if isinstance(container, (lazy.Dict, lazy.List)):
        return container.written()
    return container._non_lazy_copy() if TAGGED and isinstance(container, _lazy_containers._AnsibleLazyTemplateMixin) else container


def is_vaulted(value: object) -> bool:
    return type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def native(value: Any) -> Any:
    """Turns an object that playc has no type for into what a playbook sees of it, or else into its text."""
    return transform_to_native_types(value) if TAGGED and isinstance(value, _messages.SummaryBase) else str(value)


# Templates


class _Rendered(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return TemplateContext.current().templar.template(self.data[name])


def _layers(theirs: Callable[[Any], Any], variables: type, mapping: Any) -> Any:
    """Lets templates read playc's variables one by one, where Ansible would copy them all."""
    if isinstance(mapping, variables):
        rendered = _Rendered()
        rendered.data = mapping  # type: ignore[assignment]
        return [rendered]
    return [mapping] if isinstance(mapping, _Rendered) else theirs(mapping)


@functools.cache
def _engine(basedir: str) -> Any:
    if not TAGGED:
        return Templar(loader=data_loader(basedir))
    engine = TemplateEngine(loader=data_loader(basedir))
    engine._compile_expression = functools.lru_cache(256)(engine._compile_expression)
    engine._compile_template = _sharing_members(engine._compile_template)
    return engine


def _sharing_members(theirs: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    """Compiles one template for all the members that playc renders, of which an argument may have hundreds."""
    shared = functools.cache(functools.partial(theirs, trust_as_template("{{ playc_member(playc_index) }}")))

    def compile_template(template: str, options: Any) -> Any:
        if not (member := MEMBER.fullmatch(template)):
            return theirs(template, options)
        return lambda variables: shared(options)(ChainMap({"playc_index": int(member[1])}, variables))

    return compile_template


def evaluate(basedir: str, variables: Any, expression: str, names: Fields, finish: Callable[[Any], Any], member: Callable[[int], Any]) -> Any:
    """Evaluates an expression that sees names, and returns what finish makes of its value while that is still alive.

    member is playc_member to the templates within names.
    """
    finished: list[Any] = []

    def capture(value: Any) -> None:
        finished.append(finish(value))

    engine, expression = _engine(basedir), f"playc_capture({expression})"
    engine.available_variables = variables
    if TAGGED:
        engine.environment.globals["playc_member"] = _jinja_plugins._DirectCall.mark(member)
        names = {name: _jinja_plugins._DirectCall.mark(v) if inspect.isfunction(v) else v for name, v in {**names, "playc_capture": capture}.items()}
        engine.evaluate_expression(trust_as_template(expression), local_variables=names)
    else:
        # Ansible would read a variable through and through, but leaves an object's attributes alone.
        engine.environment.globals["playc"] = types.SimpleNamespace(**names, playc_capture=capture)
        engine.do_template("{{ " + re.sub(r"\bplayc_", "playc.playc_", expression) + " }}")
    return finished[0]


def run_lookup(basedir: str, name: str, terms: list[Any], named: Fields, for_loop: bool) -> Any:
    """Runs a lookup, inside evaluate."""
    engine = _engine(basedir)
    templar = Templar._from_template_engine(engine) if TAGGED else engine
    plugin = loaders.lookup_loader.get(name, loader=engine._loader, templar=templar)
    if plugin is None:
        raise errors.AnsibleError(f"The lookup plugin {name!r} was not found.")
    if not TAGGED:
        return plugin.run(terms, variables=engine.available_variables, **named)
    if not plugin.accept_args_markers and (missing := first_undefined(terms, named)) is not None:
        return missing
    try:
        with _jinja_plugins._LookupContext(invoked_as_with=for_loop), JinjaCallContext(accept_lazy_markers=plugin.accept_lazy_markers):
            found = plugin.run(terms, variables=engine.available_variables, **named)
        if isinstance(found, (str, bytes)) or not isinstance(found, Sequence):
            raise TypeError(f"returned {type(found)} instead of {list}")
    except MarkerError as error:
        return error.source
    except Exception as error:
        raise errors.AnsibleTemplatePluginError(f"The lookup plugin {name!r} failed.") from error
    return list(found)


def plugin_file(plugin: Any) -> str:
    return str(plugin._original_path)


# Plays and tasks


def make_play(keywords: Fields, loader: Any, manager: Any) -> Any:
    from ansible.playbook.play import Play

    play = Play()
    for keyword, value in keywords.items():
        setattr(play, keyword, value)
    play._loader, play._variable_manager, play._uuid = loader, manager, str(uuid.uuid4())
    return play


def make_task(kind: Any, play: Any, described: Fields) -> Any:
    from ansible.playbook.block import Block
    from ansible.playbook.role import Role

    task = kind(block=Block(play=play))
    for keyword, value in described["keywords"].items():
        setattr(task, keyword, value)
    task._loader, task._variable_manager, task._uuid = play._loader, play._variable_manager, str(uuid.uuid4())
    task._ds = {task.action: described["written"]}
    task.get_path = lambda: described["path"]
    setattr(task, "_resolved_action" if TAGGED else "resolved_action", described["resolved"])
    if role := described["role"]:
        task._role = Role(play=play)
        task._role._role_name, task._role._role_path, task._role._role_collection = role
    return task


def make_playbook(path: str) -> Any:
    from ansible.playbook import Playbook

    playbook = Playbook(loader=None)
    playbook._file_name, playbook._basedir = path, path.rpartition("/")[0]
    return playbook


def make_include(path: str, task: Any, hosts: list[Any], item: Fields) -> Any:
    from ansible.playbook.included_file import IncludedFile

    included = IncludedFile(path, {}, item, task)
    included._hosts = hosts
    return included


_signature = functools.cache(inspect.signature)


def _call_with_known(function: Callable[..., Any], **args: Any) -> Any:
    """Calls function with those of args that it takes in this release."""
    known = _signature(function).parameters
    return function(**{name: value for name, value in args.items() if name in known})


def execute(task: Any, play_context: Any, variables: Any, queue: Any, connect: Callable[..., Any], connection: Any) -> tuple[Fields, Any]:
    """Runs one action, on connection if that still fits. Returns the result, with an error's text as its _ansible_cause, and the connection.

    connect gets a function that loads a connection plugin, and the name that the host asks for.
    """
    from ansible.executor.task_executor import TaskExecutor
    from ansible.inventory.host import Host

    executor = _call_with_known(
        TaskExecutor, host=Host(variables["inventory_hostname"]), task=task, job_vars=variables, play_context=play_context,
        new_stdin=None, loader=task._loader, shared_loader_obj=loaders, final_q=queue, variable_manager=task._variable_manager,
    )  # fmt: skip
    theirs, executor._connection = executor._get_connection, connection
    executor._get_connection = lambda cvars, templar, name: connect(functools.partial(theirs, cvars, templar), name)
    returned: list[bool] = []  # empty if the plugin raises; else whether its result had an exception in it
    spared: list[Any] = []

    def note(result: Any, task_vars: Any) -> None:
        returned.append(isinstance(result, dict) and "exception" in result)
        # The executor goes on to merge new facts into the host's, for the conditions that playc evaluates itself. That would fetch them all.
        if not task.async_val:
            spared.extend(given for given in (variables, task_vars) if not dict.__contains__(given, "ansible_facts"))
        for given in spared:
            given["ansible_facts"] = {}

    _watch_handler(executor, note)
    if not TAGGED:
        result = executor._execute()
        result.pop("exception", None)
    else:
        from ansible._internal._task import TaskContext

        with TaskContext(task):
            result = executor._execute(executor._task_templar, variables)
        if summary := result.pop("exception", None):
            result["_ansible_cause"] = _event_utils.format_event_brief_message(summary.event)
            if returned != [False] or task.async_val:  # or it was added after failed_when's turn
                result["exception"] = True
    for given in spared:
        dict.pop(given, "ansible_facts", None)
    return {**result, "_ansible_raised": not returned}, executor._connection


def _watch_handler(executor: Any, note: Callable[[Any, Any], None]) -> None:
    """Has note told of the result and the variables if the action plugin returns. The executor makes an exception look like a result."""
    find = executor._get_action_handler_with_module_context

    def find_and_watch(*args: Any, **named: Any) -> Any:
        handler, module = find(*args, **named)
        theirs = handler.run

        def run(task_vars: Any) -> Any:
            del handler.run  # the plugin may call it again
            result = theirs(task_vars=task_vars)
            note(result, task_vars)
            return result

        handler.run = run
        return handler, module

    executor._get_action_handler_with_module_context = find_and_watch


def divert_modules(run: Callable[..., Fields | None]) -> None:
    """Has run stand in for _execute_module on connections that are playc's, unless it returns None."""
    from ansible.plugins.action import ActionBase

    theirs = ActionBase._execute_module

    def execute_module(action: Any, *args: Any, **named: Any) -> Any:
        if not getattr(action._connection, "through_playc", False):
            return theirs(action, *args, **named)
        given = _signature(theirs).bind(action, *args, **named).arguments
        task, shell = action._task, action._connection._shell
        environment: Fields = {}
        action._compute_environment_string(environment)
        module_args = dict(task.args if given.get("module_args") is None else given["module_args"])
        module_args["_ansible_tmpdir"] = None if action._is_become_unprivileged() else shell.tmpdir
        if given.get("ignore_unknown_opts"):
            module_args["_ansible_ignore_unknown_opts"] = True
        detach = bool(given.get("wrap_async"))
        result = run(given.get("module_name") or task.action, module_args, task, environment, bool(action._connection.become), detach)
        if result is None:
            return theirs(action, *args, **named)
        if detach:
            shell.tmpdir = None  # the job still needs its files
        return {**result, "_ansible_parsed": "module_stdout" not in result}

    ActionBase._execute_module = execute_module


def raw_result(result: Any) -> Fields:
    return dict(result._return_data if TAGGED else result._result)


# Callbacks, inventories and caches


def prepare_callback(plugin: Any) -> None:
    if TAGGED:
        plugin._init_callback_methods()
    plugin.set_options()


def callback_methods(plugin: Any, name: str) -> list[Any]:
    return [getattr(plugin, n) for n in (name, "v2_on_any") if not TAGGED or n in plugin._implemented_callback_methods]


def callback_result(plugin: Any, host: Any, task: Any, data: Fields) -> Any:
    """Returns a result as one callback is to get it."""
    from ansible.executor import task_result

    fields = task.dump_attrs()
    if not TAGGED:
        return task_result.TaskResult(host, task, {k: v for k, v in data.items() if k != "exception"}, fields).clean_copy()
    data = dict(data)
    if "exception" in data:
        data["exception"] = _messages.ErrorSummary(event=_messages.Event(msg=str(data.get("msg", "Task failed."))))
    if isinstance(data.get("warnings"), list):
        data["warnings"] = [_messages.WarningSummary(event=_messages.Event(msg=str(text))) for text in data["warnings"]]
    data.pop("deprecations", None)  # playc has shown them
    plugin._current_task_result = task_result._RawTaskResult(host, task, data, fields).as_callback_task_result()
    return plugin._current_task_result


def plugin_inventory(data: Any, plugin: Any, source: str, extra_vars: Fields) -> Any:
    """Returns data as the plugin is to get it, so that it marks what it sets as trusted if it should."""
    from ansible.plugins import inventory

    inventory.load_extra_vars = lambda _: extra_vars
    if not TAGGED:
        return data
    from ansible.inventory.manager import _InventoryDataWrapper

    return _InventoryDataWrapper(data, target_plugin=plugin, origin=Origin(description=source))


def save_inventory_cache(plugin: Any) -> None:
    with contextlib.suppress(AttributeError):  # it has none
        plugin.update_cache_if_changed()
