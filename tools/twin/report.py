"""Prints the differences, grouped, and the totals."""

from collections import Counter, defaultdict
from typing import Any

from .compare import Difference

KINDS = {
    "tree": "the files differ, silently",
    "value": "a value differs, silently",
    "changed": "`changed` or `skipped` differs",
    "refusal": "only the engine fails",
    "lenient": "only the reference fails",
    "debris": "both fail, and leave different files",
    "keys": "a result has other keys",
    "diff": "--diff shows something else",
}


def describe(path: str, want: Any, got: Any) -> str:
    want_text, got_text = ("(missing)" if value is ... else repr(value)[:300] for value in (want, got))
    return f"{path}: reference {want_text}, engine {got_text}"


def report(found: list[tuple[str, Difference | None]], both_fail: int, examples: int) -> bool:
    """Takes each case's family and difference. Returns whether any difference is not a listed one."""
    listed = Counter(d.listed for _, d in found if d and d.listed)
    differences = [d for _, d in found if d and not d.listed]
    for kind, meaning in KINDS.items():
        groups = defaultdict(list)
        for difference in differences:
            if difference.kind == kind:
                groups[difference.group].append(difference)
        if groups:
            print(f"\n== {kind}: {meaning} ({sum(map(len, groups.values()))})")
        for name, members in sorted(groups.items()):
            members.sort(key=lambda difference: len(difference.case))
            print(f"{name}  [{','.join(str(member.number) for member in members[:8])}{', ...' * (len(members) > 8)}]")
            for member in members[:examples]:
                print("\n".join(f"  {line}" for line in [member.case, *(describe(*place) for place in member.places[:4])]))
    if listed:
        print(f"\n== listed in docs/differences.md ({listed.total()})")
    for quote, count in listed.most_common():
        print(f"{count:4} {quote}")
    totals, differing = Counter(name for name, _ in found), Counter(name for name, d in found if d and not d.listed)
    print("\nequal or listed:", "  ".join(f"{name} {total - differing[name]}/{total}" for name, total in totals.items()))
    equal = len(found) - len(differences) - listed.total()
    print(f"{equal} equal, {listed.total()} listed, {len(differences)} differ; both sides fail {both_fail}")
    return bool(differences)
