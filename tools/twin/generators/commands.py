"""Modules that run a program."""

from ..task import Task


def command(t: Task) -> None:
    t.tree("t")
    lines = ["echo a  b", "echo 'a  b' \"c\" d\\ e", "echo $HOME ~ ${NONE} '$HOME' ~daemon/x", "echo * > out", "pwd", "cat", "false", "no-such-program", "printf 'a\\r\\n\\nb\\n\\n'",
             "printf 'a\\fb\\013c'", "ls none", "touch made", "echo a # b", "echo a\necho b\n", "echo a=b c='d e'", "sh -c 'echo é >&2; exit 3'", "sh -c 'kill $$'", "echo a \\\n b", "./a.conf", " "]  # fmt: skip
    form = t.pick("cmd", "_raw_params", "_raw_params", "argv" if t.module == "command" else "cmd")
    t.args[form] = t.pick(["echo", "a  b", 1], ["printf", "%s|", "$HOME", "", "~", True], ["cat"]) if form == "argv" else t.pick(*lines)
    t.args["chdir"] = t.pick(*["@/t"] * 8, "@/t/sub/..", "@/none")
    t.maybe(0.15, creates=["a.conf", "@/t/*.log", "none", "link"], removes=["a.conf", "sub/*", "none"], stdin_add_newline=[False])
    t.maybe(t.args[form] in ("cat", ["cat"]), stdin=["in", "a\nb\n", 5])
    t.maybe(0.2, **({"executable": ["/bin/bash"]} if t.module == "shell" else {"strip_empty_ends": [False], "expand_argument_vars": [False]}))


def shell(t: Task) -> None:
    command(t)
