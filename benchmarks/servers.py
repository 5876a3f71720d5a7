"""Servers on loopback: nginx, and one that is slow on purpose."""

import asyncio
import mimetypes
import multiprocessing
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from benchmarks.measure import WORK

ACCESS_LOG = WORK / "access.log"
_CONFIGURATION = """
daemon off; {user} pid {work}/nginx.pid; error_log {work}/nginx.log;
events {{ worker_connections 1024; }}
http {{
    types {{ text/html html; text/css css; text/plain txt; application/xml xml; application/gzip gz;
             text/javascript js; image/png png; image/svg+xml svg; }}
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    log_format sizes '$status $body_bytes_sent $uri'; access_log {log};
    sendfile on; keepalive_requests 1000000;
    server {{ listen 127.0.0.1:{port}; {server} }}
}}
"""


def free_origin():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def _port(origin):
    return int(origin.rpartition(":")[2])


def _wait_for(origin):
    for _ in range(200):
        with suppress(OSError), socket.create_connection(("127.0.0.1", _port(origin))):
            return
        time.sleep(0.02)
    raise SystemExit(f"the server at {origin} did not start")


@contextmanager
def nginx(origin, server, logged=False):
    """Serve with these directives, such as `root /srv/site;`."""
    user, log = "user root;" * (os.geteuid() == 0), f"{ACCESS_LOG} sizes" if logged else "off"
    file = WORK / "nginx.conf"
    file.write_text(_CONFIGURATION.format(user=user, work=WORK, log=log, port=_port(origin), server=server))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", file]) as process:
        try:
            _wait_for(origin)
            yield
        finally:
            process.terminate()


@contextmanager
def delayed(origin, folder, seconds):
    """Serve a folder, and wait before each answer."""
    process = multiprocessing.Process(target=_serve_late, args=(_port(origin), folder, seconds))
    process.start()
    try:
        _wait_for(origin)
        yield
    finally:
        process.terminate()


def _serve_late(port, folder, seconds):
    async def converse(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                due = time.monotonic() + seconds
                file = folder / (path[1:] + "index.html" * path.endswith("/"))
                status, body = ("200 OK", file.read_bytes()) if file.is_file() else ("404 Not Found", b"")
                head = f"HTTP/1.1 {status}\r\nContent-Type: {mimetypes.guess_type(file)[0]}\r\n"
                await asyncio.sleep(due - time.monotonic())
                writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    async def serve():
        await (await asyncio.start_server(converse, "127.0.0.1", port)).serve_forever()

    asyncio.run(serve())
