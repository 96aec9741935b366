"""A model hub on the loopback, which can move to another commit or fall silent."""

import hashlib
import json
import re
import select
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import constants

from tests.models import outside

FIRST, SECOND = "a" * 40, "b" * 40
# A client without a timeout is dropped after this many seconds, so that it fails a test and does not hang it.
PATIENCE = 3


class Hub(ThreadingHTTPServer):
    """Has the stand-in encoder under every name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {file.name: file.read_bytes() for file in Path(outside.encoder_folder()).iterdir()}
        self.files["vocab.txt"] = "\n".join(outside.WORDS).encode()
        self.url, self.commit, self.requests = f"http://127.0.0.1:{self.server_port}", FIRST, []
        # It does not answer a request whose path holds this.
        self.silent_on = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        if hub.silent_on and hub.silent_on in path:
            select.select([self.connection], [], [], PATIENCE)
            return
        commit = next(iter(re.findall("[0-9a-f]{40}", path)), hub.commit)
        digests = {name: hashlib.sha1(content).hexdigest() for name, content in hub.files.items()}
        name = path.rpartition("/")[2]
        if "/resolve/" in path:
            body = hub.files[name]
        elif "/tree/" in path:
            listing = [
                {"type": "file", "path": f, "size": len(hub.files[f]), "oid": digests[f]} for f in digests
            ]
            body = json.dumps(listing).encode()
        else:
            body = json.dumps({"id": "team/tiny", "sha": commit}).encode()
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


@contextmanager
def serving(cache, monkeypatch):
    """Yield a hub that this process and its children use, with the folder `cache` as their cache of it."""
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_OFFLINE": False,
            "HF_HUB_CACHE": str(cache),
        }.items():
            monkeypatch.setattr(constants, name, value)
        for name, value in {
            "HF_ENDPOINT": hub.url,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_CACHE": str(cache),
        }.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("reprlab.nn.hub.TIMEOUT", 1, raising=False)
        try:
            yield hub
        finally:
            hub.shutdown()
