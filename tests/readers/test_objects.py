from datetime import date

import dask.array as da
import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
import sparse

import tightknit as tk
from tests.readers.reading import by_id, edges, ids, pairs, read, size
from tightknit.errors import InputError

KARATE = nx.karate_club_graph()
DENSE = nx.to_numpy_array(KARATE)
FRAME = nx.to_pandas_edgelist(KARATE)


@pytest.mark.parametrize(
    "make",
    [
        lambda: DENSE,
        lambda: DENSE > 0,
        lambda: np.triu(DENSE),
        lambda: scipy.sparse.csc_matrix(DENSE),
        lambda: scipy.sparse.lil_array(DENSE),
        lambda: sparse.COO(np.array(DENSE.nonzero()), 1, DENSE.shape, sorted=True, has_duplicates=False),
        lambda: da.from_array(DENSE, (10, 7)),
        lambda: da.from_array(DENSE, 20).map_blocks(sparse.COO.from_numpy),
        lambda: FRAME.sample(frac=1, random_state=0),
        lambda: FRAME.astype({"source": "int8", "target": "category"}),
        lambda: dd.from_pandas(FRAME, npartitions=3),
        lambda: pa.table(FRAME),
        lambda: FRAME.to_dict("list"),
        lambda: nx.to_pandas_adjacency(KARATE),
        lambda: nx.MultiGraph(KARATE),
        lambda: list(KARATE.edges),
        lambda: np.array(KARATE.edges),
    ],
)
def test_every_form_of_one_graph(make):
    graph = read(make(), workers=2)
    assert (edges(graph), graph.fingerprint) == (set(KARATE.edges), read(KARATE).fingerprint)


def test_stored_zeros_are_no_edges_and_the_matrix_is_left_as_it_was():
    matrix = scipy.sparse.coo_array(([1, 0, 2, -2, 1], ([0, 0, 1, 1, 2], [1, 2, 2, 2, 1])), (4, 4))
    assert (size(read(matrix)), edges(read(matrix)), matrix.nnz) == (("directed", 4, 2), pairs("01 21"), 5)


def test_the_empty_cells_of_a_pivot_table_are_no_edges():
    rows = pd.DataFrame({"customer": [*"aabc"], "product": [*"xyyz"], "stars": [5, 3, 4, 1]})
    pivot = rows.pivot_table(index="customer", columns="product", values="stars")
    graph = tk.read(pivot, quiet=True).data
    assert graph.fingerprint == tk.read(pivot.fillna(0), quiet=True).data.fingerprint
    assert "the empty cells are no edges" in graph.reading["summary"]
    assert len(tk.read(pivot, min_value=2, quiet=True).data.missing) == 5


def test_nan_and_masked_cells_are_missing():
    matrix = np.array([[1, np.nan, 0], [0, 1, 1]])
    for source in (matrix, np.ma.masked_invalid(matrix), pd.DataFrame(matrix)):
        graph = read(source)
        assert (edges(graph), by_id(graph, *graph.missing.T)) == (pairs("00 11 12"), pairs("01"))


@pytest.mark.parametrize(
    "nodes",
    [
        ["1", "10", "2"],
        [(0, 1), (0, 2), (1, "a")],
        ["1", 1, 2.5],
        [date(2020, 1, 1), date(2020, 1, 2), date(2021, 1, 1)],
        [0.5, 1.0, 2.0],
        [1, 2, 2**70],
    ],
)
def test_nodes_keep_their_type(nodes):
    found = ids(read(nx.path_graph(nodes)))
    assert sorted(map(repr, found)) == sorted(map(repr, nodes))


def test_networkx_declares_its_kind():
    assert size(read(nx.davis_southern_women_graph())) == ("bipartite", 32, 89)
    assert size(read(nx.davis_southern_women_graph(), kind="undirected")) == ("undirected", 32, 89)
    assert size(read(nx.DiGraph([(1, 2), (2, 1)]))) == ("directed", 2, 2)
    assert size(read(nx.Graph([(1, 2)]), kind="directed")) == ("directed", 2, 2)


def test_columns_of_different_types_meet():
    assert edges(read(pd.DataFrame({"from": [1, 10**15], "to": [1e15, 3.0]}))) == {(1, 10**15), (3, 10**15)}
    graph = read(pd.DataFrame({"user": [10, 9], "item": ["1", "b"]}))
    assert (ids(graph, 0), ids(graph, 1)) == ([9, 10], ["1", "b"])


def test_a_first_column_may_label_a_matrix():
    frame = pd.DataFrame({"animal": list("abc"), "x": [1, 1, 0], "y": [False, True, False]})
    assert edges(read(frame)) == edges(read(frame, matrix=True)) == pairs("ax bx by")


def test_a_crosstab_is_a_matrix():
    table = pd.crosstab(pd.Series([1, 1, 1, 2], name="user"), pd.Series(list("xxyy"), name="item"))
    assert edges(read(table)) == pairs("1x 1y 2y")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"from": [1.0, 2.0**60], "to": [2, 3]}), "row 2 has an id that is too large"),
        (pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}), "row 2 lacks"),
        (pd.DataFrame({"from": [1, np.nan], "to": [2, 3]}), "row 2 lacks"),
        (pd.DataFrame({"from": [], "to": []}), "no edges"),
        (np.array([[1, 2, 5], [2, 3, 5], [3, 4, 5], [4, 1, 5]]), "matrix=True"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (nx.Graph(), "no edges"),
        ([], "no edges"),
        ([1, 2], "tuple"),
        (5, "cannot be read"),
    ],
)
def test_faulty_objects(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


@pytest.mark.parametrize("view", [KARATE.edges, KARATE.edges(), KARATE.edges(data=True)])
def test_edge_views_are_lists_of_edges(view):
    assert edges(read(view)) == set(KARATE.edges)


def test_end_points_in_the_index_are_not_passed_over():
    sales = pd.DataFrame({"customer": list("abc"), "product": list("xyx"), "units": [5, 6, 7], "paid": 9})
    grouped = sales.groupby(["customer", "product"])
    for table in (grouped.sum(), grouped.size()):
        assert edges(read(table)) == pairs("ax by cx")
    with pytest.raises(InputError, match="index 'customer'"):
        read(sales.set_index("customer"))


@pytest.mark.parametrize("graph", [nx.petersen_graph(), KARATE])
def test_a_dict_of_neighbours_is_not_read_as_columns(graph):
    with pytest.raises(InputError, match="neighbours"):
        read(nx.to_dict_of_lists(graph))


def test_an_id_from_a_column_of_floats_names_its_node():
    for given in (3.0, pd.Series([3, None]).dropna(), np.array([3], np.float32)):
        assert 3 in set(tk.mine(nx.karate_club_graph(), around=given, top=1, quiet=True).members["node"])
