"""Modules that speak HTTP, to the sandbox's own server."""

import hashlib

from ..server import ADDRESS, PAGE
from ..task import Task

PATHS = ["/page", "/page", "/echo", "/echo?a=1&b=%2F|", "/json", "/named", "/empty", "/chunked", "/latin", "/gzip", "/private",
         "/status/404", "/status/500", "/status/201", "/moved/301", "/moved/302", "/moved/303", "/moved/307", "/cookie"]  # fmt: skip


def request(t: Task, paths: list[str]) -> None:
    t.args["url"] = f"http://{ADDRESS[0]}:{ADDRESS[1]}{t.pick(*paths)}"
    if t.chance(0.7 if t.args["url"].endswith("/private") else 0.1):
        t.args.update(url_username="ann", url_password=t.pick("sesame", "sesame", "wrong"), force_basic_auth=t.chance(0.5))
    t.maybe(0.15, headers=[{"X-One": "1"}, {"Accept": "a/b", "x-two": 2}], http_agent=["own/1"], decompress=[False], force=[True])


def uri(t: Task) -> None:
    request(t, PATHS + ["/echo"] * 8)
    t.maybe(0.6, method=["GET", "POST", "POST", "PUT", "DELETE", "HEAD", "PATCH"], return_content=[True])
    if t.chance(0.5):
        t.args.update(t.pick({"body": t.pick("a=é", "", "{}")}, {"body_format": "json", "body": t.pick({"b": 1, "a": [None, "é"]}, '{"a":1}', [1.5])},
                             {"body_format": "form-urlencoded", "body": t.pick({"a": "b c", "d": [1, "é&"]}, [["a", 1], ["a", 2]], "a=b c")}))  # fmt: skip
    t.maybe(0.25, status_code=[[200, 201, 204], [200, 301, 302, 404], "200,500"], follow_redirects=["all", "none", "safe", "urllib2"])
    if t.chance(0.25):
        t.args["dest"] = t.target(t.pick(PAGE, "old\n"), odds="ff---dl")
        t.permissions()


def get_url(t: Task) -> None:
    request(t, PATHS + ["/page"] * 8)
    t.args["dest"] = t.target(t.pick(PAGE, "old\n"), odds="ffff----ddlbhp")
    t.maybe(0.3, checksum=["sha256:" + hashlib.sha256(PAGE.encode()).hexdigest(), "md5:" + hashlib.md5(PAGE.encode()).hexdigest().upper(), "sha1:" + "0" * 40])
    t.maybe(0.15, backup=[True])
    t.permissions()
