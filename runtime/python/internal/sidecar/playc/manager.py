"""What plugins get when they ask a play or a task for its variable manager."""

from __future__ import annotations

from typing import Any

from .values import ask


class VariableManager:
    def __init__(self, delegated: dict[str, Any] | None = None) -> None:
        self._delegated = delegated or {}

    @property
    def extra_vars(self) -> Any:
        return ask("extra_vars")

    def get_vars(self, play: Any = None, host: Any = None, task: Any = None, **_: Any) -> Any:
        return ask("variables", host=host.get_name() if host else "")

    def get_delegated_vars_and_hostname(self, templar: Any, task: Any, variables: Any) -> tuple[dict[str, Any], str | None]:
        return ({"ansible_delegated_vars": self._delegated} if self._delegated else {}), task.delegate_to
