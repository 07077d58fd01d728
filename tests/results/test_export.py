import csv
import json
import re
from itertools import combinations, product

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import tightknit as tk
from tightknit.storage.cells import escape_cells, unescape_cells

NAMES = [
    *("<script>alert(1)</script>", "=1+1", 'a"b', "@sum", "+1", "-2+3", "'=x", "a,b", "a;=1+1;", "a&amp;b"),
    *("東京", "שלום", "😀", "007", "NA"),
]
READERS = {".graphml": nx.read_graphml, ".gexf": nx.read_gexf}


def graph_of(names):
    graph = nx.relabel_nodes(nx.cycle_graph(200), str)
    graph.add_edges_from([*combinations(names, 2), (names[0], "0")])
    return graph


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return tk.mine(graph_of(NAMES), out=tmp_path_factory.mktemp("export") / "result", quiet=True)


def test_a_csv_runs_no_formula_and_reads_back_exactly(result, tmp_path):
    with result.export(tmp_path / "members.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(NAMES)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]
    again = tk.read(tmp_path / "members.csv", kind="bipartite", source="node", target="group", quiet=True)
    assert set(again.row_ids) == set(NAMES)
    assert result.compare(tmp_path / "members.csv").f1 == 1.0


def test_escaping_is_reversed_exactly_and_leaves_no_formula_under_either_separator():
    cells = ["".join(letters) for size in range(6) for letters in product("';=-1 \r\"", repeat=size)]
    escaped = escape_cells(pa.array(cells))
    assert unescape_cells(escaped).to_pylist() == cells
    assert not [cell for cell in escaped.to_pylist() if re.search(r'^ *=|[;\r][ "]*[=-]', cell)]


@pytest.mark.parametrize("extension", READERS)
def test_xml_holds_the_graph_and_its_groups(extension, tmp_path):
    names = [*NAMES, "tab\there", "two\r\nlines"]
    result = tk.mine(graph_of(names), quiet=True)
    read = READERS[extension](result.export(tmp_path / f"whole{extension}"))
    assert set(map(frozenset, read.edges)) == set(map(frozenset, graph_of(names).edges))
    assert nx.get_node_attributes(read, "group") == dict.fromkeys(names, 1)
    assert nx.get_node_attributes(read, "label") == {node: node for node in read}
    part = READERS[extension](result.export(tmp_path / f"part{extension}", members_only=True))
    assert (set(part), nx.density(part)) == (set(names), 1)


@pytest.mark.parametrize("extension", READERS)
def test_a_directed_node_has_a_group_for_each_role(extension, tmp_path):
    graph = nx.cycle_graph(200, nx.DiGraph)
    graph.add_edges_from(
        [*product(range(0, 40, 4), range(50, 90, 4)), *product(range(50, 82, 4), range(99, 131, 4))]
    )
    result = tk.mine(graph, quiet=True)
    read = READERS[extension](result.export(tmp_path / f"graph{extension}"))
    assert {(int(u), int(v)) for u, v in read.edges()} == set(graph.edges)
    roles = result.members.query("node == 50").set_index("side")["group"]
    found = [read.nodes["50"][name] for name in ("row_group", "column_group", "groups")]
    assert found == [roles["row"], roles["column"], "1;2"]


def test_sides_that_share_ids_stay_apart(tmp_path):
    pairs = [*product(range(8), range(5)), *((n, n) for n in range(8, 150))]
    result = tk.mine(pd.DataFrame(pairs, columns=["source", "target"]), kind="bipartite", quiet=True)
    read = nx.read_graphml(result.export(tmp_path / "graph.graphml"))
    assert read.number_of_edges() == len(pairs)
    assert [read.nodes["column:3"][name] for name in ("node", "side", "group")] == ["3", "column", 1]
    lines = result.export(tmp_path / "sets.gmt").read_text().splitlines()
    assert [(line.split("\t")[0], line.count("\t") - 1) for line in lines] == [
        ("group_1_rows", 8),
        ("group_1_columns", 5),
    ]


def test_gmt_has_the_ids_as_they_are(result, tmp_path):
    name, _, *members = result.export(tmp_path / "sets.GMT").read_text("utf-8").removesuffix("\n").split("\t")
    assert (name, set(members)) == ("group_1", set(NAMES))
    assert result.compare(tmp_path / "sets.GMT").f1 == 1.0


@pytest.mark.parametrize(("name", "file"), [("a\tb", "sets.gmt"), ("bell\x07", "graph.gexf")])
def test_an_id_that_a_format_would_alter_is_refused(name, file, tmp_path):
    with pytest.raises(tk.InputError, match=r"Export to \.csv"):
        tk.mine(graph_of([*NAMES, name]), quiet=True).export(tmp_path / file)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", [".csv", ".parquet", ".graphml", ".gexf", ".gmt"])
def test_a_result_without_groups(extension, tmp_path):
    path = tk.mine(nx.path_graph(5), quiet=True).export(tmp_path / f"out{extension}")
    count = {
        ".csv": lambda: len(pd.read_csv(path)),
        ".parquet": lambda: len(pd.read_parquet(path)),
        ".gmt": lambda: path.stat().st_size,
    }.get(extension, lambda: len(nx.get_node_attributes(READERS[extension](path), "group")))
    assert count() == 0


def test_the_table_of_changes(result, tmp_path):
    graph = graph_of(NAMES[:7])
    graph.add_edges_from(combinations(NAMES[7:], 2))
    file = tk.mine(graph, previous=result, quiet=True).export(tmp_path / "changes.csv", table="changes")
    assert pd.read_csv(file)[["change", "related"]].values.tolist() == [["split", 2], ["split", 1]]


def test_nothing_is_overwritten_unasked(result, tmp_path):
    file = result.export(tmp_path / "out.csv")
    result.export(file)
    with pytest.raises(tk.InputError, match="--replace"):
        result.export(file, table="groups")
    with pytest.raises(tk.InputError, match="overlaps"):
        result.export(result.path / "members.parquet", replace=True)
    assert "interestingness" in result.export(file, table="groups", replace=True).read_text()


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        ("out.xls", {}, "End it in one of"),
        ("out.csv", {"table": "blocks"}, "Pass one of groups, members"),
        ("out.gmt", {"table": "groups"}, "--table is for"),
        ("out.csv", {"members_only": True}, "--members-only is for"),
    ],
)
def test_wrong_options_name_the_cure(result, tmp_path, file, options, cause):
    with pytest.raises(tk.InputError, match=cause):
        tk.export(result.path, tmp_path / file, **options)


