import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from srclib.data import registry
from srclib.errors import InputError

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def served(no_data, tmp_path, monkeypatch):
    """The file that a server on loopback offers as made.csv."""
    file = tmp_path / "www" / "owner" / "repo" / "abc" / "dir." / "made.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "www"))
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    entry = {
        "repository": "owner/repo",
        "commit": "abc",
        "path": "dir./made.csv",
        "sha256": hashlib.sha256(CONTENT).hexdigest(),
    }
    monkeypatch.setitem(registry.SOURCES, "made.csv", entry)
    monkeypatch.setattr(registry, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("SEROBOOK_OFFLINE")
    yield file
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served):
    assert registry.fetch("made.csv").read_bytes() == CONTENT
    served.unlink()
    assert registry.fetch("made.csv").read_bytes() == CONTENT


def test_a_file_that_cannot_be_had_is_none(served):
    served.unlink()
    assert registry.fetch("made.csv") is None


def test_a_wrong_download_is_an_error_that_names_the_file(served):
    served.write_bytes(b"other")
    with pytest.raises(InputError, match=r"made\.csv.*wrong checksum"):
        registry.fetch("made.csv")


def test_the_local_folder_comes_first_and_is_checked(served, tmp_path, monkeypatch):
    monkeypatch.setenv("SEROBOOK_DATA", str(tmp_path))
    (tmp_path / "made.csv").write_bytes(CONTENT)
    assert registry.fetch("made.csv") == tmp_path / "made.csv"
    (tmp_path / "made.csv").write_bytes(b"other")
    with pytest.raises(InputError, match=r"made\.csv has the wrong checksum"):
        registry.fetch("made.csv")
