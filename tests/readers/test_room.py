"""An input that cannot fit in memory is refused, and one that only looks large is read."""

import re
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from tests.readers.reading import read
from tightknit.errors import InputError
from tightknit.readers import assembly, formats, npz, room, text


@pytest.fixture
def two_megabytes(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr(assembly, "Room", partial(room.Room, 2_000_000, 0))


def log(tmp_path, nodes, prefix="", **more):
    ends = np.random.default_rng(0).integers(nodes, size=(2, 600_000))
    table = pd.DataFrame({"source": ends[0], "target": ends[1], **more})
    if prefix:
        table[["source", "target"]] = prefix + table[["source", "target"]].astype(str)
    table.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


@pytest.mark.parametrize("prefix", ["", "n"])
def test_a_graph_that_is_too_large_is_refused_before_its_end(two_megabytes, tmp_path, prefix):
    with pytest.raises(InputError, match="may use 2 MB") as refusal:
        read(log(tmp_path, 5000, prefix))
    assert 100_000 < int(re.search(r"about ([\d,]+) edges", str(refusal.value))[1].replace(",", "")) < 350_000


def test_repeats_and_rows_that_are_left_out_take_no_room(two_megabytes, tmp_path):
    assert read(log(tmp_path, 100, "n")).adjacency.edges == 4950
    file = log(tmp_path, 5000, at=1_700_000_000 + np.arange(600_000))
    assert read(file, time="at", window="1min").adjacency.edges == 60
    with pytest.raises(InputError, match="may use 2 MB"):
        read(file, time="at", window="1y")


def test_a_format_that_is_loaded_whole_stops_when_memory_runs_short(tmp_path, monkeypatch):
    nx.write_graphml(nx.path_graph(5), tmp_path / "a.graphml")
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.csr_array(np.ones((300, 300))))
    monkeypatch.setattr(room, "resident_memory", lambda: 1_500_000)
    monkeypatch.setattr(formats, "Room", partial(room.Room, 2_000_000, 500_000))
    with pytest.raises(InputError, match="edge list in CSV"):
        read(tmp_path / "a.graphml")
    monkeypatch.undo()
    monkeypatch.setattr(npz, "Room", lambda: room.Room(room.resident_memory() + 2_000_000))
    with pytest.raises(InputError, match="edge list in CSV"):
        read(tmp_path / "a.npz")
