"""`make corpus`, against a server on 127.0.0.1, and what the tests make of its folder."""

import hashlib
import os
import re
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from benchmarks import fetch
from benchmarks.corpus import ROOT, PublicFile, read_manifest
from tests.support.corpus import EXPORTS, corpus_file

COMMIT = "c0ffee" * 6 + "c0de"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, content = self.server.answers.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.requests = {}, []

    def publish(self, name, content, *, sent=None, conversion="none", status=200, headers=None):
        """The manifest's entry for `content`, at whose address the server gives `sent`."""
        answer = status, headers or {}, content if sent is None else sent
        self.answers[f"/owner/project/raw/{COMMIT}/a%20folder/{name}"] = answer
        return PublicFile(
            file=f"models/{name}",
            repository="owner/project",
            commit=COMMIT,
            path=f"a folder/{name}",
            conversion=conversion,
            sha256=hashlib.sha256(content).hexdigest(),
            licence="MIT",
        )


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server():
    with Server() as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def contents(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_second_run_fetches_only_what_the_first_missed(server, tmp_path):
    entries = [server.publish("a", b"one", status=503), server.publish("b", b"two")]
    assert fetch.fetch_all(entries, tmp_path, server.url) == 1
    assert contents(tmp_path) == {"models/b": b"two"}
    server.publish("a", b"one")
    server.requests.clear()
    assert fetch.fetch_all(entries, tmp_path, server.url) == 0
    assert contents(tmp_path) == {"models/a": b"one", "models/b": b"two"}
    assert [path[-1] for path in server.requests] == ["a"]


def test_a_redirect_leads_to_a_large_files_store(server, tmp_path):
    entry = server.publish("a", b"one", sent=b"", status=302, headers={"Location": "/media/a"})
    server.answers["/media/a"] = 200, {}, b"one"
    assert fetch.fetch_all([entry], tmp_path, server.url) == 0
    assert contents(tmp_path) == {"models/a": b"one"}


@pytest.mark.parametrize(
    ("conversion", "sent"),
    [
        ("trace", b"id,lower,upper,size\r\n7,0,5,64\r\n"),
        ("inclusive-trace", b"id,lower,upper,size,offset\n7,0,4,64,128"),
    ],
)
def test_a_trace_becomes_half_open(server, tmp_path, conversion, sent):
    stored = b"id,lower,upper,size\n7,0,5,64\n"
    entry = server.publish("a.csv", stored, sent=sent, conversion=conversion)
    assert fetch.fetch_all([entry], tmp_path, server.url) == 0
    assert contents(tmp_path) == {"models/a.csv": stored}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"sent": b"two"}, "has the SHA-256 3fc4ccfe"),
        ({"status": 404}, "answered 404 Not Found"),
        ({"sent": b"o", "headers": {"Content-Length": 3}}, "broke off after 1 bytes"),
        ({"sent": b"version https://git-lfs.github.com/spec/v1\n"}, "Git LFS pointer"),
        ({"sent": b"<html>\n<body>", "conversion": "trace"}, "not a list of buffers"),
        ({"sent": bytes(101)}, "larger than 100 bytes"),
    ],
)
def test_a_bad_answer_leaves_nothing(server, tmp_path, capsys, monkeypatch, fault, message):
    monkeypatch.setattr(fetch, "LARGEST_DOWNLOAD", 100)
    assert (
        fetch.fetch_all([server.publish("a", b"one", **fault)], tmp_path / "new", server.url) == 1
    )
    assert re.match(f"error: models/a: .*{message}", capsys.readouterr().err)
    assert not (tmp_path / "new").exists()


def test_the_users_own_file_is_left_alone(server, tmp_path, capsys):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/a").write_bytes(b"mine")
    (tmp_path / "models/b").symlink_to("nowhere")
    entries = [server.publish(name, b"public") for name in "abc"]
    assert fetch.fetch_all(entries, tmp_path, server.url) == 1
    assert contents(tmp_path) == {"models/a": b"mine", "models/c": b"public"}
    assert capsys.readouterr().err.count("left alone") == 2


def test_an_interrupted_write_leaves_no_file(server, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(tmp_path), "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch.fetch_all([server.publish("a", b"one")], tmp_path, server.url)
    assert contents(tmp_path) == {}


def test_a_server_that_is_down_stops_the_run(tmp_path, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert fetch.fetch_all(read_manifest(), tmp_path, url) == 1
    assert capsys.readouterr().err.count("cannot reach") == 1


def test_the_manifest_pins_every_file():
    entries = read_manifest()
    assert len({entry.file for entry in entries}) == len(entries)
    for entry in entries:
        assert re.fullmatch("[0-9a-f]{40} [0-9a-f]{64}", f"{entry.commit} {entry.sha256}")
        assert entry.conversion in fetch.CONVERSIONS
        assert entry.licence


def test_the_corpus_has_every_public_file(corpus):
    wrong = [
        entry.file
        for entry in read_manifest()
        if not (path := corpus / entry.file).is_file()
        or not fetch.is_intact(entry, path.read_bytes())
    ]
    assert wrong == [], "missing or changed; run `make corpus`"


def test_the_corpus_has_the_listed_exports():
    folder = corpus_file(EXPORTS[0]).parent
    models = (path for path in folder.iterdir() if path.suffix in (".tflite", ".onnx"))
    assert sorted(f"exports/{path.name}" for path in models) == EXPORTS


def test_make_corpus_copies_a_mirror(corpus, server, tmp_path):
    expected = {entry.file: (corpus / entry.file).read_bytes() for entry in read_manifest()}
    for entry in read_manifest():
        sent = expected[entry.file]
        if entry.conversion == "inclusive-trace":
            sent = re.sub(rb"(\d+)(,\d+\n)", lambda m: b"%d%s" % (int(m[1]) - 1, m[2]), sent)
        server.answers[f"/{entry.repository}/raw/{entry.commit}/{entry.path}"] = 200, {}, sent
    settings = {"SNUGFIT_CORPUS": str(tmp_path), "SNUGFIT_CORPUS_SERVER": server.url}
    command = ["make", "-C", ROOT, "corpus", f"PYTHON={sys.executable}"]
    # An outer make passes on its command line's variables, which would beat these.
    subprocess.run(command, env=os.environ | settings | {"MAKEFLAGS": ""}, check=True)
    assert contents(tmp_path) == expected


@pytest.mark.parametrize(
    ("folders", "name", "outcome", "message"),
    [
        ([], "models/a", pytest.skip, "no corpus in .*make corpus"),
        ([""], "models/a", pytest.fail, "models/a is missing"),
        (["models"], "golden/a", pytest.skip, "no golden/"),
        (["golden"], "golden/a", pytest.fail, "golden/a is missing"),
    ],
)
def test_only_a_whole_folder_may_be_absent(tmp_path, monkeypatch, folders, name, outcome, message):
    monkeypatch.setenv("SNUGFIT_CORPUS", str(tmp_path / "corpus"))
    for folder in folders:
        (tmp_path / "corpus" / folder).mkdir(parents=True)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match=message) as raised:
        corpus_file(name)
    assert raised.type is outcome.Exception
