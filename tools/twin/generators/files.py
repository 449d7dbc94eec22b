"""Modules that place, move and look at whole files."""

from ..task import LINES, Task


def copy(t: Task) -> None:
    text = t.text(LINES)
    t.args["dest"] = t.target(t.pick(text, "old\n"), odds="ffff---lddDbhp") + t.pick(*[""] * 5, "/")
    if t.chance(0.35):
        t.args["content"] = t.pick(text, text, text, "", 5, True, {"b": 1, "a": [None, "é"]}, ["x", 1.5])
    else:
        t.args["src"] = t.target(text, "s", "fffffdddlD")
        if "s/sub" in t.files or "s.real/sub" in t.files:
            t.args["src"] += t.pick("", "/")
            t.maybe(0.3, directory_mode=["0750", "u=rwx,go="])
        t.maybe(0.4, remote_src=[True])
        t.maybe(0.12, mode=["preserve"], local_follow=[True, False])
    t.maybe(0.15, force=[False], follow=[True])
    t.edits()


def template(t: Task) -> None:
    parts = ["plain é", "{{ 1 + 1 }}", "{% if true %}", "  {% for i in [1, 2] %}\n  - {{ i }}\n  {% endfor %}", "{# note #}", "{{ none }}",
             "{{ [1, 'a', none, true] }}", "{{ {'k': 1.0} }}", "a {{- ' b ' -}} c", "{% raw %}{{ x }}{% endraw %}", "{{ 'a\\nb' }}", "", "{{ 'x\n' }}"]  # fmt: skip
    text = t.text(parts)
    header = t.pick(*[""] * 6, "#jinja2: trim_blocks: False\n", "#jinja2:lstrip_blocks:True\n")
    t.file("s.j2", header + text + "{% endif %}\n" * text.count("{% if"))
    t.args.update(src="@/s.j2", dest=t.target("old\n", odds="fff---lddbhp"))
    t.maybe(0.1, force=[False], follow=[True], trim_blocks=[False], lstrip_blocks=[True], newline_sequence=["\r\n", "\\r\\n"],
            output_encoding=["latin-1", "utf-16"], mode=["preserve"])  # fmt: skip
    t.edits()


def file(t: Task) -> None:
    t.args["path"] = t.target("x\n", odds="fff---ldddDbhp") + t.pick(*[""] * 9, "/")
    t.maybe(0.9, state=["directory", "directory", "absent", "touch", "link", "link", "hard", "file"])
    state = t.args.get("state")
    if state in ("link", "hard"):
        source = t.target("y\n", "s", "fffd-l")
        t.args["src"] = t.pick(source, source, "s", "t.real")
        t.maybe(0.5, force=[True])
    if state == "directory":
        t.maybe(0.4, recurse=[True])
    if state != "absent":
        t.permissions()
        t.maybe(0.4 if state == "touch" else 0.05, modification_time=["preserve", "202001020304.05"], access_time=["preserve"])
    t.maybe(0.25, follow=[False])


def stat(t: Task) -> None:
    t.args["path"] = t.target(t.text(LINES), odds="fff-lldDbhp") + t.pick(*[""] * 7, "/", "/sub", "/..")
    t.maybe(0.3, follow=[True], get_checksum=[False], get_mime=[False], get_attributes=[False], checksum_algorithm=["md5", "sha256"])


def find(t: Task) -> None:
    t.tree("t")
    t.args["paths"] = t.pick("@/t", "@/t", "@/t/", ["@/t", "@/t/sub"], "@/t,@/none", "@/t/a.conf")
    regex = t.chance(0.25)
    names = [r".*\.conf$", "^[ab]", "conf", ["a", "b.*"]] if regex else ["*.conf", "*.conf,*.log", ["a*", "?.log"], "[!a]*", "sub", ".*", "*"]
    t.args.update({"use_regex": True} if regex else {})
    t.maybe(0.6, patterns=names, recurse=[True], file_type=["any", "directory", "link", "file"])
    t.maybe(0.2, excludes=names, hidden=[True], depth=[1, 2], follow=[True])
    t.maybe(0.1, contains=["Port", ".*22", "^end$"], read_whole_file=[True], size=["1", "-10", "1k"], age=["1d", "-1w"], get_checksum=[True], mode=["0644", "u=rw"], exact_mode=[False])


