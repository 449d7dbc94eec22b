"""Recognises the differences that docs/differences.md lists. A rule quotes that page, and counts only while the page says so."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .compare import Difference
from .sides import TOOLS, Outcome
from .task import Task

PAGE = (TOOLS.parent / "docs/differences.md").read_text()
WRITE_IN_PLACE = "archive assemble htpasswd mount sudoers yum_repository"


@dataclass
class Case:
    task: Task
    difference: Difference
    want: Outcome
    got: Outcome

    def only(self, *fields: str) -> bool:
        """Nothing differs but these fields of files."""
        return all(path.rpartition(".")[2] in fields for path, _, _ in self.difference.places)

    def values(self, field: str) -> list[tuple[Any, Any, Any]]:
        """Gives the field at the start, under the reference and under the engine, for each file in which it differs."""
        places = [(path.removesuffix(f".{field}"), want, got) for path, want, got in self.difference.places if path.endswith(f".{field}")]
        start = self.got.before  # A link `t` leads to `t.real`.
        return [(start.get(name + ".real" * (f"{name}.real" in start), {}).get(field, ...), want, got) for name, want, got in places]

    def texts(self, explains: Callable[[str, str, str], Any]) -> bool:
        """Only texts differ, each in a way that is explained."""
        triples = self.values("text")
        return bool(triples) and self.only("text", "mtime") and all(... not in triple and explains(*triple) for triple in triples)

    def says(self, words: str) -> bool:
        """The side that failed gave this reason."""
        return any(side.gave_up and words in str(side.result.get("msg")) for side in (self.want, self.got))

    def has_link(self) -> bool:
        return any("link" in spec for spec in self.task.files.values())

    def unprivileged(self) -> bool:
        return "become_user" in self.task.modes


Rule = Callable[[Case], Any]
RULES: list[tuple[str, str, str, Rule]] = []


def rule(modules: str, kinds: str, quote: str) -> Callable[[Rule], Rule]:
    def add(covers: Rule) -> Rule:
        if quote in PAGE:
            RULES.append((modules, kinds, quote, covers))
        return covers

    return add


def listed_as(case: Case) -> str:
    """Gives the quote of the rule that covers a difference, or nothing."""
    for modules, kinds, quote, covers in RULES:
        if (modules == "*" or case.task.module in modules.split()) and case.difference.kind in kinds.split() and covers(case):
            return quote
    return ""


@rule("*", "debris", "A task that fails before its file is in place leaves nothing behind")
def nothing_left(c: Case) -> bool:
    return c.got.after == c.got.before


@rule("*", "tree", "An ordinary user who replaces a file keeps its mode")
def mode_kept(c: Case) -> bool:
    def plain(mode: str) -> str:
        return mode.replace("s", "x").replace("S", "-")

    symbolic = re.search("[-+=]", str(c.task.args.get("mode", "")))
    owners = {entry["owner"] for entry in c.got.before.values() if isinstance(entry, dict) and "text" in entry}
    kept = all(plain(want) == got if old is ... else plain(old) == plain(got) or symbolic and owners != {"1:1"} for old, want, got in c.values("mode"))
    return c.unprivileged() and c.only("mode", "posix_acl_access") and kept


@rule("copy template", "tree", "A file in the place of a link gets the mode of any new file")
def link_replaced(c: Case) -> bool:
    return c.unprivileged() and c.only("mode") and all((want, got) == ("-rw-r-xr--", "-rw-r--r--") for _, want, got in c.values("mode"))


@rule(WRITE_IN_PLACE, "tree lenient refusal", "needs the right to write the folder, not the file, and owns the new file")
def replaced_whole(c: Case) -> bool:
    if c.difference.kind == "tree":
        return c.unprivileged() and c.only("owner") and all(got.startswith("1:") for _, _, got in c.values("owner"))
    return c.unprivileged() and (c.says("Permission denied") or c.says("Problems handling file"))


@rule("lineinfile authorized_key known_hosts htpasswd pam_limits", "tree", "a new line after a last line that has no line end")
def line_ended(c: Case) -> bool:
    def explains(old: str, want: str, got: str) -> bool:
        last = old.rpartition("\n")[2]
        joined = want.replace("\n", "") == got.replace("\n", "") or c.task.twice and re.search(re.escape(last) + ".", want)
        return bool(last and joined and last + "\n" in got)

    return c.texts(explains)


@rule("htpasswd pam_limits", "tree", "write nothing when they say ok")
def not_rewritten(c: Case) -> bool:
    same_entries = all(want.split() == got.split() for _, want, got in c.values("text"))
    return c.only("text", "mtime") and same_entries and [old == got for old, _, got in c.values("mtime")] == [True]


@rule("pam_limits", "tree debris", "`pam_limits` gives a new line no other line's comment")
def own_comment(c: Case) -> bool:
    return c.texts(lambda _, want, got: re.sub("\t#.*", "", want) == re.sub("\t#.*", "", got))


def entries(text: str) -> list[str]:
    """Gives the key, or else the whole, of each line of an authorized_keys file."""
    return [key[0] if (key := re.search(r"AAAA\S+", line)) else line for line in text.splitlines()]


def same_lines(old: str, want: str, got: str) -> bool:
    return len(set(entries(old))) < len(entries(old)) and set(want.splitlines()) == set(got.splitlines())


@rule("authorized_key", "tree diff", "`authorized_key` keeps repeated comments")
def repeats_kept(c: Case) -> bool:
    return c.texts(same_lines)


@rule("authorized_key", "tree", "changes no owner or mode through a link unless `follow` is set")
def link_not_followed(c: Case) -> bool:
    behind = [path for path, _, _ in c.difference.places if re.search(r"\.real\.(mode|owner)$", path)]
    old = next((entry["text"] for name, entry in c.got.before.items() if name.endswith(".real")), "")
    texts = c.values("text")
    explained = len(behind) + len(texts) == len(c.difference.places) and all(same_lines(old, want, got) for _, want, got in texts)
    return explained and bool(behind) and not c.task.args.get("follow")


@rule("authorized_key", "tree changed", "removes an earlier and less restricted line of the task's key")
def rival_removed(c: Case) -> bool:
    old = [key for spec in c.task.files.values() for key in entries(spec.get("text", ""))]
    repeated = any(key.startswith("AAAA") and old.count(key) > 1 for key in entries(c.task.args["key"]))
    only_removed = all(set(got.split()) <= set(want.split()) for _, want, got in c.values("text"))
    return repeated and not c.want.result["changed"] and only_removed


@rule("sysctl", "tree changed", "`sysctl` keeps the last value of a repeated parameter")
def last_value(c: Case) -> bool:
    def rest(text: str) -> str:
        return re.sub("vm.swappiness.*", "", text)

    repeated = any(spec.get("text", "").count("vm.swappiness") > 1 for spec in c.task.files.values())
    named = c.task.args["name"] == "vm.swappiness"
    return repeated and (named and c.only("changed") or c.only("text", "mtime") and all(named or rest(want) == rest(got) for _, want, got in c.values("text")))


@rule("acl", "tree changed", "`acl` with `recursive` changes the tree if any file differs")
def whole_tree(c: Case) -> bool:
    return "recursive" in c.task.args and (c.task.twice or c.got.result["changed"]) and not c.want.result["changed"]


@rule("acl", "changed", "`acl` with `follow: false` on a link changes nothing, and says so")
def link_passed_over(c: Case) -> bool:
    return c.task.args.get("follow") is False and "link" in c.task.files["t"] and not c.got.result["changed"]


@rule("fetch copy", "tree", "Fetched and installed files are no more readable than their source")
def private_source(c: Case) -> bool:
    sources = [spec["mode"] for name, spec in c.task.files.items() if name.startswith("s") and "text" in spec]
    modes = c.values("mode")
    return c.only("mode") and 0o600 in sources and all(old is ... and (want, got) == ("-rw-r--r--", "-rw-------") for old, want, got in modes)


@rule("mount", "tree value", "`mount` makes no empty fstab, nor a backup of one")
def no_empty_table(c: Case) -> bool:
    return not c.task.files and all(isinstance(want, dict) and want["text"] == "" and got is ... for _, want, got in c.difference.places)


@rule("ini_file", "tree", "`ini_file` makes no folder for a file that it does not write")
def no_empty_folder(c: Case) -> bool:
    return all(path in ("no", "no/such") and got is ... for path, _, got in c.difference.places)


@rule("git_config", "tree changed", "`git_config` knows a value that ends in a space")
def padded_value(c: Case) -> bool:
    return c.task.twice and str(c.task.args.get("value")).endswith(" ") and not c.got.result["changed"]


@rule("unarchive", "changed", "a zip with an `owner` or `group` that has no name, or into a set-group-id folder")
def zip_converges(c: Case) -> bool:
    odd = 4242 in (c.task.args.get("owner"), c.task.args.get("group")) or c.task.files["t"]["mode"] & 0o2000
    return bool(odd) and "s.zip" in c.task.files and c.task.twice and not c.got.result["changed"]


@rule("unarchive", "lenient", "`unarchive` with `mode` or `owner` and options that rename members")
def members_renamed(c: Case) -> bool:
    return "extra_opts" in c.task.args and c.says("exploded file")


@rule("archive", "tree lenient", "`archive` with `remove` removes the links that it packed")
def links_removed(c: Case) -> bool:
    only_links = all(isinstance(want, dict) and "link" in want and got is ... for _, want, got in c.difference.places)
    return "remove" in c.task.args and c.has_link() and (only_links or c.says("Error deleting"))


@rule("assemble", "lenient keys", "`assemble` runs no `validate` in check mode")
def no_validation(c: Case) -> bool:
    return "check_mode" in c.task.modes and (c.says("failed to validate") or c.only("validation"))


@rule("copy", "refusal", "`copy` of a folder over a file, with `remote_src`")
def folder_over_file(c: Case) -> bool:
    return c.says("Cannot copy the directory")


@rule("copy", "tree changed", "`copy` of a tree with `remote_src` copies its links")
def links_copied(c: Case) -> bool:
    only_links = all(want is ... and isinstance(got, dict) and "link" in got for _, want, got in c.difference.places)
    converges = c.task.twice and c.only("changed") and not c.got.result["changed"]
    return "remote_src" in c.task.args and c.has_link() and (only_links or converges)


@rule("copy", "tree", "`content` that is copied into a link to a folder is named `content`")
def content_named(c: Case) -> bool:
    sides = [next(value for value in pair if value is not ...) for _, *pair in c.difference.places]
    return "content" in c.task.args and "t.real/content" in c.got.after and len(sides) == 2 + 2 * c.task.twice and all(side == sides[0] for side in sides)


@rule("htpasswd", "tree", "`htpasswd` gives `mode` and `owner` to the file that it writes, also through a link")
def guarded_through_link(c: Case) -> bool:
    asked = {"mode", "owner", "group"} & set(c.task.args)
    return bool(asked) and all(path in ("t.real.mode", "t.real.owner") for path, _, _ in c.difference.places)


@rule("uri", "tree value", "`uri` saves the body of an expected error status")
def error_body_saved(c: Case) -> bool:
    saved = all(want == "" and got == "a status\n" for _, want, got in c.values("text"))
    return c.got.result["status"] >= 400 and c.only("text", "mtime", "size") and saved


@rule("ini_file", "tree lenient", "`ini_file` with `values` where one is repeated")
def repeated_value(c: Case) -> bool:
    def without_bare(text: str) -> str:
        return re.sub(f"(?m)^{c.task.args.get('option')}\n", "", text)

    bare = c.values("text") and c.only("text", "mtime") and all(without_bare(want) == without_bare(got) for _, want, got in c.values("text"))
    return "values" in c.task.args and (c.says("NoneType found") or bool(bare) and "allow_no_value" in c.task.args)


@rule("file", "refusal", "`file` with `state: directory` on `name/` where `name` is a file")
def file_as_folder(c: Case) -> bool:
    return c.task.args["path"].endswith("/") and c.says("File exists")


@rule("get_url uri", "value keys", "A `HEAD` request stays one along a redirect")
def head_kept(c: Case) -> bool:
    head = c.task.args.get("method") == "HEAD" and c.task.args.get("follow_redirects") == "urllib2"
    checked = c.task.module == "get_url" and "check_mode" in c.task.modes and c.only("checksum_src")
    return bool(re.search("/moved/|/cookie", c.task.args["url"])) and (head or checked)


@rule("known_hosts", "tree", "`known_hosts` without a key leaves the file its owner and mode")
def hosts_keep_owner(c: Case) -> bool:
    return not c.task.args.get("key") and c.only("owner", "mode") and all(old == got for old, _, got in c.values("owner") + c.values("mode"))


@rule("copy", "tree", "leaves the mode of the source alone")
def source_kept(c: Case) -> bool:
    return "validate" in c.task.args and c.only("mode") and all(old == got for old, _, got in c.values("mode")) and c.difference.places[0][0].startswith("s")


@rule("ini_file", "tree", "adds no bare key on a second run")
def no_bare_key(c: Case) -> bool:
    added = str(c.task.args.get("option"))
    return c.task.twice and c.texts(lambda _, want, got: sorted(want.split()) == sorted([*got.split(), added]))
