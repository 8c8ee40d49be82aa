"""A machine that lacks Java or a jar is told so, with the remedy."""

import functools
import http.server
import threading

import pytest

from sortyard.errors import SetupError
from sortyard.runtime.jars import jar_files, maven_mirror
from sortyard.runtime.java import find_java


def test_a_missing_or_wrong_java(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(SetupError, match=r"no Java in JAVA_HOME.*Install Java 17"):
        find_java()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
    (tmp_path / "bin/java").chmod(0o755)
    with pytest.raises(SetupError, match="is Java 8"):
        find_java()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A Maven repository on loopback with one jar, named in Maven's own settings."""
    (folder := tmp_path / "served/org/example/thing/1.0").mkdir(parents=True)
    (folder / "thing-1.0.jar").write_bytes(b"the jar")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        (tmp_path / ".m2").mkdir()
        (tmp_path / ".m2/settings.xml").write_text(
            f"<settings><mirrors><mirror><mirrorOf>*</mirrorOf><url>{address}</url></mirror></mirrors></settings>"
        )
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("SORTYARD_JARS", str(tmp_path / "jars"))
        monkeypatch.delenv("DEFAULT_ARTIFACT_REPOSITORY", raising=False)
        assert maven_mirror() == address
        yield folder
        server.shutdown()


def test_a_jar_is_fetched_once_from_the_machines_mirror(mirror):
    (path,) = jar_files(["org.example:thing:1.0"])
    (mirror / "thing-1.0.jar").unlink()
    assert jar_files(["org.example:thing:1.0"]) == [path]
    assert path.read_bytes() == b"the jar"


def test_a_jar_that_cannot_be_had(mirror):
    with pytest.raises(SetupError, match=r"org.example:thing:2.0.*SORTYARD_JARS"):
        jar_files(["org.example:thing:2.0"])