def unarchive(t: Task) -> None:
    name = "s." + t.pick("tar", "tar.gz", "tar.gz", "tar.xz", "zip", "zip")
    members = {"top/": 0o755, "top/a.conf": 0o644, "top/run": 0o755, "top/sub/": 0o750, "top/sub/é b": 0o600, "README": 0o664, "top/link": 0}
    t.files[name] = {"members": {member: mode for member, mode in members.items() if t.chance(0.8)} or {"README": 0o644}, "uid": t.pick(0, 1000)}
    t.folder("t")
    if t.chance(0.3):
        t.file("t/README", t.pick("README\n", "other\n"))
    t.args.update(src=f"@/{name}", dest=t.pick(*["@/t"] * 6, "@/t/", "@/none"))
    t.maybe(0.5, remote_src=[True])
    t.maybe(0.15, list_files=[True], creates=["@/t/README"], keep_newer=[True], extra_opts=[["-j"] if name == "s.zip" else ["--strip-components=1"]])
    t.maybe(0.2, **t.pick({"exclude": [["README"], ["top/sub/*"], ["*.conf"]]}, {"include": [["README"], ["top/a.conf"]]}))
    t.permissions()
    t.twice = t.twice or t.chance(0.3)


def assemble(t: Task) -> None:
    t.tree("s")
    t.args.update(src="@/s", dest=t.target("old\n"))
    t.maybe(0.3, remote_src=[False], delimiter=["# --", "\\n", "--\n"], regexp=[r"\.conf$", "^b", "nothing"], ignore_hidden=[True])
    t.edits()


def fetch(t: Task) -> None:
    text = t.text(LINES)
    t.args.update(src=t.target(text, "s", "ffff-ldb"), dest=t.target(t.pick(text, "old\n"), odds="f--ddlp") + t.pick("", "/"))
    t.maybe(0.5, flat=[True], fail_on_missing=[False])


def archive(t: Task) -> None:
    t.tree("s")
    t.args.update(path=t.pick("@/s", "@/s/", "@/s/*", "@/s/a.conf", "@/s/*.conf", ["@/s/a.conf", "@/s/sub"], ["@/s/b.log", "@/none"]), dest="@/packed")
    t.maybe(0.6, format=["gz", "zip", "tar", "bz2", "xz"])
    t.maybe(0.2, remove=[True], force_archive=[True], exclude_path=["@/s/sub", "@/s/*.log"], exclusion_patterns=["*.log", "sub", "*/sub/*"])
    t.permissions()


def slurp(t: Task) -> None:
    t.args["src"] = t.target(t.text(LINES))


def tempfile(t: Task) -> None:
    t.args.update(path=t.target("x\n", odds="ddddDf-"), prefix=t.pick("draft.", "é draft."))
    t.twice = False
    t.maybe(0.5, state=["directory", "file"], suffix=[".conf", ""])


def acl(t: Task) -> None:
    t.args.update(path=t.target("x\n", odds="fffdddlD-"), state=t.pick("present", "present", "absent", "query"))
    t.setup += [f"setfacl -m {t.pick('u:daemon:rw', 'g:users:rx', 'u:bin:r,m::r')} @/t"] * t.chance(0.5)
    if t.args["state"] != "query":
        t.args.update(etype=t.pick("user", "user", "group"), entity=t.pick("daemon", "daemon", "bin", "4242"))
    if t.args["state"] == "present":
        t.args["permissions"] = t.pick("rw", "r", "rwx", "rX", "r-x", "6")
    t.maybe(0.15, default=[True], recursive=[True], follow=[False], recalculate_mask=["mask", "no_mask"])


def capabilities(t: Task) -> None:
    t.args.update(path=t.target("x\n", odds="ffffffl-"), capability=t.pick("cap_net_raw+ep", "cap_net_raw=ep", "cap_chown=eip", "cap_kill"))
    t.setup += [f"setcap {t.pick('cap_net_raw=ep', 'cap_chown,cap_kill=ep')} @/t"] * t.chance(0.5)
    t.maybe(0.3, state=["absent"])


def synchronize(t: Task) -> None:
    t.tree("s")
    t.args.update(src=t.pick("@/s", "@/s/", "@/s/", "@/s/sub"), dest=t.target("old\n", odds="ddd--D"))
    t.maybe(0.2, delete=[True], checksum=[True], perms=[False], owner=[False], links=[False], existing_only=[True], rsync_opts=[["--exclude=*.log"]])
