"""Finds where two outcomes differ, and of which kind the difference is."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .expressions import Expression
from .inside import masked
from .sides import Outcome
from .task import Json, Task

Place = tuple[str, Any, Any]  # A path into the outcomes, with the reference's value and the engine's.


@dataclass
class Difference:
    kind: str
    group: str
    number: int
    case: str
    places: list[Place]
    listed: str = ""  # The words of docs/differences.md that cover it.


def unequal(want: Any, got: Any, path: str = "") -> Iterator[Place]:
    """Yields the deepest places where two values differ. `...` stands for a missing key."""
    if isinstance(want, dict) and isinstance(got, dict):
        for key in sorted({*want, *got}):
            yield from unequal(want.get(key, ...), got.get(key, ...), f"{path}.{key}" if path else key)
    elif repr(want) != repr(got):
        yield path, want, got


UNSTABLE = {"msg", "invocation", "warnings", "deprecations", "exception", "diff", "start", "end", "delta", "elapsed", "atime", "mtime", "ctime",
            "inode", "dev", "version", "blocks", "disk_usage_bytes", "extract_results"}  # fmt: skip
UNORDERED = {"archived", "expanded_paths", "expanded_exclude_paths", "directories", "files"}  # In the file system's order.


def steady(value: Any) -> Any:
    """Drops the wording, times and numbers that no two runs share, and keys found files by path."""
    if isinstance(value, dict):
        return {key: steady(sorted(item, key=str) if key in UNORDERED and item else item) for key, item in value.items() if key not in UNSTABLE}
    if isinstance(value, list) and value and all(isinstance(item, dict) and "path" in item for item in value):
        return {"count": len(value), **{os.path.basename(item["path"]): steady(item) for item in value}}
    return masked(value) if isinstance(value, str) else value


def shown_diff(result: Json) -> list[Any]:
    diffs = result.get("diff") or []
    pairs = [[steady(diff.get(side) or "") for side in ("before", "after")] for diff in (diffs if isinstance(diffs, list) else [diffs])]
    return [pair for pair in pairs if pair[0] != pair[1]] if result.get("changed") else []


def compare_task(task: Task, want: Outcome, got: Outcome) -> Difference | None:
    results = [want.result, got.result]
    failed = [want.gave_up, got.gave_up]
    status = [{key: bool(result.get(key)) for key in ("changed", "skipped")} for result in results]
    if task.module in ("copy", "template", "unarchive", "assemble", "get_url"):  # Here `src` may name a temporary file.
        results = [{**result, "src": None} for result in results]
    if task.module == "archive":
        results = [{**result, "size": None} for result in results]
    values = list(unequal(*map(steady, results)))
    found: dict[str, list[Place]] = {"debris" if all(failed) else "tree": list(unequal(want.after, got.after))}
    if failed[0] != failed[1]:
        found = {"lenient" if failed[0] else "refusal": [("msg", *(result.get("msg", ...) for result in results))]}
    elif failed[0]:
        found["value"] = [place for place in values if place[0] in ("failed", "rc", "stdout", "status") and ... not in place]
    else:
        found["changed"] = list(unequal(status[0], status[1]))
        found["value"] = [place for place in values if ... not in place]
        found["keys"] = [place for place in values if ... in place]
        found["diff"] = list(unequal(shown_diff(results[0]), shown_diff(results[1]), "diff")) if "diff" in task.modes else []
    kind = next((kind for kind in found if found[kind]), None)
    if kind is None:
        return None
    fields = sorted({path.rpartition(".")[2] if ... not in pair or kind not in ("tree", "debris") else "presence" for path, *pair in found[kind]})
    if kind in ("lenient", "refusal"):
        fields = [re.sub(r"/\S*|\d+", "_", str(results[failed[1]].get("msg")))[:50]]
    return Difference(kind, f"{task.module}: {' '.join(fields[:4])}", task.number, str(task), found[kind])


def compare_expression(expression: Expression, want: Outcome, got: Outcome) -> Difference | None:
    if want.failed == got.failed and (want.failed or repr(want.value) == repr(got.value) or " at 0x" in str(want.value)):
        return None
    if re.search("union|intersect|difference", expression.text) and sorted(str(want.value)) == sorted(str(got.value)):
        return None  # The order of a set is not promised, and with strings changes from run to run.
    kind = "value" if want.failed == got.failed else "lenient" if want.failed else "refusal"
    values = [str(o.value).rpartition("`: ")[2][-160:] if o.failed else o.value for o in (want, got)]
    return Difference(kind, expression.form, expression.number, str(expression), [("value", values[0], values[1])])
