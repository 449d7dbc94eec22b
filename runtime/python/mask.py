"""Masks the values of no_log parameters in a module's result, on the target.

It is added to the module_utils of an ansible-core that is newer than those tested, since such a release may leave
that to its controller. It relies only on the public parts of AnsibleModule. Targets may have a Python as old as 3.6.
"""

import contextlib
import io
import json
from typing import Any


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple, set, frozenset)):
        return [text for item in value for text in _texts(item)]
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    return [] if value is None or value == "" or isinstance(value, bool) else [str(value)]


def _secrets(spec: Any, params: Any) -> Any:
    if isinstance(params, list):
        return [text for item in params for text in _secrets(spec, item)]
    found = []
    for name, option in spec.items() if isinstance(params, dict) else ():
        for value in (params.get(spelling) for spelling in (name, *(option.get("aliases") or ()))):
            found += _texts(value) if option.get("no_log") else _secrets(option.get("options") or {}, value)
    return found


def _masked(value: Any, secrets: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(member, secrets) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(value)
    if text in secrets:
        return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
    for secret in secrets:
        text = text.replace(secret, "********")
    return value if text == str(value) else text


def _masking(leave: Any) -> Any:
    def masking(module: Any, *args: Any, **named: Any) -> Any:
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):
                return leave(module, *args, **named)
        finally:
            found = _secrets(getattr(module, "argument_spec", {}), getattr(module, "params", None))
            secrets = sorted({*found, *_texts(getattr(module, "no_log_values", None))}, key=len, reverse=True)
            try:
                print("\n" + json.dumps(_masked(json.loads(printed.getvalue()), secrets)))
            except ValueError:
                print(_masked(printed.getvalue(), secrets))

    return masking


def install(module_class: Any) -> None:
    module_class.exit_json, module_class.fail_json = _masking(module_class.exit_json), _masking(module_class.fail_json)
