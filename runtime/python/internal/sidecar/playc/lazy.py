"""Lists and dicts that render a member when it is read, for an ansible-core before 2.19, which has none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import yaml


class Unread:
    """A template among a plugin's arguments."""

    def __init__(self, index: int, render: Callable[[int], Any]) -> None:
        self.index, self.render = index, render


def _read(container: Any, plain: Any, key: Any) -> Any:
    member = plain.__getitem__(container, key)
    if isinstance(member, Unread):
        member = member.render(member.index)
        plain.__setitem__(container, key, member)
    return member


class Dict(dict[Any, Any]):
    def written(self) -> dict[Any, Any]:
        return dict(dict.items(self))

    def __getitem__(self, key: Any) -> Any:
        return _read(self, dict, key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())  # with dict's own, Python would copy the members without asking

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 - this is get

    def copy(self) -> Dict:
        return Dict(self.written())


class List(list[Any]):
    def written(self) -> list[Any]:
        return list.copy(self)

    def __getitem__(self, key: Any) -> Any:
        return List(self.written()[key]) if isinstance(key, slice) else _read(self, list, key)

    def __iter__(self) -> Iterator[Any]:
        index = 0
        while index < len(self):
            yield self[index]
            index += 1

    def __radd__(self, other: list[Any]) -> list[Any]:
        return other + list(self)

    def copy(self) -> List:
        return List(self.written())


def _after_reading(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **named: Any) -> Any:
        for container in args:
            if isinstance(container, (Dict, List)):
                for key in container if isinstance(container, Dict) else range(len(container)):
                    container[key]
        return method(*args, **named)

    return call


_SHARED = "pop __eq__ __ne__ __repr__ "
for _kind, _plain, _methods in (
    (Dict, dict, _SHARED + "items values popitem setdefault __or__ __ror__"),
    (List, list, _SHARED + "count index remove sort __add__ __mul__ __rmul__ __contains__ __reversed__ __lt__ __le__ __gt__ __ge__"),
):
    for _name in _methods.split():
        setattr(_kind, _name, _after_reading(getattr(_plain, _name)))

for _representer in (yaml.representer.SafeRepresenter, yaml.representer.Representer):
    _representer.add_representer(Dict, yaml.representer.SafeRepresenter.represent_dict)
    _representer.add_representer(List, yaml.representer.SafeRepresenter.represent_list)


def holding(container: list[Any] | dict[Any, Any]) -> Any:
    """Returns container, as a lazy one if it has to be."""
    if not any(isinstance(member, Unread) for member in (container.values() if isinstance(container, dict) else container)):
        return container
    return Dict(container) if isinstance(container, dict) else List(container)
