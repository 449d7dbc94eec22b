"""Values as they travel. What JSON lacks is {"$": kind, "v": content}, as in values.go."""

from __future__ import annotations

import base64
import copy
import datetime
import pickle
from collections.abc import (
    Callable,
    ItemsView,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    Sequence,
    ValuesView,
)
from collections.abc import Set as AbstractSet
from typing import Any

from ansible.errors import AnsibleUndefinedVariable

from . import adapter, lazy, link


class Variables(dict[str, Any]):
    """A mapping of playc's, whose members are fetched when they are used. Ansible wants a real dict."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self._index = index
        self._names: dict[str, None] | None = None  # all that playc has, if that is known
        self._deleted: set[str] = set()
        self._fetched: dict[Any, Any] = {}  # as they came, and shared with copies

    @classmethod
    def of(cls, members: dict[str, Any]) -> Variables:
        """Returns variables that playc is never asked about."""
        variables = cls(-1)
        variables._names = {}
        variables.update(members)
        return variables

    def list_names(self) -> None:
        """Saves a question for each name that is not there. Setting up a connection tries dozens."""
        if self._names is None:
            names = link.ask("keys", mapping=self._index)
            self._names = dict.fromkeys(name if isinstance(name, str) else decode(name) for name in names)

    def __missing__(self, key: str) -> Any:
        may_exist = key not in self._deleted and (self._names is None or key in self._names)
        if not may_exist or not (found := self._fetched.get(key) or link.ask("member", mapping=self._index, key=encode(key))):
            raise KeyError(key)
        self._fetched[key] = found
        value = decode(found[0])
        if not adapter.in_template() and (reason := adapter.undefined_message(value)) is not None:
            raise AnsibleUndefinedVariable(reason)
        self[key] = value
        return value

    def __contains__(self, key: Any) -> bool:
        try:
            return self.get(key, self) is not self
        except AnsibleUndefinedVariable:
            return True

    def __iter__(self) -> Iterator[str]:
        names = decode(link.ask("keys", mapping=self._index)) if self._names is None else self._names
        return iter(dict.fromkeys([*(name for name in names if name not in self._deleted), *dict.keys(self)]))

    def __delitem__(self, key: str) -> None:
        self[key] = self[key]
        super().__delitem__(key)
        self._deleted.add(key)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self is other or isinstance(other, Mapping) and len(self) == len(other) and dict(self.items()) == dict(other.items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: Any) -> Any:
        merged = self.copy()
        merged.update(other)
        return merged

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        twin = self.copy()
        twin.update(copy.deepcopy(dict(dict.items(self)), memo))
        return twin

    def __reduce__(self) -> Any:
        return dict, (dict(self.items()),)

    def copy(self) -> Variables:
        twin = Variables(self._index)
        twin._names, twin._deleted, twin._fetched = self._names, set(self._deleted), self._fetched
        twin.update(dict.items(self))
        return twin

    __copy__ = copy

    def get(self, key: str, default: Any = None) -> Any:
        return Mapping.get(self, key, default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        return MutableMapping.setdefault(self, key, default)

    def pop(self, key: str, *default: Any) -> Any:
        return MutableMapping.pop(self, key) if key in self or not default else default[0]

    def keys(self) -> Any:
        return KeysView(self)

    def values(self) -> Any:
        return ValuesView(self)

    def items(self) -> Any:
        return ItemsView(self)


class Encoded:
    """A value that has been encoded already, while its templates could still be rendered."""

    def __init__(self, value: Any) -> None:
        self.value = encode(value, _as_object)


def render_member(index: int) -> Any:
    """Has playc render a template within a plugin's arguments."""
    return decode(link.ask("render", member=index))


def _member(index: int) -> Any:
    """Stands for such a template. Ansible's containers render it when it is read; before 2.19 playc's own do."""
    return adapter.as_trusted(f"{{{{ playc_member({index}) }}}}") if adapter.TAGGED else lazy.Unread(index, render_member)


def _encode_member(container: Any, written: Any, key: Any, other: Callable[[Any], Any]) -> Any:
    """Hands a template that the plugin has not read back as it came."""
    text = written[key]
    if isinstance(text, lazy.Unread):
        return {"$": "member", "v": text.index}
    if isinstance(text, str) and (unread := adapter.MEMBER.fullmatch(text)) and adapter.is_trusted(text):
        return {"$": "member", "v": int(unread[1])}
    return encode(container[key], other)


_holding: Callable[[Any], Any] = (lambda container: container) if adapter.TAGGED else lazy.holding

_DECODERS: dict[str, Callable[[Any], Any]] = {
    "trusted": adapter.as_trusted,
    "bytes": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
    "object": lambda pickled: pickle.loads(base64.b64decode(pickled)),  # only what a worker has pickled comes back so
    "omit": lambda _: adapter.OMIT,
    "undefined": adapter.undefined,
    "tuple": lambda items: tuple(decode(items)),
    "dict": lambda pairs: _holding({decode(key): decode(member) for key, member in pairs}),
    "mapping": Variables,
    "member": _member,
}


def decode(value: Any) -> Any:
    if isinstance(value, str):
        return adapter.as_data(value)
    if isinstance(value, list):
        return _holding([decode(item) for item in value])
    if isinstance(value, dict):
        if "$" in value:
            return _DECODERS[value["$"]](value["v"])
        return _holding({key: decode(member) for key, member in value.items()})
    return value


def _as_text(value: Any) -> Any:
    return encode(adapter.native(value))


def _as_object(value: Any) -> Any:
    """Lets a template read the attributes of an object, and hand it to another plugin."""
    try:
        return {"$": "object", "v": [type(value).__name__, str(value), base64.b64encode(pickle.dumps(value)).decode()]}
    except (pickle.PicklingError, TypeError, AttributeError):
        return _as_text(value)


def encode(value: Any, other: Callable[[Any], Any] = _as_text) -> Any:
    """other encodes what playc has no type for."""
    if value is adapter.OMIT:
        return {"$": "omit"}
    if (missing := adapter.undefined_message(value)) is not None:
        return {"$": "undefined", "v": missing}
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, str):
        return {"$": "trusted", "v": value} if adapter.is_trusted(value) else value
    if isinstance(value, bytes):
        return {"$": "bytes", "v": base64.b64encode(value).decode()}
    if isinstance(value, datetime.date):
        return {"$": "datetime", "v": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"$": "timedelta", "v": value.total_seconds()}
    if isinstance(value, Mapping):
        written = adapter.as_written(value)
        pairs = [(key, _encode_member(value, written, key, other)) for key in list(value)]
        if all(isinstance(key, str) and key != "$" for key, _ in pairs):
            return dict(pairs)
        return {"$": "dict", "v": [[encode(key), member] for key, member in pairs]}
    if isinstance(value, list):
        written = adapter.as_written(value)
        return [_encode_member(value, written, index, other) for index in range(len(value))]
    if isinstance(value, tuple):
        return {"$": "tuple", "v": [encode(item, other) for item in value]}
    if adapter.is_vaulted(value):
        return str(value)
    if isinstance(value, (Sequence, AbstractSet, Iterator, ValuesView)):
        return [encode(item, other) for item in value]
    return value.value if isinstance(value, Encoded) else other(value)


def ask(question: str, **args: Any) -> Any:
    return decode(link.ask(question, **encode(args)))
