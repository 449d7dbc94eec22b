"""One call of a module with the state that it starts from, and the choices that generators share."""

import json
from dataclasses import dataclass, field
from random import Random
from typing import Any

Json = dict[str, Any]
LINES = ["Port 22", "#Port 22", "Port 2222", "  port 22 ", "", "# comment", "key=value", "key = other", "Match User é", "\tx.y[0]", "end"]


@dataclass
class Task:
    """One call of a module, with the state that it starts from. `@/` in a text is its folder."""

    number: int
    rng: Random
    module: str
    args: Json = field(default_factory=dict)
    files: dict[str, Json] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)  # Shell commands, run after the files are made.
    keywords: Json = field(default_factory=dict)
    modes: Json = field(default_factory=dict)  # Keywords that an earlier run of the task lacks.
    twice: bool = False  # The task has already run once.
    elsewhere: list[str] = field(default_factory=list)  # Files outside its folder that the task may write.

    def pick(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def maybe(self, p: float, **options: list[Any]) -> None:
        """Gives each argument one of its values, with probability p."""
        self.args.update({name: self.pick(*values) for name, values in options.items() if self.chance(p)})

    def text(self, lines: list[str]) -> str:
        end: str = self.pick(*["\n"] * 9, "\r\n")
        chosen = self.rng.choices(lines, k=self.pick(0, 1, 2, 3, 4, 6))
        return end.join(chosen) + (end if chosen and self.chance(0.85) else "")

    def file(self, name: str, text: str) -> None:
        self.files[name] = {"text": text, "mode": self.pick(0o644, 0o644, 0o600, 0o755, 0o444, 0o4755), "uid": self.pick(0, 0, 0, 1)}

    def folder(self, name: str) -> None:
        self.files[name] = {"mode": self.pick(0o755, 0o755, 0o700, 0o2775), "uid": self.pick(0, 0, 1)}

    def tree(self, name: str) -> None:
        self.folder(name)
        self.folder(f"{name}/sub")
        for member in "a.conf", "b.log", ".hidden", "sub/c.conf", "sub/d e.txt":
            if self.chance(0.6):
                self.file(f"{name}/{member}", self.text(LINES))
        if self.chance(0.3):
            self.folder(f"{name}/empty")
        if self.chance(0.3):
            self.files[f"{name}/link"] = {"link": self.pick("a.conf", "sub", "nowhere")}

    def target(self, text: str, name: str = "t", odds: str = "ffffffff--ldbhp") -> str:
        """Makes a file, nothing, a link, folder, broken link, hard link or missing parent. Returns its path."""
        match self.pick(*odds):
            case "f":
                self.file(name, text)
            case "l":
                self.file(f"{name}.real", text)
                self.files[name] = {"link": f"{name}.real"}
            case "h":
                self.file(name, text)
                self.files[f"{name}.hard"] = {"hard": name}
            case "d":
                self.tree(name)
            case "D":
                self.tree(f"{name}.real")
                self.files[name] = {"link": f"{name}.real"}
            case "b":
                self.files[name] = {"link": "nowhere"}
            case "p":
                return f"@/no/such/{name}"
        return f"@/{name}"

    def permissions(self) -> None:
        self.maybe(0.4, mode=["0644", "0600", "755", 0o640, "u=rw,g=r,o=", "a+x", "go-rwx", "u=rwX,go=rX", "2750", "g+s", "o=g"])
        self.maybe(0.2, owner=["root", "daemon", "1", 4242], group=["root", "daemon", 4242])

    def edits(self) -> None:
        self.permissions()
        self.maybe(0.12, backup=[True])
        if self.module != "ini_file":
            self.maybe(0.08, validate=["test -f %s", "grep -q Port %s"])

    def placed(self, value: Any) -> Any:
        """Fills in the task's folder."""
        return json.loads(json.dumps(value).replace("@/", f"/srv/{self.number}/"))

    def __str__(self) -> str:
        files = {name: {**spec, "mode": f"{spec['mode']:o}"} if "mode" in spec else spec for name, spec in self.files.items()}
        return f"{self.module}: {self.args} {self.modes or ''}{' (second run)' * self.twice}\n  from {files} {self.setup or ''}"
