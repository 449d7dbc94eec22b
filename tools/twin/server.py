"""The HTTP server that tasks talk to, on the sandbox's loopback. Its answers hold no time."""

import gzip
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

ADDRESS = ("127.0.0.1", 8080)
PAGE = "a page é\n"
TEXT = {"Content-Type": "text/plain; charset=utf-8"}
Answer = tuple[int, dict[str, str], bytes]
FIXED: dict[str, Answer] = {
    "/page": (200, TEXT, PAGE.encode()),
    "/json": (200, {"Content-Type": "application/json"}, b'{"b": [1, 2.0, null], "a": "\\u00e9"}'),
    "/named": (200, {**TEXT, "Content-Disposition": 'attachment; filename="a b.txt"'}, PAGE.encode()),
    "/empty": (204, {}, b""),
    "/chunked": (200, {**TEXT, "Transfer-Encoding": "chunked"}, b"2\r\nab\r\n1\r\n\n\r\n0\r\n\r\n"),
    "/latin": (200, {"Content-Type": "text/plain; charset=iso-8859-1"}, PAGE.encode("latin-1")),
    "/gzip": (200, {**TEXT, "Content-Encoding": "gzip"}, gzip.compress(PAGE.encode(), mtime=0)),
    "/cookie": (302, {"Set-Cookie": "id=1; Path=/", "Location": "/echo"}, b""),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def choose(self) -> Answer:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.path.split("/")[1:]:
            case ["status", code]:
                return int(code), TEXT, b"a status\n"
            case ["moved", code]:
                return int(code), {"Location": "/echo"}, b""
            case ["private"] if self.headers.get("Authorization") != "Basic YW5uOnNlc2FtZQ==":  # ann:sesame
                return 401, {"WWW-Authenticate": 'Basic realm="own"'}, b""
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "if-modified-since"}
        echo = {"method": self.command, "path": self.path, "headers": headers, "body": body.decode()}
        return FIXED.get(self.path) or (200, {"Content-Type": "application/json"}, json.dumps(echo, sort_keys=True).encode())

    def answer(self) -> None:
        status, headers, body = self.choose()
        self.send_response_only(status)
        length = {} if "Transfer-Encoding" in headers else {"Content-Length": str(len(body))}
        for name, value in {**headers, **length, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer


def start() -> None:
    Thread(target=ThreadingHTTPServer(ADDRESS, Handler).serve_forever, daemon=True).start()
