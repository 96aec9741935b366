"""Real servers on the loopback address, started and stopped by the tests."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from pipeline import guard
from pipeline.environment import tool
from tests.pipeline.workspace import eventually

HOST = "127.0.0.1"
WEED = shutil.which("weed")
S3_KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "testtest",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def server(command, folder, port=None, **environment):
    folder.mkdir(exist_ok=True)
    settings = {"cwd": folder, "env": os.environ | environment, "stderr": subprocess.STDOUT}
    with (
        (folder / "log").open("a") as log,
        guard.start(list(map(str, command)), stdout=log, **settings) as process,
    ):
        eventually(lambda: process.poll() is not None or port is None or listens(port))
        assert process.poll() is None, (folder / "log").read_text()
        yield process


def mlflow_server(folder, port):
    store = [
        "--backend-store-uri",
        f"sqlite:///{folder}/server.db",
        "--artifacts-destination",
        folder / "files",
    ]
    return server(
        tool("mlflow", "server", *store, "--host", HOST, "--port", port, "--workers", 1), folder, port
    )


@contextmanager
def s3_server(folder):
    """SeaweedFS with an empty bucket called `team`. Gives its address."""
    from s3fs import S3FileSystem

    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        WEED,
        "server",
        "-s3",
        f"-dir={folder}",
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        "-master.telemetry=false",
    ]
    command += ["-master.volumeSizeLimitMB=16", "-volume.max=50", "-s3.port.iceberg=0"]
    url = f"http://{HOST}:{ports['s3.port']}"
    with server([*command, *(f"-{k}={v}" for k, v in ports.items())], folder, ports["s3.port"], **S3_KEYS):
        S3FileSystem(key="test", secret="testtest", endpoint_url=url).mkdir("team")
        yield url


def dask_scheduler(folder, port):
    quiet = ["--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    return server(tool("dask", "scheduler", "--host", HOST, "--port", port, *quiet), folder, port)


def dask_worker(folder, port, **environment):
    command = tool("dask", "worker", f"tcp://{HOST}:{port}", "--host", HOST, "--nthreads", 1)
    command += ["--no-dashboard", "--dashboard-address", f"{HOST}:0", "--local-directory", folder]
    return server(command, folder, **environment)


@contextmanager
def hub_server(folder):
    """A model hub that has the encoder in `folder` under every name. Gives its address."""
    commit, files = "a" * 40, {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    digests = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = urlsplit(self.path).path
            name = path.rpartition("/")[2]
            listing = [
                {"type": "file", "path": own, "size": len(files[own]), "oid": digests[own]} for own in files
            ]
            about = {"id": "team/tiny", "sha": commit, "siblings": [{"rfilename": own} for own in files]}
            body = (
                files[name]
                if "/resolve/" in path
                else json.dumps(listing if "/tree/" in path else about).encode()
            )
            self.send_response(200)
            for key, value in {
                "X-Repo-Commit": commit,
                "ETag": digests.get(name),
                "Content-Length": len(body),
            }.items():
                self.send_header(key, str(value))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer((HOST, 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://{HOST}:{hub.server_port}"
        finally:
            hub.shutdown()
