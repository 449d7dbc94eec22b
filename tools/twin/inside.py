"""What runs inside a sandbox: builds the starting states, runs the playbook, and describes what it left."""

import hashlib
import io
import json
import os
import re
import stat
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from . import server
from .task import Json

OLD = 1_600_000_000  # The time of every file that a case starts with.


def masked(text: str) -> str:
    """Hides the part of a backup's or temporary file's name that no two runs share."""
    return re.sub(r"(?<=draft\.)\w{8}", "RANDOM", re.sub(r"\.\d+\.\d{4}-\d\d-\d\d@[\d:]+~", ".BACKUP", text))


def write_archive(path: Path, members: dict[str, int], uid: int) -> None:
    """Writes a zip or tar file. Each file holds its name, and a mode of 0 stands for a link."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, mode in members.items():
                entry = zipfile.ZipInfo(name, (2020, 1, 2, 3, 4, 6))
                kind = stat.S_IFDIR if name.endswith("/") else stat.S_IFREG if mode else stat.S_IFLNK | 0o777
                entry.external_attr = (kind | mode) << 16
                zipped.writestr(entry, "" if name.endswith("/") else f"{name}\n" if mode else "a.conf")
        return
    with tarfile.open(path, "w:" + path.name.removeprefix("s.tar").lstrip(".")) as tar:  # type: ignore[call-overload]
        for name, mode in members.items():
            info, data = tarfile.TarInfo(name), f"{name}\n".encode()
            info.mode, info.mtime, info.uid, info.gid = mode or 0o777, OLD, uid, uid
            if name.endswith("/"):
                info.type = tarfile.DIRTYPE
            elif mode:
                info.size = len(data)
            else:
                info.type, info.linkname = tarfile.SYMTYPE, "a.conf"
            tar.addfile(info, io.BytesIO(data))


def build(folder: Path, files: dict[str, Json], setup: list[str]) -> None:
    folder.mkdir()
    for name, spec in files.items():
        path = folder / name
        if "link" in spec:
            path.symlink_to(os.path.basename(spec["link"]))
        elif "hard" in spec:
            path.hardlink_to(folder / spec["hard"])
        elif "members" in spec:
            write_archive(path, spec["members"], spec["uid"])
        else:
            path.write_bytes(spec["text"].encode()) if "text" in spec else path.mkdir(exist_ok=True)
            os.chown(path, spec["uid"], spec["uid"])
            path.chmod(spec["mode"])
    for name in files:
        os.utime(folder / name, (OLD, OLD), follow_symlinks=False)
    for line in setup:
        subprocess.run(line, shell=True, capture_output=True, check=False)


def unpacked(path: Path) -> str:
    """Lists an archive's members, whose bytes hold times. Of one compressed file, gives the format."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            return str(sorted((m.filename, oct(m.external_attr >> 16), m.CRC) for m in zipped.infolist()))
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            return str(sorted((m.name, oct(m.mode), m.type, m.size, m.uid, m.uname, m.linkname) for m in tar))
    return str(path.read_bytes()[:2])


def snapshot(folder: Path, elsewhere: list[str]) -> Json:
    """Describes a case's files, and its lines in the account files and crontabs."""
    found: Json = {}
    for path in [folder, *folder.rglob("*"), *map(Path, filter(os.path.lexists, elsewhere))]:
        info = path.lstat()
        entry = {"mode": stat.filemode(info.st_mode), "owner": f"{info.st_uid}:{info.st_gid}"}
        if path.is_symlink():
            entry["link"] = os.readlink(path)
        elif path.name == "packed":
            entry["members"] = unpacked(path)
        elif path.is_file() and not re.fullmatch(r"s\.(tar.*|zip)", path.name):
            data = path.read_bytes()
            entry["text"] = data.decode(errors="backslashreplace") if len(data) < 800 else hashlib.sha1(data).hexdigest()
            entry["links"] = str(info.st_nlink)
            entry["mtime"] = str(int(info.st_mtime)) if info.st_mtime <= OLD else "new"
        for name in os.listxattr(path, follow_symlinks=False):  # ACLs and capabilities
            entry[name] = os.getxattr(path, name, follow_symlinks=False).hex()
        found[masked(os.path.relpath(path, folder))] = entry
    for name in "passwd", "shadow", "group", "gshadow":
        for fields in re.findall(rf"^([ug]{folder.name}x\w*):(.*)", Path("/etc", name).read_text(), re.MULTILINE):
            # A number that the system chooses depends on the earlier cases.
            found[f"/etc/{name} {fields[0]}"] = re.sub(r"(?<=:)9\d\d(?=:)", "system", fields[1])
    if (tab := Path(f"/var/spool/cron/crontabs/u{folder.name}x")).exists():
        found["crontab"] = tab.read_text().split("\n", 3)[3]
    return found


def snapshots(states: Json) -> Json:
    return {number: snapshot(Path("/srv", number), state["elsewhere"]) for number, state in states.items()}


def main(stage: Path, engine: str) -> None:
    """Prints the playbook's output and the trees as JSON."""
    states = json.loads((stage / "states.json").read_text())
    os.umask(0o022)
    for sources in Path("/etc/apt/sources.list.d").glob("*"):
        sources.unlink()
    for number, state in states.items():
        build(Path("/srv", number), state["files"], state["setup"])
    before = snapshots(states)
    server.start()
    os.symlink(engine, "/tmp/ansible-playbook")
    command = ["/tmp/ansible-playbook", "-i", "box,", "-c", "local", str(stage / "play.yml")]
    done = subprocess.run(command, cwd="/srv", capture_output=True, check=False)
    output = {"stdout": done.stdout.decode(errors="replace"), "stderr": done.stderr.decode(errors="replace")}
    json.dump({**output, "before": before, "after": snapshots(states)}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