def test_the_command(result, command, tmp_path):
    done = command("export", result.path, tmp_path / "out.gexf", "--members-only", "--json")
    assert set(nx.read_gexf(json.loads(done.stdout)["file"])) == set(NAMES)
    assert command("export", tmp_path / "absent", tmp_path / "out.csv").returncode == 2


def test_a_result_stands_for_its_graph_as_its_folder_does(result):
    assert tk.info(result, quiet=True) == tk.info(result.path, quiet=True)


def test_an_export_never_replaces_the_input(tmp_path):
    source = tmp_path / "network.graphml"
    nx.write_graphml(nx.karate_club_graph(), source)
    before = source.read_bytes()
    with pytest.raises(tk.InputError, match="came from"):
        tk.mine(source, top=1, quiet=True).export(source, replace=True)
    assert source.read_bytes() == before


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_a_two_sided_gmt_gives_the_beliefs_of_its_result(kind, tmp_path):
    links = [*product(range(8), range(5, 11)), *((node, node + 1) for node in range(300))]
    found = tk.mine(links, kind=kind, top=1, quiet=True)
    file = found.export(tmp_path / "sets.gmt")
    ours, theirs = (tk.background(found, known=known, quiet=True) for known in (file, found))
    assert ours.probabilities([0, 0], [9, 1]).tolist() == theirs.probabilities([0, 0], [9, 1]).tolist()


@pytest.mark.parametrize("extension", READERS)
def test_a_bipartite_export_reads_back_as_bipartite(extension, tmp_path):
    found = tk.mine(nx.davis_southern_women_graph(), top=1, quiet=True)
    again = tk.read(found.export(tmp_path / f"graph{extension}"), quiet=True)
    assert (again.kind, again.shape, again.edges) == ("bipartite", (18, 14), 89)


def test_a_table_that_is_not_there_names_those_that_are(result):
    with pytest.raises(tk.InputError, match="groups, members"):
        result.table("blocks")


def test_recommendations_never_replace_the_input(tmp_path):
    (source := tmp_path / "edges.csv").write_text(text := "source,target\na,b\nb,c\nc,d\n")
    with pytest.raises(tk.InputError, match="came from"):
        tk.recommend(tk.fit(source, sweeps=4, quiet=True), out=source, replace=True)
    assert source.read_text() == text
