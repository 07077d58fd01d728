import csv
import io

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from tests.readers.reading import by_id, edges, ids, pairs, read, size
from tightknit.errors import InputError

MARKET = "%%MatrixMarket matrix coordinate "
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
GEXF = '<?xml version="1.0"?><gexf xmlns="http://www.gexf.net/1.3">{}</gexf>'


@pytest.mark.parametrize(
    ("name", "content", "kind", "nodes", "expected"),
    [
        ("g.mtx", MARKET + "pattern symmetric\n% remark\n\n4 4 2\n2 1\n3 2\n", "undirected", 4, "12 23"),
        ("g.mtx", "%MatrixMarket matrix coordinate pattern symmetric \n2 1\n3 2\n", "undirected", 3, "12 23"),
        ("g.mtx", MARKET + "real symmetric\n3 3 3\n1 1 4\n2 1 0.0\n3 2 -1e-9\n", "undirected", 3, "23"),
        ("g.txt", MARKET + "integer general\n2 3 2\n1 1 5\n2 3 1\n", "bipartite", 5, "11 23"),
        ("g.mtx", MARKET + "pattern general\n3 3 2\n1 2\n3 1\n", "directed", 3, "12 31"),
        ("g.mtx", MARKET + "pattern general\n3 3 2\n1 2\n2 1\n", "undirected", 3, "12"),
        ("g.mtx", MARKET + "complex hermitian\n3 3 2\n2 1 0 1\n3 1 0 0\n", "undirected", 3, "12"),
        (
            "g.mtx",
            "%%MatrixMarket matrix array real general\n2 3\n1\n0\n0\n0\n0\n2\n",
            "bipartite",
            5,
            "11 23",
        ),
        ("g.graph", "% remark\n4 2\n2\n1 4\n\n2\n", "undirected", 4, "12 24"),
        ("g.metis", "3 2 011 2\n7 7 2 5\n7 7 1 5 3 1\n7 7 2 1\n", "undirected", 3, "12 23"),
        ("g.NET", "*Vertices 4\r\n*Arcs\r\n*Edgeslist\r\n1 2 3\r\n2 3\r\n", "undirected", 4, "12 13 23"),
        ("g.net", '*vertices 3\n1 a 0.1 0.2\n2 "b"\n3 c\n*arcs\n1 2 1 c Blue\n2 3 0\n', "directed", 3, "ab"),
        ("g.net", '%\n*vertices 3 2\n1 "p"\n2 "q"\n3 "x"\n*matrix\n1\n0\n', "bipartite", 3, "px"),
        ("g.net", "*Vertices 4 2\n*Edges\n1 3\n4 2\n", "bipartite", 4, "13 24"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n1 0\n", "undirected", 2, "12"),
        (
            "g.paj",
            "*Network n\n*Vertices 2\n*Edges\n1 2\n*Partition p\n*Vertices 2\n1\n1\n",
            "undirected",
            2,
            "12",
        ),
        ("g.net", "1 2\n2 3\n", "undirected", 3, "12 23"),
        (
            "g.gml",
            'Creator "x ["\ngraph [ # remark\n directed 1 node [ id 1 graphics [ id 9 ] ] node [ id 2 ]'
            " edge [ source 2 target 1 ] edge [ source 2 target 1 ] edge [ source 1 target 2 weight 0 ] ]",
            "directed",
            2,
            "21",
        ),
        (
            "g.xml",
            GRAPHML.format(
                '<key id="d0" for="edge" attr.name="weight"><default>0</default></key><graph '
                'edgedefault="directed"><edge source="a" target="b"><data key="d0">2</data></edge><edge '
                'source="b" target="c"/><node id="a"><graph><node id="b"/></graph></node><node '
                'id="d"/></graph>'
            ),
            "directed",
            4,
            "ab",
        ),
        (
            "g.gexf",
            GEXF.format(
                '<graph><nodes><node id="1"/><node id="2"/><node id="3"/></nodes><edges>'
                '<edge source="2" target="1"/><edge source="2" target="3" weight="0.0"/></edges></graph>'
            ),
            "undirected",
            3,
            "12",
        ),
        ("m.csv", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "undirected", 3, "ab bc"),
        ("m.csv", "who;C;B;A;\nc;0;2,5;;\nb;2,5;0;1;\na;;1;0;\n", "undirected", 3, "ab bc"),
        ("m.csv", ",c,a,b\na,0,0,1\nb,1,0,0\nc,0,0,1\n", "directed", 3, "ab bc cb"),
        ("m.csv", ",c,a,b\nc,0,1,0\na,0,0,1\nb,0,0,0\n", "undirected", 3, "ac ab"),
        ("m.csv", ",1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", "undirected", 3, "12 23"),
        ("m.txt", '"x" "y" "z"\n"a" 1 0 0\n"b" 0 0 1\n', "bipartite", 5, "ax bz"),
        ("m.csv", "animal,x,y\na,1,0\nb,1,1\nc,0,0\n", "bipartite", 5, "ax bx by"),
        ("m.csv", "animal,x,y,z\na,1,0,1\nb\nc,0,1,0\n", "bipartite", 6, "ax az cy"),
        ("m.csv", "a,b,c\n0,1,0\n1,0,1\n0,1,0\n", "undirected", 3, "ab bc"),
        ("m.txt", "0 1 0\n1 0 1\n0 1 0\n", "undirected", 3, "12 23"),
    ],
)
def test_formats(read_text, name, content, kind, nodes, expected):
    graph = read_text(content, name)
    assert (graph.adjacency.kind, graph.adjacency.nodes, edges(graph)) == (kind, nodes, pairs(expected))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.mtx", MARKET + "pattern general\n3 3 3\n1 2\n3 1\n", "3 entries, and has 2.*truncated"),
        ("g.mtx", MARKET + "pattern general\n3 3 2\n1 2\n0 1\n", "line 4 names no row"),
        ("g.mtx", MARKET + "real general\n3 3 2\n1 2 1\n2 9 1\n", "line 4 names no column"),
        ("g.graph", "4 2\n2\n1 4\n2\n", "METIS"),
        ("g.graph", "3 2\n2\n1 3\n", "truncated"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n1\n", "3 cells"),
        ("g.net", "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", "--kind"),
        ("g.gml", "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ]", "truncated"),
        ("g.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "node '2'"),
        ("g.gml", "graph [ node [ id 1 ] node [ id 1 ] ]", "twice"),
        ("g.graphml", GRAPHML.format("<graph><node id='a'/></graph>")[:-4], "truncated"),
        ("g.graphml", GRAPHML.format("<graph><edge source='a'/></graph>"), "target"),
        ("g.graphml", GRAPHML.format("<graph><hyperedge/></graph>"), "hyperedge"),
        ("g.graphml", GRAPHML.format("<graph/><graph/>"), "second graph"),
        ("g.xml", "<?xml version='1.0'?><html/>", "neither GraphML nor GEXF"),
        ("g.parquet", "PAR1 and no more", "damaged"),
        ("g.npz", "no archive", "damaged"),
        ("g.xlsx", "no archive", "damaged"),
        ("g.json", '{"nodes": [], "links": []}', "not read"),
        ("m.csv", ",a,b,c\na,0,1,0\nb,1,0,1\nd,0,1,0\n", "share some labels.*--kind"),
        ("m.csv", ",x,y\na,0,1\na,1,0\n", "same label"),
        ("m.csv", ",x,y\na,0,1\nb,1,0\nTotal,1,1\n", "totals"),
        ("m.csv", "species,x,y,z\na,0,12,0\nb,3,0,0\n", "--matrix"),
    ],
)
def test_faulty_files(read_text, name, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content, name)


def test_na_in_a_matrix_is_a_missing_cell(read_text):
    graph = read_text(",x,y\na,1,NA\nb,0,1\n")
    assert (edges(graph), by_id(graph, *graph.missing.T)) == (pairs("ax by"), pairs("ay"))
    graph = read_text(",a,b,c,d\na,NA,1,NA,0\nb,1,NA,1,0\nc,NA,NA,NA,0\nd,0,0,0,NA\n")
    assert (edges(graph), by_id(graph, *graph.missing.T)) == (pairs("ab bc"), pairs("ac"))


def test_an_undirected_format_read_as_directed_has_both_directions(read_text):
    content = MARKET + "pattern symmetric\n2 2 2\n2 1\n2 2\n"
    assert edges(read_text(content, kind="directed")) == pairs("12 21")
    assert edges(read_text(content, kind="bipartite")) == pairs("12 21 22")


def test_labels_are_ids_in_gml_only_where_each_node_has_its_own(read_text):
    content = 'graph [ node [ id 4000000001 label "{}" ] node [ id 3 label "Zo&#235;" ]'
    content += " edge [ source 3 target 4000000001 ] ]"
    assert ids(read_text(content.format("A &amp; B"))) == ["A & B", "Zoë"]
    graph = read_text(content.format("Zoë"))
    assert (ids(graph), graph.shown([0, 1])) == ([3, 4000000001], ["Zoë", "Zoë"])


@pytest.mark.parametrize("write_graph", [nx.write_gml, nx.write_graphml, nx.write_gexf])
def test_attributes_give_sides_labels_and_filters(tmp_path, write_graph):
    graph = nx.Graph()
    graph.add_nodes_from("xy", bipartite=1, title="item")
    graph.add_nodes_from("ab", bipartite=0, title="user")
    graph.add_edges_from([("x", "a", {"stars": 5}), ("b", "y", {"stars": 1}), ("a", "y", {"stars": 4})])
    write_graph(graph, path := tmp_path / "graph")
    assert edges(read(path, value="stars", min_value=4)) == pairs("ax ay")
    assert edges(read(path, where="stars < 4")) == pairs("by")
    assert read(path, label="title").shown([0, 2]) == ["user", "item"]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Ties")
    for row in (
        ["Our ties"],
        [],
        [None, "From", "To", "Weight"],
        [None, 1, 2.0, 0.5],
        [None, 2, "3", 1],
        [None, 3, 4, 0],
    ):
        sheet.append(row)
    book.save(path := tmp_path / "ties.xlsx")
    assert (ids(read(path)), edges(read(path))) == ([1, 2, 3, 4], pairs("12 23"))
    other = book.create_sheet("More")
    for row in (["from", "to"], ["a", "b"], ["b", None]):
        other.append(row)
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    with pytest.raises(InputError, match="line 3 lacks"):
        read(path, sheet="more")


def test_parquet_keeps_types(tmp_path):
    frame = pd.DataFrame({"note": ["x", None], "src": ["1", "2"], "dst": ["2", " 2"]}, index=[5, 9])
    frame.to_parquet(path := tmp_path / "edges.parquet")
    assert ids(read(path)) == [" 2", "1", "2"]
    pd.DataFrame({"src": [2**64 - 1, 1], "dst": [1, 2**63]}, dtype="uint64").to_parquet(path)
    assert ids(read(path)) == [1, 2**63, 2**64 - 1]


def test_npz_indices_are_checked(write):
    content = io.BytesIO()
    np.savez(content, format="csr", shape=[2, 2], data=[1], indices=[7_000_000], indptr=[0, 1, 1])
    with pytest.raises(InputError, match="damaged"):
        read(write(content.getvalue(), "g.npz"))


def write_metis(graph, path):
    rows = (" ".join(str(other + 1) for other in graph[node]) for node in graph)
    path.write_text("\n".join([f"{len(graph)} {len(graph.edges)}", *rows, ""]))


WRITERS = {
    "gml": nx.write_gml,
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "net": nx.write_pajek,
    "npz": lambda graph, path: scipy.sparse.save_npz(path, nx.to_scipy_sparse_array(graph)),
    "mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "xlsx": lambda graph, path: nx.to_pandas_adjacency(graph).to_excel(path),
    "graph": write_metis,
}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("seed", range(4))
def test_what_another_library_writes_is_read_back(tmp_path, extension, seed):
    graph = nx.gnm_random_graph(30, 35, seed, directed=seed % 2 and extension != "graph")
    WRITERS[extension](graph, path := tmp_path / f"g.{extension}")
    shift, found = extension in ("mtx", "graph"), read(path)
    assert size(found) == ("directed" if graph.is_directed() else "undirected", 30, 35)
    assert {(u - shift, v - shift) for u, v in edges(found)} == set(graph.edges)


@pytest.mark.parametrize("folder", ["forms", "formats"])
def test_public_files(shared, folder):
    with shared(f"{folder}/EXPECTED.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            words = row["options"].replace("--", "").split()
            try:
                found = size(
                    read(shared(folder) / row["file"], **dict(zip(words[::2], words[1::2], strict=True)))
                )
            except InputError:
                found = "error", "", ""
            assert tuple(map(str, found)) == (row["kind"], row["nodes"], row["edges"]), row["file"]


def test_a_card_number_that_a_workbook_holds_as_a_number_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["card", "device"], [4111111111111111, "d1"], [4111111111111112, "d2"]):
        book.active.append(row)
    book.save(tmp_path / "cards.xlsx")
    with pytest.raises(InputError, match="rounded"):
        read(tmp_path / "cards.xlsx")
