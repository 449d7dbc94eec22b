"""The command line."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from . import __doc__ as usage
from .compare import Difference, compare_expression, compare_task
from .expressions import expression_play, make_expression
from .forms import FORMS_BY_SORT, STATEMENTS
from .generators import MODULES, make_task, task_play
from .listed import Case, listed_as
from .report import report
from .sides import run_both

BATCH = 500  # Cases in a playbook: the reference slows down with the number of variables.
Verdict = tuple[str, Difference | None, bool]  # A case's family, its difference, and whether both sides fail.


def try_tasks(args: argparse.Namespace, numbers: list[int]) -> Iterator[Verdict]:
    if unknown := set(args.names) - set(MODULES):
        sys.exit(f"twin: no generator for {' '.join(sorted(unknown))}")
    tasks = [make_task(args.seed, number, args.names or list(MODULES)) for number in numbers]
    states = {t.number: t.placed({"files": t.files, "setup": t.setup, "elsewhere": t.elsewhere}) for t in tasks}
    for task, (want, got) in zip(tasks, run_both(args.engine, args.screen, task_play(tasks), numbers, states)):
        if difference := compare_task(task, want, got):
            difference.listed = listed_as(Case(task, difference, want, got))
        yield task.module, difference, want.gave_up and got.gave_up


def try_expressions(args: argparse.Namespace, numbers: list[int]) -> Iterator[Verdict]:
    forms = [form for group in (*FORMS_BY_SORT.values(), STATEMENTS) for form in group if any(word in form for word in args.names or [""])]
    if not forms or args.screen:
        sys.exit("twin: --screen is for modules" if forms else "twin: no form holds such a word")
    expressions = [make_expression(args.seed, number, forms) for number in numbers]
    for e, (want, got) in zip(expressions, run_both(args.engine, False, expression_play(expressions), numbers, {})):
        yield "awkward" if e.awkward else "ordinary", compare_expression(e, want, got), want.failed and got.failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="twin", description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["modules", "jinja"])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--engine", required=True, type=lambda path: Path(path).resolve(strict=True), metavar="BIN")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, help="cases (380 tasks, or 2000 expressions)")
    parser.add_argument("--only", type=lambda text: sorted({int(n) for n in text.split(",")}), metavar="N,M")
    parser.add_argument("--screen", action="store_true", help="compare with the engine's own Python bridge")
    parser.add_argument("--examples", type=int, default=1, help="cases to show of each group (1)")
    args = parser.parse_intermixed_args()
    numbers = args.only or list(range(args.count or (380 if args.what == "modules" else 2000)))
    attempt = try_tasks if args.what == "modules" else try_expressions
    verdicts = [verdict for start in range(0, len(numbers), BATCH) for verdict in attempt(args, numbers[start : start + BATCH])]
    return int(report([(name, d) for name, d, _ in verdicts], sum(both_fail for _, _, both_fail in verdicts), args.examples))


if __name__ == "__main__":
    sys.exit(main())
