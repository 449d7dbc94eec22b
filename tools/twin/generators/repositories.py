"""Modules that edit the lists of package sources. Nothing is fetched."""

from ..task import Task


def yum_repository(t: Task) -> None:
    sections = ["[own]\nname = Own\nbaseurl = file:///a", "[own]\nbaseurl=file:///b\n  file:///c\nenabled=0", "[other]\nname=o\n# note\nGPGcheck = 1", "# note", ""]
    t.target(t.text(sections), "own.repo", "ffff--l")
    t.args.update(name=t.pick("own", "own", "other"), file="own", reposdir="@/", description=t.pick("Own", "é 100% $arch"))
    t.args["baseurl"] = t.pick("file:///a", ["file:///b", "file:///c"], "file:///b,file:///c")
    t.maybe(0.2, state=["absent"], enabled=[False, "yes"], gpgcheck=[True], gpgkey=["file:///k", ["file:///k", "file:///l"]], exclude=[["a", "b*"], "a b"], priority=[5])
    t.permissions()


def apt_repository(t: Task) -> None:
    name = f"r{t.number}x"
    line = f"deb file:/{name} stable main"
    path = f"/etc/apt/sources.list.d/{name}.list"
    # The reference writes out every list whenever it saves one, so these start as it would leave them.
    t.file("t", "".join(f"{each}\n" for each in (line, f"# deb-src file:/{name} stable main", f"deb file:/{name} old main # why") if t.chance(0.5)))
    t.setup += [f"[ -s @/t ] && install -m 644 @/t {path}"]
    t.elsewhere.append(path)
    t.args.update(filename=name, update_cache=False, repo=t.pick(line, line, f"deb  [arch=amd64] file:/{name} stable  main", f"deb-src file:/{name} stable main", f"deb file:/{name} old main", "nonsense"))
    t.maybe(0.3, state=["absent"])


def deb822_repository(t: Task) -> None:
    name = f"r{t.number}x"
    t.elsewhere.append(f"/etc/apt/sources.list.d/{name}.sources")
    t.setup += [f"echo 'Types: deb' >{t.elsewhere[0]}"] * t.chance(0.3)
    t.args.update(name=t.pick(name, name.upper()), uris=t.pick("file:/a", ["file:/a", "file:/b"]), suites=t.pick("stable", ["a", "b"], "./"))
    t.maybe(0.2, state=["absent"], components=["main", ["main", "contrib"]], types=[["deb", "deb-src"]], enabled=[False], trusted=[True, "no"],
            architectures=["amd64,i386"], date_max_future=[5], by_hash=[True], mode=["0600", "u=rw,go=r"])  # fmt: skip
