"""The line to playc: one JSON message a line, over the sidecar's original stdin and stdout."""

from __future__ import annotations

import io
import json
import os
import sys
import threading
from typing import Any


class Refused(Exception):
    """playc answered a question with an error."""


_incoming = sys.stdin.buffer
_outgoing = os.fdopen(os.dup(1), "wb")
_asking = threading.RLock()


def send(message: dict[str, Any]) -> None:
    _outgoing.write(json.dumps(message).encode() + b"\n")
    _outgoing.flush()


def receive() -> dict[str, Any] | None:
    line = _incoming.readline()
    return dict(json.loads(line.decode("utf-8", "surrogateescape"))) if line else None


def ask(question: str, **args: Any) -> Any:
    with _asking:
        send({"ask": question, "args": args})
        answer = receive()
    if answer is None:
        os._exit(1)
    if "error" in answer:
        raise Refused(answer["error"])
    return answer["result"]


class _Printer(io.TextIOBase):
    """Sends what plugins print to playc, which owns the terminal, in whole lines."""

    encoding = "utf-8"
    pending = ""

    def write(self, text: str) -> int:
        lines, newline, self.pending = (self.pending + text).rpartition("\n")
        if newline:
            ask("print", text=lines)
        return len(text)


def take_over_streams() -> None:
    """Keeps plugins, and the programs that they start, off the line."""
    global _incoming
    duplicate, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.dup2(2, 1)
    _incoming = os.fdopen(duplicate, "rb")
    sys.stdout = _Printer()
