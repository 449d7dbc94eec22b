"""Runs one play on each side, each in a sandbox of its own."""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .task import Json

TOOLS = Path(__file__).resolve().parent.parent
ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "USER": "root", "LOGNAME": "root", "LANG": "C.UTF-8", "TZ": "UTC",
    "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3", "ANSIBLE_PIPELINING": "1", "PLAYC_UNSUPPORTED": "when-reached",
}  # fmt: skip


@dataclass
class Outcome:
    failed: bool
    value: Any  # The expression's value, the task's result, or the error.
    before: Json  # The task's files.
    after: Json

    @property
    def result(self) -> Json:
        return {"failed": True, "msg": self.value} if self.failed else self.value

    @property
    def gave_up(self) -> bool:
        """The task failed, or would have but for `failed_when`."""
        return bool(self.result.get("failed") or "failed_when_suppressed_exception" in self.result)


def run(stage: Path, engine: Path, numbers: list[int], env: dict[str, str]) -> dict[int, Outcome]:
    command: list[str | Path] = [TOOLS / "sandbox", sys.executable, "-m", "tools.twin.inside", stage, engine]
    report = json.loads(subprocess.check_output(command, env=ENVIRONMENT | env, cwd=TOOLS.parent, stdin=subprocess.DEVNULL))
    outcomes = {}
    for line in re.finditer(r"^(ok|failed): \[box\] (?:=> )?\(item=(\d+)\) => ", report["stdout"], re.MULTILINE):
        result, _ = json.JSONDecoder().raw_decode(report["stdout"], line.end())
        outcomes[int(line[2])] = Outcome(line[1] == "failed", result.get("msg"), report["before"].get(line[2], {}), report["after"].get(line[2], {}))
    if missing := set(numbers) - set(outcomes):
        sys.exit(f"twin: {engine} gave no answer for case {min(missing)}:\n{report['stdout'][-1500:]}{report['stderr'][-1500:]}")
    return outcomes


def run_both(engine: Path, screen: bool, play: Json, numbers: list[int], states: dict[int, Json]) -> list[tuple[Outcome, Outcome]]:
    """Returns the reference's outcome and the engine's for each case. Case N leaves its answer in the variable vN."""
    reference = Path(subprocess.check_output([TOOLS / "reference"], text=True).strip())
    python = str(reference / "python")
    play = {"hosts": "all", "gather_facts": False, "ignore_errors": True, **play, "vars": {"reference_python": python, **play.get("vars", {})}}
    play["tasks"].append({"debug": {"msg": "{{ lookup('vars', 'v' ~ item) }}"}, "loop": numbers})
    with tempfile.TemporaryDirectory(prefix="twin-") as tmp:
        stage = Path(tmp)
        (stage / "play.yml").write_text(json.dumps([play], ensure_ascii=False))
        (stage / "states.json").write_text(json.dumps(states))
        got = run(stage, engine, numbers, {"PLAYC_PYTHON": "none"})
        if screen:
            want = run(stage, engine, numbers, {"PLAYC_PYTHON": python, "PLAYC_NATIVE": "0"})
        else:
            want = run(stage, reference / "ansible-playbook", numbers, {})
    return [(want[number], got[number]) for number in numbers]
