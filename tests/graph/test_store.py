"""The graph in Zarr: what goes in comes out, and damage never passes."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import zarr

import tightknit as tk
from tests.maxent.dense import KINDS, random_graph
from tightknit.graph import paging
from tightknit.graph.build import from_pairs
from tightknit.graph.store import reachable
from tightknit.runtime.opening import open_runtime


def ingested(folder, kind="undirected"):
    rng = np.random.default_rng(0)
    edges = pd.DataFrame({"source": rng.integers(0, 40, 600), "target": rng.integers(0, 40, 600)})
    matrix = np.zeros((40, 40), int)
    matrix[edges["source"], edges["target"]] = 1
    if kind == "undirected":
        matrix |= matrix.T
    if kind != "bipartite":
        np.fill_diagonal(matrix, 0)
    return tk.ingest(edges, folder, kind=kind, quiet=True), matrix


@pytest.mark.parametrize("kind", KINDS)
def test_a_store_opens_as_a_dask_array_and_without_tightknit(tmp_path, kind):
    graph, matrix = ingested(tmp_path, kind)
    np.testing.assert_array_equal(graph.to_dask().compute().todense(), matrix)
    np.testing.assert_array_equal(graph.to_dask().sum(axis=1).compute().todense(), matrix.sum(axis=1))
    stored = zarr.open_group(tmp_path, mode="r")["adjacency"]
    parts = tuple(stored[name][:] for name in ("data", "indices", "indptr"))
    np.testing.assert_array_equal(scipy.sparse.csr_array(parts, stored.attrs["shape"]).toarray(), matrix)


@pytest.mark.parametrize("private_bytes", [0, 1 << 20])
@pytest.mark.parametrize("partition_size", [7, 64, 10_000])
@pytest.mark.parametrize("kind", KINDS)
def test_partitions_page_in_alone_from_an_address(client, monkeypatch, kind, partition_size, private_bytes):
    monkeypatch.setattr(paging, "WORKER_BYTES", private_bytes)
    paging._opened.cache_clear()
    drawn = random_graph(kind, 25, 0)
    rows, columns = drawn.pairs()
    whole = from_pairs(kind, drawn.shape, rows, columns - drawn.column_offset, partition_size)
    assert [vertex for part in whole.partitions() for vertex in part] == list(range(whole.vertices))
    with open_runtime(client) as runtime:
        carried = pickle.dumps(reachable(whole, runtime))
        assert len(carried) < 500
        stored = pickle.loads(carried)
        for part in reversed(stored.partitions()):
            span = slice(whole.indptr[part.start], whole.indptr[part.stop])
            np.testing.assert_array_equal(stored.indices(part)[span], whole.indices()[span])
        scratch = runtime.scratch
    assert not scratch.exists()


@pytest.mark.parametrize("damage", ["flip", "delete"])
def test_damage_to_any_file_is_named(tmp_path, damage):
    ingested(tmp_path, "directed")
    for file in [file for file in tmp_path.rglob("*") if file.is_file()]:
        intact = file.read_bytes()
        if damage == "flip":
            file.write_bytes(intact[:-9] + bytes([intact[-9] ^ 1]) + intact[-8:])
        else:
            file.unlink()
        with pytest.raises(tk.InputError, match=r"damaged|incomplete"):
            tk.info(tmp_path, quiet=True)
        file.write_bytes(intact)
    assert tk.info(tmp_path, quiet=True)["nodes"] == 40


def test_a_lost_chunk_stops_mining(tmp_path):
    ingested(tmp_path)
    (tmp_path / "adjacency/indices/c/0").unlink()
    with pytest.raises(tk.InputError, match="is missing"):
        tk.mine(tmp_path, quiet=True)


def test_a_newer_format_is_refused(tmp_path):
    ingested(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "format_version": 2}))
    with pytest.raises(tk.InputError, match="Upgrade tightknit"):
        tk.read(tmp_path, quiet=True)
