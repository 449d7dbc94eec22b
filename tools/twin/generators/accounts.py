"""Modules for users, groups and what they may log in with."""

from ..task import Task

KEYS = [f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{letter * 43}" for letter in "ABC"]
KEY_LINES = [KEYS[0], f"{KEYS[0]} ann", f"{KEYS[1]} bob at work", f"no-pty {KEYS[1]}", f'command="a, b",no-pty {KEYS[2]} c', "# note", ""]
HASH = "$6$salt$" + "x" * 86


def user(t: Task) -> None:
    name, a, b, uid = f"u{t.number}x", f"g{t.number}xa", f"g{t.number}xb", 20000 + 3 * t.number
    t.setup += [f"groupadd -g {uid + 1} {a}", f"groupadd -g {uid + 2} {b}"] + [f"groupadd -g {uid} {name}"] * t.chance(0.15)
    t.args["name"] = name
    if t.chance(0.65):
        flags = ["-m", f"-G {a}", "-s /bin/bash", "-c Ann", f"-p '{t.pick(HASH, '!' + HASH)}'", "-e 2030-01-01"]
        t.setup.append(f"useradd -u {uid} -g {t.pick(a, 'users')} -d @/home " + " ".join(flag for flag in flags if t.chance(0.4)))
        t.maybe(0.3, home=["@/home", "@/home/", "@/new/home"], uid=[uid, uid + 1], move_home=[True])
    else:
        t.args.update(uid=uid, home=t.pick("@/home", "@/new/home"))
        if t.chance(0.2):
            t.tree("home")
    if t.chance(0.12):
        t.args["state"] = "absent"
        t.maybe(0.5, remove=[True], force=[True])
    t.maybe(0.3, shell=["/bin/bash", "/usr/sbin/nologin"], group=[a, b, str(uid + 1), "users"], groups=[a, [a, b], f"{a},{b}", f"{b}, {a}", "", [], [uid + 2]],
            append=[True, False], comment=["Ann", "", "Zoë, 1"], password=[HASH, "*", "!", ""])  # fmt: skip
    t.maybe(0.12, system=[True], create_home=[False], update_password=["on_create"], password_lock=[True, False], expires=[-1, 0, 1893456000, 1900000000.5],
            password_expire_max=[90, -1], password_expire_min=[0, 7], password_expire_warn=[14])  # fmt: skip
    t.maybe(0.04, umask=["077"], non_unique=[True], password_expire_account_disable=[30], skeleton=["/etc/skel"])


def group(t: Task) -> None:
    name, gid = f"g{t.number}x", 20000 + 3 * t.number
    t.args.update(name=name, gid=t.pick(gid, gid, str(gid), gid + 1, 1))
    if t.chance(0.6):
        t.setup += [f"groupadd -g {gid} {name}"] + [f"useradd -u {gid} -g {name} u{t.number}x"] * t.chance(0.3)
        if t.chance(0.4):
            del t.args["gid"]
    t.maybe(0.25, state=["absent"], system=[True], non_unique=[True], force=[True])


def authorized_key(t: Task) -> None:
    t.setup.append(f"useradd -u {20000 + 3 * t.number} -g users -d @/home u{t.number}x")
    t.args.update(user=f"u{t.number}x", key=t.pick(*KEY_LINES[:5], t.text(KEY_LINES), f"{KEYS[0]} ann\n{KEYS[2]}\n"))
    t.folder("home")
    if t.chance(0.3):
        t.args.update(path=t.target(t.text(KEY_LINES), odds="fff-lp"), manage_dir=t.chance(0.3))
    elif t.chance(0.8):
        t.folder("home/.ssh")
        t.target(t.text(KEY_LINES), "home/.ssh/authorized_keys", "fffff-l")
    t.maybe(0.2, state=["absent"], exclusive=[True], comment=["new", ""], follow=[True], key_options=["no-pty", 'from="a,b",no-pty', 'permitopen="a:1",permitopen="b:2"'])


def known_hosts(t: Task) -> None:
    lines = [f"web {KEYS[0]}", f"web {KEYS[1]} old", f"db,192.0.2.1 {KEYS[1]}", f"[web]:2222 {KEYS[2]}", f"@revoked web {KEYS[2]}", "# note", ""]
    name = t.pick("web", "web", "WEB", "db", "[web]:2222", "new")
    t.args.update(path=t.target(t.text(lines), odds="ffffff--lp"), name=name)
    t.maybe(0.9, key=[f"{name} {KEYS[0]}", f"{name} {KEYS[1]}\n", f"{name},192.0.2.1 {KEYS[1]} why", f"@cert-authority {name} {KEYS[2]}", f"other {KEYS[0]}"])
    t.maybe(0.3, state=["absent"])


def htpasswd(t: Task) -> None:
    """Only uses schemes without a salt, whose hashes are the same on both sides."""
    lines = ["ann:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=", "bob:test", "cy:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=", "# note", ""]
    t.args.update(path=t.target(t.text(lines), odds="ffffff--lp"), name=t.pick("ann", "bob", "zoë"), password=t.pick("test", "é b", 5))
    t.args["hash_scheme"] = t.pick("ldap_sha1", "ldap_sha1", "plaintext")
    t.maybe(0.2, state=["absent"], create=[False])
    # The reference's own Python has passlib, which does not load beside its bcrypt.
    t.setup.append("mkdir -p /tmp/python && echo raise ImportError >/tmp/python/bcrypt.py")
    t.keywords = {"vars": {"ansible_python_interpreter": "{{ reference_python }}"}, "environment": {"PYTHONPATH": "/tmp/python"}}
    t.permissions()


def sudoers(t: Task) -> None:
    t.folder("rules")
    t.target(t.pick("daemon ALL=NOPASSWD: /bin/ls\n", "old\n"), "rules/rule", "ff--l")
    t.args.update(name="rule", sudoers_path="@/rules", commands=t.pick("/bin/ls", "ALL", ["/bin/ls", "/bin/cat -n"], "/bin/a, /bin/b", "relative"))
    t.args[t.pick("user", "user", "group")] = t.pick("daemon", "users")
    t.maybe(0.2, state=["absent"], nopassword=[False], setenv=[True], noexec=[True], host=["web"], runas=["bin", "ALL:ALL"], validation=["absent", "required"])
