"""--replace replaces what tightknit exported, and nothing else."""

import networkx as nx
import pandas as pd
import pytest

import tightknit as tk

KARATE = nx.karate_club_graph()


@pytest.fixture(scope="module")
def mined():
    return tk.mine(KARATE, top=1, quiet=True)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.graphml", "a.gexf", "a.gmt"])
def test_an_export_is_replaced_and_a_file_of_the_user_is_not(mined, name, tmp_path):
    before = mined.export(file := tmp_path / name).read_bytes()
    assert tk.mine(KARATE, top=2, quiet=True).export(file, replace=True).read_bytes() != before
    for content in (b"node,group\n1,a\n", b'"source","target"\n"a","b"\n', b"PAR1", b"<?xml?><graphml/>"):
        file.write_bytes(content)
        with pytest.raises(tk.InputError, match="replaces only"):
            mined.export(file, replace=True)
        assert file.read_bytes() == content


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_every_table_is_known_again(mined, name, tmp_path):
    graph = tk.read(nx.davis_southern_women_graph(), nodes={"E1": "tea"}, quiet=True)
    fitted, file = tk.fit(graph, sweeps=4, quiet=True), tmp_path / name
    for result in (
        tk.mine(graph, top=1, previous=tk.mine(graph, top=2, quiet=True), quiet=True),
        tk.mine(KARATE, top=1, exact=True, quiet=True),
        fitted,
        tk.evaluate(graph, folds=2, sweeps=4, quiet=True),
    ):
        for table in result.record.findings.tables:
            result.export(file, table=table, replace=True)
    tk.recommend(fitted, out=file, replace=True, quiet=True)
    assert b"strength" in mined.export(file, replace=True).read_bytes()


def test_an_export_that_the_user_worked_on_is_theirs(mined, tmp_path):
    text, table = mined.export(tmp_path / "a.csv"), mined.export(tmp_path / "a.parquet")
    text.write_text(text.read_text().replace('"\n', '","verdict"\n', 1))
    pd.read_parquet(table)[:2].to_parquet(table)
    for file in (text, table):
        with pytest.raises(tk.InputError, match="replaces only"):
            mined.export(file, replace=True)


def test_an_export_that_became_the_input_is_kept(mined, tmp_path):
    file = mined.export(tmp_path / "network.graphml")
    with pytest.raises(tk.InputError, match="came from"):
        tk.mine(file, top=2, quiet=True).export(file, replace=True)


def test_no_output_takes_a_part_of_another(mined, tmp_path):
    other = mined.save(tmp_path / "other")
    with pytest.raises(tk.InputError, match="is a part of"):
        mined.export(other / "groups.parquet", replace=True)
    with pytest.raises(tk.InputError, match="is a part of"):
        tk.ingest(nx.path_graph(3), other / "graph.zarr", replace=True, quiet=True)
    assert tk.info(other, quiet=True)["nodes"] == 34


@pytest.mark.parametrize("given", [None, 3, ["a"]])
def test_what_is_no_path_is_refused(mined, given):
    for call in (tk.load, mined.save, mined.export):
        with pytest.raises(tk.InputError, match="where a path or a URL belongs"):
            call(given)


def test_a_result_is_not_saved_over_the_store_that_it_came_from(tmp_path):
    store = tk.ingest(KARATE, tmp_path / "store", quiet=True).path
    result = tk.mine(store, top=1, quiet=True)
    with pytest.raises(tk.InputError, match="overlaps the input"):
        result.save(store, replace=True)
    assert tk.load(saved := result.save(tmp_path / "result")).save(saved) == saved
