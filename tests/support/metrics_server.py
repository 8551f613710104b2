"""Real metrics servers on loopback, and a proxy that makes them misbehave."""

import json
import signal
import socket
import subprocess
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl

import httpx2
from sidecar import eventually

KINDS = ["prometheus", "victoria-metrics"]


def clock_series():
    """Loaded ahead of time, it gives a live run a new and known value each second."""
    now = int(time.time())
    return [("clock", second % 1000, second) for second in range(now - 120, now + 1200)]


class MetricsServer:
    def __init__(self, kind, work, samples, flags=""):
        self._work, self._flags = work, flags
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{address}"
        if kind == "prometheus":
            self._start_prometheus(address, samples)
        else:
            self._start_victoria_metrics(address, samples)

    def _start_prometheus(self, address, samples):
        with (self._work / "samples").open("w") as file:
            file.writelines(f"{name} {value} {second}\n" for name, value, second in samples)
            file.write("# EOF\n")
        (self._work / "config.yml").write_text("scrape_configs: []\n")
        load = "promtool tsdb create-blocks-from openmetrics --max-block-duration=744h samples data"
        subprocess.run(load.split(), cwd=self._work, check=True, capture_output=True)
        self._command = "prometheus --config.file=config.yml --storage.tsdb.path=data"
        self._command += f" --web.listen-address={address} {self._flags}"
        self.up()

    def _start_victoria_metrics(self, address, samples):
        self._command = f"victoria-metrics -storageDataPath=data -httpListenAddr={address}"
        self.up()
        text = "".join(f"{name} {value} {second}000\n" for name, value, second in samples)
        httpx2.post(f"{self.url}/api/v1/import/prometheus", content=text).raise_for_status()
        # Stopping puts every sample on the disk, where it can be found and outlasts a kill.
        self._process.terminate()
        self._process.wait()
        self.up()

    def up(self):
        self._process = subprocess.Popen(
            self._command.split(), cwd=self._work, stderr=subprocess.DEVNULL
        )
        eventually(self._is_ready)

    def _is_ready(self):
        assert self._process.poll() is None
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/api/v1/query?query=1").is_success

    def configure(self, text):
        """Prometheus scrapes nothing until it is given this."""
        (self._work / "config.yml").write_text(text)
        self._process.send_signal(signal.SIGHUP)

    def query(self, text, **more):
        reply = httpx2.post(f"{self.url}/api/v1/query", data={"query": text, **more}, timeout=60)
        return reply.raise_for_status().json()["data"]["result"]

    def down(self):
        self._process.kill()
        self._process.wait()

    close = down


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        proxy = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if proxy.aligning and "step" in form:
            step = float(form["step"])
            form |= {end: float(form[end]) // step * step for end in ("start", "end")}
        try:
            status, text = proxy.refusing(form, self.headers) or self._relayed(form)
        except httpx2.TransportError:
            status, text = 502, "bad gateway"
        body = text.encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if proxy.dropping else body)

    def _relayed(self, form):
        reply = self.server.upstream.post(self.path, data=form)
        if not reply.is_success:
            return reply.status_code, reply.text
        return reply.status_code, json.dumps(reply.json() | self.server.extra)

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """It can align ranges as Thanos does, add to replies, refuse requests, or hang up early."""

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.url = (
            httpx2.Client(base_url=url),
            f"http://127.0.0.1:{self.server_port}",
        )
        self.aligning, self.dropping, self.extra = False, False, {}
        self.refusing = lambda _form, _headers: None
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        self.upstream.close()
