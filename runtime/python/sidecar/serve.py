"""The sidecar's loop: one call at a time, until playc closes the line."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleUndefinedVariable
from jinja2 import UndefinedError

from . import actions, adapter, callbacks, link, sources, templates
from .values import Variables, decode, encode

_CALLS: dict[str, Callable[..., Any]] = {
    "filter": templates.run_filter,
    "test": templates.run_test,
    "lookup": templates.run_lookup,
    "defines": templates.defines,
    "action": actions.run_action,
    "inventory": sources.run_inventory,
    "vars": sources.run_vars,
    "load_callbacks": callbacks.load_callbacks,
    "event": callbacks.event,
}


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # playc decides what an interrupt ends
    setup = link.receive() or {}
    link.send({"result": None})
    link.take_over_streams()
    started = False
    while (request := link.receive()) is not None:
        try:
            if not started:  # within a call, where warnings can be sent
                adapter.start(setup["playbooks"], setup["plugins"], setup["verbosity"])
                adapter.accept_variables(Variables)
                started = True
            link.send({"result": encode(_CALLS[request["call"]](**decode(request["args"])))})
        except (Exception, SystemExit) as error:
            undefined = isinstance(error, (AnsibleUndefinedVariable, UndefinedError))
            unreachable = isinstance(error, AnsibleConnectionFailure)
            link.send({"error": adapter.message(error), "undefined": undefined, "unreachable": unreachable})
    actions.close_connections()
