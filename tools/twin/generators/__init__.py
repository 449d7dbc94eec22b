"""Makes tasks, and the play that runs them. A generator is a function with its module's name."""

from collections.abc import Callable
from random import Random

from ..task import Json, Task
from . import accounts, commands, files, repositories, system, text, web

COLLECTIONS: dict[str, list[Callable[[Task], None]]] = {
    "ansible.builtin": [
        files.copy, files.template, files.file, files.stat, files.find, files.unarchive, files.assemble, files.fetch, files.slurp,
        files.tempfile, text.lineinfile, text.blockinfile, text.replace, accounts.user, accounts.group, accounts.known_hosts,
        system.cron, repositories.yum_repository, repositories.apt_repository, repositories.deb822_repository,
        commands.command, commands.shell, web.uri, web.get_url,
    ],
    "ansible.posix": [files.acl, files.synchronize, text.patch, accounts.authorized_key, system.mount, system.sysctl],
    "community.general": [
        files.archive, files.capabilities, text.ini_file, text.git_config, accounts.htpasswd, accounts.sudoers, system.pam_limits,
        system.alternatives,
    ],
}  # fmt: skip
MODULES = {generate.__name__: (collection, generate) for collection, members in COLLECTIONS.items() for generate in members}
ROOT_ONLY = {"user", "group", "cron", "authorized_key", "apt_repository", "deb822_repository", "alternatives", "capabilities", "synchronize"}


def make_task(seed: int, number: int, modules: list[str]) -> Task:
    rng = Random(f"{seed} {number}")
    task = Task(number, rng, modules[number % len(modules)], twice=rng.random() < 0.2)
    task.modes = {mode: True for mode in ("check_mode", "diff") if task.chance(0.2)}
    MODULES[task.module][1](task)
    if task.chance(0.08):
        task.modes["failed_when"] = False
    if task.chance(0.12) and task.module not in ROOT_ONLY:
        task.modes.update(become=True, become_user="daemon")
        task.setup.append("chown daemon: @/")
    return task


def task_play(tasks: list[Task]) -> Json:
    steps: list[Json] = []
    for task in tasks:
        args = task.placed(task.args)
        call = {f"{MODULES[task.module][0]}.{task.module}": args.pop("_raw_params", None), "args": args, **task.keywords}
        steps += [call] * task.twice + [{**call, **task.modes, "register": f"v{task.number}"}]
    return {"tasks": steps}
