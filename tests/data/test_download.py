"""Downloads from a server on loopback, and from a folder of wheels."""

import gzip
import hashlib
import os
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import reprlab
from reprlab import InputError
from reprlab.data import download
from tests.data.tables import put, read

BODY = b"text\napple\nzebra\n"
SHA256 = hashlib.sha256(BODY).hexdigest()
TEXTS = ["apple", "zebra"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPRLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE", lambda state: 0)
    return tmp_path / "cache"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = {
            "changed": BODY.upper(),
            "login": b"\n<!DOCTYPE html><p>Sign in",
            "encoded": gzip.compress(BODY),
        }.get(fault, BODY)
        self.send_response({"error": 503, "pending": 202}.get(fault, 200))
        self.send_header("Content-Length", str(len(body)))
        if fault == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[:11] if fault == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.url = 0, [], f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:  # bound, so that nothing else takes the port, but not listening
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/a.csv"


@pytest.mark.parametrize("sha256", [None, SHA256, SHA256.upper()])
def test_a_file_is_fetched_once(server, sha256):
    for _ in range(2):
        assert read({"url": f"{server.url}/my%20[1].csv?raw=1", "sha256": sha256}).train.texts == TEXTS
    assert server.requests == 1


@pytest.mark.parametrize(("fault", "sha256"), [("error", None), ("cut", None), ("changed", SHA256)])
def test_a_failure_is_retried_and_never_cached(server, cache, fault, sha256):
    source = {"url": f"{server.url}/a.csv", "sha256": sha256}
    server.faults = [fault] * (download.ATTEMPTS + 1)
    with pytest.raises(InputError, match=f"not {SHA256}" if sha256 else "in 3 attempts"):
        read(source)
    assert not list(cache.iterdir())
    assert read(source).train.texts == TEXTS
    assert server.requests == download.ATTEMPTS + 2


def test_a_damaged_cache_entry_is_fetched_again(server, cache):
    put(cache / SHA256 / "a.csv", "text\nwrong\n")
    assert read({"url": f"{server.url}/a.csv", "sha256": SHA256}).train.texts == TEXTS


def test_two_names_for_the_same_bytes_do_not_evict_each_other(server):
    corpus = read(
        {split: {"url": f"{server.url}/{split}.csv", "sha256": SHA256} for split in ("train", "test")}
    )
    assert corpus.train.texts == corpus.test.texts == TEXTS


@pytest.mark.parametrize("folder", ["data", "mirror"])
def test_with_no_network_the_message_says_what_to_put_where(tmp_path, monkeypatch, closed_url, folder):
    monkeypatch.setenv("REPRLAB_MIRROR", str(tmp_path / "mirror"))
    source = {"url": closed_url, "sha256": SHA256}
    put(tmp_path / folder / "another" / "a.csv", "text\nwrong\n")
    with pytest.raises(InputError) as error:
        read(source)
    for part in (f"fetch {closed_url}", SHA256, str(tmp_path / "data"), "REPRLAB_MIRROR"):
        assert part in str(error.value)
    put(tmp_path / folder / "set" / "a.csv", BODY)
    assert read(source).train.texts == TEXTS


def test_the_mirror_stands_in_for_the_data_folder(tmp_path, monkeypatch):
    put(tmp_path / "mirror" / "set" / "a.csv", BODY)
    with pytest.raises(InputError, match=r"data/set/a.csv does not exist"):
        read("data/set/a.csv")
    monkeypatch.setenv("REPRLAB_MIRROR", str(tmp_path / "mirror"))
    assert read("data/set/a.csv").train.texts == TEXTS


def test_a_local_file_is_checked_too(tmp_path):
    put(tmp_path / "a.csv", BODY)
    assert read({"path": "a.csv", "sha256": SHA256}).train.texts == TEXTS
    with pytest.raises(InputError, match=f"has sha256 {SHA256}, but {'f' * 64}"):
        read({"path": "a.csv", "sha256": "f" * 64})


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    path = put(tmp_path / "wheels" / "tiny_corpus-1.0-py3-none-any.whl", b"")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("tiny/a.csv", BODY)
        info = "tiny_corpus-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny-corpus\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return path, {"wheel": "Tiny-Corpus==1.0", "sha256": sha256, "member": "tiny/a.csv"}


def test_a_member_of_a_wheel_comes_through_pip_once(wheel):
    path, source = wheel
    assert read(source).train.texts == TEXTS
    path.unlink()
    assert read(source).train.texts == TEXTS


def test_a_missing_wheel_gives_the_pip_command(wheel, monkeypatch):
    path, source = wheel
    path.unlink()
    monkeypatch.setattr(download, "ATTEMPTS", 1)
    with pytest.raises(InputError, match=r"pip download --no-deps Tiny-Corpus==1.0"):
        read(source)


@pytest.mark.parametrize(("fault", "message"), [("pending", "answered 202"), ("login", "web page")])
def test_an_answer_that_is_not_the_file_is_refused_and_not_cached(server, fault, message):
    server.faults = [fault] * download.ATTEMPTS
    with pytest.raises(InputError, match=message):
        reprlab.read_corpus(f"{server.url}/a.csv")
    assert reprlab.read_corpus(f"{server.url}/a.csv", validation_size=0).train.texts == TEXTS


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_content_encoding_gives_the_file_that_the_name_promises(server, name):
    server.faults = ["encoded"]
    assert reprlab.read_corpus(f"{server.url}/{name}", validation_size=0).train.texts == TEXTS
