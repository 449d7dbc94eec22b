"""Modules that edit the tables of the system."""

from ..task import Task

CRON = ["#Ansible: job\n0 5 * * * old", "#Ansible: job\n* * * * * root run", "#Ansible: job\n#* * * * * run", "#Ansible: other\n@daily x", 'job="1"', "PATH=/bin", "# note", "", "1 2 3 4 5 root run"]


def cron(t: Task) -> None:
    t.args.update(name=t.pick("job", "job", "job", "other", "PATH", "new é"), job=t.pick("run", "run", "a  b > /dev/null 2>&1", "date +%F", "run\n", 'say "x"'))
    if t.chance(0.5):
        t.args.update(cron_file=t.target(t.text(CRON), odds="ffff--l"), user="root")
    else:
        t.args["user"] = f"u{t.number}x"
        t.file("t", t.text(CRON).replace("\r", "") + "\n")
        t.setup += [f"useradd -u {20000 + t.number} u{t.number}x"] + [f"crontab -u u{t.number}x @/t"] * t.chance(0.7)
    if t.chance(0.2):
        t.args["env"] = True
        t.maybe(0.3, **t.pick({"insertafter": ["PATH"]}, {"insertbefore": ["PATH", "job"]}))
    elif t.chance(0.2):
        t.args["special_time"] = t.pick("daily", "reboot")
    else:
        t.maybe(0.3, minute=[0, "*/5", "05"], hour=[5, "1-3"], weekday=[0, "mon"], day=[1], month=["*"])
    t.maybe(0.2, state=["absent"], disabled=[True])


def pam_limits(t: Task) -> None:
    t.file("t", t.text(["* soft nofile 1024", "*\thard\tnofile\t4096", "root - nproc unlimited", "# note", "", "  * soft nproc 5"]))
    t.args.update(dest="@/t", domain=t.pick("*", "*", "root"), limit_type=t.pick("soft", "hard", "-"), limit_item=t.pick("nofile", "nproc"), value=t.pick(1024, "2048", "unlimited", -1))
    t.maybe(0.25, **t.pick({"use_max": [True]}, {"use_min": [True]}), comment=["why"])


def mount(t: Task) -> None:
    """Only edits a table of its own: nothing is mounted."""
    lines = ["/dev/none1 @/m ext4 defaults 0 0", "/dev/none2\t@/m\txfs\tro,noatime\t0\t2", "tmpfs @/m\\040n tmpfs defaults 0 0", "# note", "", "tmpfs @/m tmpfs defaults 0 0 # note"]
    t.args.update(fstab=t.target(t.text(lines), odds="ffffff-l"), path=t.pick("@/m", "@/m", "@/m/", "@/m n"), src=t.pick("/dev/none1", "tmpfs"), fstype=t.pick("ext4", "tmpfs"))
    t.args["state"] = t.pick("present", "present", "absent_from_fstab")
    t.maybe(0.3, opts=["defaults", "noatime,ro", "size=1M"], passno=[2, "0"], dump=[1], boot=[False], backup=[True])


def sysctl(t: Task) -> None:
    """Only edits a file of its own: nothing is loaded."""
    lines = ["vm.swappiness = 10", "vm.swappiness=1", "net.ipv4.ip_forward=1", "# note", "; note", "", "  kernel.printk = 4 4\t1 7 ", "-a.b = 1"]
    t.args.update(sysctl_file=t.target(t.text(lines), odds="ffffff-l"), reload=False, name=t.pick("vm.swappiness", "net.ipv4.ip_forward", "kernel.printk"))
    t.args["value"] = t.pick(1, "10", True, "no", "4 4 1 7", " 1 ")
    t.maybe(0.2, state=["absent"])


def alternatives(t: Task) -> None:
    name = f"a{t.number}x"
    t.file("one", "1\n")
    t.file("two", "2\n")
    t.setup += [f"update-alternatives --install @/link {name} @/{path} {priority}" for path, priority in (("one", 50), ("two", 20)) if t.chance(0.6)]
    t.elsewhere += [f"/etc/alternatives/{name}", f"/var/lib/dpkg/alternatives/{name}"]
    t.args.update(name=name, path=t.pick("@/one", "@/two", "@/two", "@/none"))
    t.maybe(0.6, link=["@/link"], priority=[10, 50, "90"], state=["present", "selected", "auto", "absent"])
