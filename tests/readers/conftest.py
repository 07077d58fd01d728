import pytest

from tests.readers.reading import read
from tightknit.readers import room, text


@pytest.fixture
def write(tmp_path):
    def write(content, name="edges.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_text(write):
    return lambda content, name="edges.csv", **options: read(write(content, name), **options)


@pytest.fixture
def in_small_parts(monkeypatch):
    """Make a small file take the way of a huge one: many blocks, spilled pieces and many merges."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 1500)
    monkeypatch.setattr("tightknit.readers.delimited._HEAD_BYTES", 1500)
    monkeypatch.setattr(room, "BYTES_IN_MEMORY", 10_000)
    monkeypatch.setattr("tightknit.graph.build._KEYS_A_MERGE", 500)
