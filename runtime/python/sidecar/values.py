"""Values as they travel. What JSON lacks is {"$": kind, "v": content}, as in values.go."""

from __future__ import annotations

import base64
import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from . import adapter, link


class Variables(dict[str, Any]):
    """A mapping of playc's, whose members are fetched when they are used. Ansible wants a real dict."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self._index = index

    def __missing__(self, key: str) -> Any:
        found = link.ask("member", mapping=self._index, key=encode(key))
        if not found:
            raise KeyError(key)
        self[key] = value = decode(found[0])
        return value

    def __contains__(self, key: object) -> bool:
        return self.get(key, self) is not self  # type: ignore[call-overload]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*decode(link.ask("keys", mapping=self._index)), *dict.keys(self)]))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        return True

    def __deepcopy__(self, _: object) -> Variables:
        return self.copy()

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def keys(self) -> Any:
        return Mapping.keys(self)

    def values(self) -> Any:
        return Mapping.values(self)

    def items(self) -> Any:
        return Mapping.items(self)

    def copy(self) -> Variables:
        twin = Variables(self._index)
        dict.update(twin, dict.items(self))
        return twin


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "trusted": adapter.as_trusted,
    "bytes": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "omit": lambda _: adapter.OMIT,
    "undefined": adapter.undefined,
    "tuple": lambda items: tuple(decode(items)),
    "dict": lambda pairs: dict(decode(pairs)),
    "mapping": Variables,
}


def decode(value: Any) -> Any:
    if isinstance(value, str):
        return adapter.as_data(value)
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict):
        if "$" in value:
            return _DECODERS[value["$"]](value["v"])
        return {key: decode(member) for key, member in value.items()}
    return value


def encode(value: Any) -> Any:
    if value is adapter.OMIT:
        return {"$": "omit"}
    if (missing := adapter.undefined_message(value)) is not None:
        return {"$": "undefined", "v": missing}
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, str):
        return {"$": "trusted", "v": value} if "{" in value and adapter.is_trusted(value) else value
    if isinstance(value, bytes):
        return {"$": "bytes", "v": base64.b64encode(value).decode()}
    if isinstance(value, datetime.date):
        return {"$": "datetime", "v": value.isoformat()}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: encode(value[key]) for key in value}
        return {"$": "dict", "v": [[encode(key), encode(value[key])] for key in value]}
    if isinstance(value, tuple):
        return {"$": "tuple", "v": [encode(item) for item in value]}
    if isinstance(value, Iterable) and not hasattr(value, "vault") and not hasattr(value, "_ciphertext"):
        return [encode(item) for item in value]
    return encode(adapter.native(value))
