import pandas as pd
import pyarrow as pa
import pytest

import tightknit as tk
from tests.readers.reading import read
from tightknit.errors import InputError
from tightknit.readers.side_tables import read_memberships, read_pairs
from tightknit.results.export_tables import write_table_file
from tightknit.storage.cells import escape_cells, unescape_cells

MEMBERS = {"node": ["b", "a", "c"], "group": ["x", "x", "y"]}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("node,group\nb,x\na,x\nc,y\n", "t.csv"),
        ("Teams;\n\nGroup;note;NODE\nx;;b\nx;;a\ny;;c\n", "t.csv"),
        ("Id,Label,modularity_class\nb,B,x\na,A,x\nc,C,y\n", "t.csv"),
        ("person,team\nb,x\na,x\nc,y\n", "t.csv"),
        ("b x\na x\nc y\n", "t.txt"),
        ("x\tabout\tb\ta\t\n\ny\t\tc\n", "t.GMT"),
    ],
)
def test_memberships_in_files(write, content, name):
    assert read_memberships(write(content, name)).select(list(MEMBERS)).to_pydict() == MEMBERS


@pytest.mark.parametrize(
    "source",
    [
        MEMBERS,
        pd.DataFrame(MEMBERS),
        pa.table(MEMBERS),
        {"b": "x", "a": "x", "c": "y"},
        pd.Series({"b": "x", "a": "x", "c": "y"}),
        {"x": ["b", "a"], "y": {"c"}},
    ],
)
def test_memberships_in_python(source):
    assert read_memberships(source).to_pydict() == MEMBERS


def test_sides_and_strengths(write):
    table = read_memberships(write('node,group,side,strength\n7,1,Row,"0,5"\n7,1,columns,1\n'))
    assert table.to_pydict() == {
        "node": [7, 7],
        "group": [1, 1],
        "side": ["row", "column"],
        "strength": [0.5, 1],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("node,group\na,x\nb,\n", "line 3 has no group"),
        ("node,group,side\na,x,left\n", "line 2 has the side 'left'"),
        ("node,group\n", "no rows"),
        ("1,2,3\n4,5,6\n", "needs the columns node and group"),
        ("cat,dog\nant,bee\n", "header"),
    ],
)
def test_faulty_memberships(write, content, message):
    with pytest.raises(InputError, match=message):
        read_memberships(write(content))


def test_pairs_keep_their_order_repeats_and_loops(write):
    expected = {"source": [3, 1, 3, 2], "target": ["007", "b", "007", "2"]}
    assert read_pairs(write("weight,target,source\n0,007,3\n1,b,1\n,007,3\n1,2,2\n")).to_pydict() == expected
    assert read_pairs(list(zip(*expected.values(), strict=True))).to_pydict() == expected


def test_escaped_cells_come_back(tmp_path):
    cells = ["=1+1", "'=x", "''@x", "+a", "-b", "-5", "'-5", "'plain", "a=b"]
    escaped = escape_cells(pa.array(cells))
    assert [cell for cell in escaped.to_pylist() if cell[0] in "=+-@"] == ["-5"]
    assert unescape_cells(escaped).to_pylist() == cells
    table = pa.table({"source": cells, "target": cells[::-1]})
    write_table_file(table, tmp_path / "pairs.csv")
    assert read_pairs(tmp_path / "pairs.csv").to_pydict() == table.to_pydict()


EDGES = pd.DataFrame({"source": [1, 2], "target": [2, 3]})
RATINGS = pd.DataFrame({"userId": [1, 2], "movieId": [1, 1]})


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Id,Label,size\n2,Bea,1\n1,Ann,1\n9,Ida,1\n3,,1\n", {}),
        (":ID,:LABEL,name\n2,Person,Bea\n1,Person,Ann\n", {}),
        ("1\tAnn\n2\tBea\n", {}),
        ("node,name,nick\n1,x,Ann\n2,y,Bea\n", {"label": "nick"}),
    ],
)
def test_node_tables(write, content, options):
    graph = read(EDGES, nodes=write(content), **options)
    assert graph.shown([0, 1, 2]) == ["Ann", "Bea", "3"]
    assert "labelled 2 of the nodes" in graph.reading["summary"]


