"""A reverse proxy on loopback that serves a server under a path prefix."""

import contextlib
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def proxying(url, prefix):
    """Yields the outside address. Like nginx by default, it rewrites `Host`."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{prefix}/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {key: value for key, value in self.headers.items() if key.lower() != "host"}
            inside = HTTPConnection(url.removeprefix("http://"), timeout=30)
            with contextlib.closing(inside), contextlib.suppress(OSError):
                inside.request(self.command, self.path.removeprefix(prefix), body, headers)
                answer = inside.getresponse()
                self.send_response_only(answer.status)
                for key, value in answer.getheaders():
                    if key.lower() != "transfer-encoding":
                        self.send_header(key, value)
                self.end_headers()
                while chunk := answer.read1():
                    self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()
