import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from lab.stack.processes import HOST
from lab.tasks import Tasks


@contextmanager
def serving(
    answer: Callable[[SplitResult], tuple[int, str]],
    tasks: Tasks,
    tls: tuple[Path, Path] | None = None,
) -> Iterator[int]:
    """Gives the port. With a certificate and its key it serves JSON, and otherwise metrics."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            try:
                status, text = answer(urlsplit(self.path))
            except Exception as error:
                tasks.fail(error)
                status, text = 500, ""
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if tls else "text/plain")
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 100

        def handle_error(self, *_: object) -> None:
            """A caller hung up."""

    with Server((HOST, 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        tasks.after(0, server.serve_forever)
        yield server.server_address[1]