def test_labels_go_to_their_own_side(write):
    def shown(content):
        return read(RATINGS, kind="bipartite", nodes=write(content)).shown([0, 1, 2])

    assert shown("movieId,title,genres\n1,Heat,Crime\n") == ["1", "2", "Heat"]
    assert shown("node,side,label\n1,row,Ann\n1,column,Heat\n") == ["Ann", "2", "Heat"]
    with pytest.raises(InputError, match="both a row and a column"):
        shown("node,label\n1,Heat\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n8,Ann\n", "No id"),
        ("id,name\n1,Ann\n1,Bea\n", "two labels"),
        ("id,p,q\n1,a,b\n", "--label"),
    ],
)
def test_faulty_node_tables(write, content, message):
    with pytest.raises(InputError, match=message):
        read(EDGES, nodes=write(content))


def test_labels_reach_the_result_and_its_report(tmp_path):
    clique = [(i, j) for i in range(6) for j in range(i)] + [(n, n + 1) for n in range(5, 40)]
    labels = {n: f"Gene{n}x" for n in range(41)}
    result = tk.mine(clique, nodes=labels, top=1, out=tmp_path / "out", quiet=True)
    assert list(result.members["label"]) == [labels[node] for node in result.members["node"]]
    assert "Gene0x" in (tmp_path / "out" / "report.html").read_text()


def test_groups_keep_their_meaning_in_every_pandas_shape():
    frame = pd.DataFrame(MEMBERS)
    for source in (
        frame,
        frame.groupby("group")["node"].apply(list),
        frame.set_index("group")["node"],
        frame.assign(age=50).set_index("node"),
    ):
        assert read_memberships(source).to_pydict() == MEMBERS


def test_pairs_and_edges_are_not_taken_for_groups(write):
    with pytest.raises(InputError, match=r"dict\(pairs\)"):
        read_memberships([("a", "x"), ("b", "x")])
    with pytest.raises(InputError, match="lists edges"):
        read_memberships(write("source,target\na,b\nb,c\n"))


def test_pairs_follow_the_names_of_the_graphs_columns(write):
    reading = read(write("user,item\n1,1\n2,1\n"), kind="bipartite").reading
    asked = read_pairs(write("Item,User\n12,0\n", "pairs.csv"), reading)
    assert asked.to_pydict() == {"source": [0], "target": [12]}


def test_one_pair_is_a_group_of_two():
    assert read_memberships([["a", "b"]]).to_pydict() == {"node": ["a", "b"], "group": [1, 1]}


def test_each_table_comes_from_its_own_sheet(tmp_path):
    sheets = {
        "Edges": {"source": ["a", "b"], "target": ["b", "c"]},
        "Nodes": {"id": ["a", "b"], "name": ["Ann", "Bob"]},
        "Groups": MEMBERS,
        "Pairs": {"source": ["a"], "target": ["c"]},
    }
    with pd.ExcelWriter(book := tmp_path / "network.xlsx") as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    assert read(book, nodes=book).names[0].labels.to_pylist() == ["Ann", "Bob", None]
    assert read_memberships(book).to_pydict() == MEMBERS
    assert read_pairs(book).to_pydict() == sheets["Pairs"]


def test_groups_in_another_encoding_get_a_cure_that_works(write):
    with pytest.raises(InputError, match=r"Save the file as UTF-8\. For edges"):
        read_memberships(write("node,group\na,é\n".encode("cp1252")))


def test_each_side_can_have_a_node_table_of_its_own(write):
    edges = write("user,movie\n1,1\n2,1\n")
    files = [write("user,name\n1,Ann\n2,Bo\n", "n/users.csv"), write("title,movie\nUp,1\n", "n/movies.csv")]
    for nodes in (files, files[0].parent, [pd.read_csv(file) for file in files]):
        rows, columns = read(edges, kind="bipartite", nodes=nodes).names
        assert (rows.labels.to_pylist(), columns.labels.to_pylist()) == (["Ann", "Bo"], ["Up"])
    with pytest.raises(InputError, match="two labels"):
        read(edges, kind="bipartite", nodes=[*files, write("user,name\n1,Al\n", "more.csv")])
