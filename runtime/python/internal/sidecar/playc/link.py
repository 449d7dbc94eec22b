"""The line to playc: one JSON message a line. playc makes a call, and answers questions until the result comes."""

from __future__ import annotations

import io
import json
import os
import sys
import threading
from typing import IO, Any


class Line:
    """What this process reads and writes."""

    incoming: IO[bytes]
    outgoing: IO[bytes]
    owner = 0  # a process that a plugin forks must keep off the line
    asking = threading.RLock()
    muted = False


def connect(incoming: int, outgoing: int) -> None:
    Line.incoming, Line.outgoing, Line.owner = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"), os.getpid()


def disconnect() -> None:
    Line.incoming.close()
    Line.outgoing.close()
    Line.owner = 0


def hang_up() -> None:
    """Closes every file, and the line last. The system would do that only once it has freed the memory, which playc need not wait for."""
    line = Line.outgoing.fileno()
    os.closerange(3, line)
    os.closerange(line + 1, 1024)
    os.close(line)


def send(message: dict[str, Any]) -> None:
    Line.outgoing.write(json.dumps(message).encode() + b"\n")
    Line.outgoing.flush()


def receive() -> dict[str, Any] | None:
    line = Line.incoming.readline()
    return dict(json.loads(line.decode("utf-8", "surrogateescape"))) if line else None


def ask(question: str, **args: Any) -> Any:
    from ansible.errors import AnsibleConnectionFailure, AnsibleError

    if Line.owner != os.getpid() or Line.muted:
        raise AnsibleError("A process that a plugin has started cannot reach playc's variables or connections.")
    with Line.asking:
        send({"ask": question, "args": args})
        answer = receive()
    if answer is None:
        os._exit(1)
    if "error" in answer:
        raise (AnsibleConnectionFailure if answer["unreachable"] else AnsibleError)(answer["error"])
    return answer["result"]


def tell(notice: str, text: str) -> None:
    """Sends text that playc is to show. It takes no answer, so any thread may send it at any time."""
    if Line.muted:
        return
    if Line.owner != os.getpid():
        sys.stderr.write(text)
        return
    with Line.asking:
        send({"tell": notice, "text": text})


class Stdout(io.TextIOBase):
    """Sends what plugins display to playc, which owns the terminal."""

    encoding = "utf-8"
    terminal = False

    def write(self, text: str) -> int:
        tell("print", text)
        return len(text)

    def isatty(self) -> bool:
        return self.terminal
