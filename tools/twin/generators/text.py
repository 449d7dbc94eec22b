"""Modules that edit any text file."""

from ..task import LINES, Task

PATTERNS = ["^Port", "^#?Port ", r"^(\s*)port (\d+)", "^key ?=(.*)$", "22$", "(?i)^PORT", "nothing", "^$", ".*", "^# ", r"\bend\b", "é", r"^(?!#).*22"]
INI = ["[main]", "[main]", "[other]", "[ main ]", "[a b] ; note", "key = 1", "key=2", "Key = 3", "# key = 4", ";key=5", "flag", "key =", "keys = 6", "  key = 7", "", "# note"]


def position(t: Task) -> None:
    t.maybe(0.5, **t.pick({"insertafter": [*PATTERNS, "EOF", "EOF"]}, {"insertbefore": [*PATTERNS, "BOF", "BOF"]}))


def lineinfile(t: Task) -> None:
    t.args.update(path=t.target(t.text(LINES)), line=t.pick(*LINES, "new", "two\nlines", "a\\tb", 8080, "ends\n"))
    t.maybe(0.7, **t.pick(*[{"regexp": PATTERNS}] * 4, {"search_string": ["Port", "x.y[0]", "22", "nothing"]}))
    if "regexp" in t.args and t.chance(0.25):
        t.args.update(backrefs=True, line=t.pick(r"\g<0> # seen", r"\1port 1", "new", r"a\tb\n"))
    position(t)
    t.maybe(0.2, state=["absent"], create=[True], firstmatch=[True])
    t.edits()


def blockinfile(t: Task) -> None:
    begin, end = "# BEGIN ANSIBLE MANAGED BLOCK", "# END ANSIBLE MANAGED BLOCK"
    t.args["path"] = t.target(t.text([*LINES, *[f"{begin}\none\n{end}"] * 3, begin, end]))
    t.maybe(0.95, block=["one", "one\n", "one\ntwo\n", "  é\n\n", "", "a\r\nb", r"\1 \n", "\nx"])
    position(t)
    t.maybe(0.2, state=["absent"], create=[True], append_newline=[True], prepend_newline=[True], marker=["<!-- {mark} -->", "# {mark} x", "# fixed"])
    t.maybe(0.05, marker_begin=["start"], marker_end=["stop"])
    t.edits()


def replace(t: Task) -> None:
    t.args.update(path=t.target(t.text(LINES) + t.text(LINES)), regexp=t.pick(*PATTERNS, r"\s+$", r"(?P<n>\d+)", "x*", r"\n\n+", "^", r"(#)?Port", r"(?s)Port.*end"))
    t.maybe(0.9, replace=["new", "", r"\1", r"# \g<0>", r"a\nb", "$1", r"\\", "Port 22", 5])
    t.maybe(0.2, after=["Port", "# comment", "^key", "nothing"], before=["end", "key", "22$"])
    t.edits()


def ini_file(t: Task) -> None:
    t.args["path"] = t.target(t.text(INI) + "\n" + t.text(INI))
    t.maybe(0.9, section=["main", "main", "main", "other", "new", "a b"], option=["key", "key", "key", "Key", "flag", "new"])
    t.maybe(0.9, **t.pick(*[{"value": ["1", 2, "", True, "a = b", "é ; c", 1.5]}] * 3, {"values": [["1", "2"], ["2", "9", "2"], []]}))
    t.maybe(0.2, state=["absent"], exclusive=[False], no_extra_spaces=[True], allow_no_value=[True])
    t.maybe(0.08, create=[False], ignore_spaces=[True], modify_inactive_option=[False], follow=[True], section_has_values=[[{"option": "key", "value": "1"}]])
    t.edits()


def git_config(t: Task) -> None:
    t.args.update(scope="file", file=t.target("[user]\n" + t.text(["name = Ann", "name = Bob", "email = a", "[core]", "bare"]), odds="ffff-l"), name=t.pick("user.name", "core.bare", "a.B c.d"))
    t.maybe(0.9, value=["Ann", "", "-x", "a\"b # c", True, 5, " pad "])
    t.maybe(0.25, state=["absent"], add_mode=["add"])


def patch(t: Task) -> None:
    t.file("s.diff", t.pick("--- a/t\n+++ b/t\n", "--- t\n+++ t\n") + "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n")
    dest = t.target(t.pick(*["one\ntwo\nthree\n"] * 3, "one\n2\nthree\n", "zero\none\ntwo\nthree\n", "one\n  two\nthree\n", "other\n"), odds="fffffffh-")
    t.args.update(src="@/s.diff", **t.pick({"dest": dest}, {"basedir": "@/", "strip": t.pick(0, 1)}))
    t.maybe(0.25, state=["absent"], remote_src=[True], backup=[True], binary=[True], ignore_whitespace=[True])
