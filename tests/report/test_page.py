import json
import re
from html import unescape

import networkx as nx
import numpy as np
import pytest

import tightknit as tk
from tightknit.report import pictures, roster
from tightknit.report.markup import figure, percent
from tightknit.report.page import render
from tightknit.report.roster import Roster


def words(result):
    page = re.sub(r"<(script|style).*?</\1>", "", render(result.record), flags=re.S)
    return unescape(re.sub(r"<[^>]*>", "", page))


def test_the_opening_says_what_was_read_assumed_and_found():
    result = tk.demo(quiet=True)
    text, best = words(result), result.groups.iloc[0]
    assert re.search(r"Read.*77 nodes.*Assumed.*degree.*Found", text)
    assert f"8 nodes with 28 edges, where {best['expected_edges']:.3g} would be expected" in text


def test_a_p_value_is_shown_as_a_bound():
    result = tk.demo(quiet=True)
    shown = re.findall(r"p &lt; (?:10<sup>−(\d+)|(0\.\d+))", render(result.record))
    bounds = np.array([10.0 ** -int(power) if power else float(plain) for power, plain in shown])
    assert np.all((np.exp(result.groups["log_p"]) <= bounds) & (bounds < 10 * np.exp(result.groups["log_p"])))


def test_changes_come_first(results):
    text = words(results["changes"])
    assert text.index("1 new, 1 dissolved") < text.index("Read")
    assert text.index("What changed") < text.index("a, b, c, d, e, f and 3 more") < text.index("The groups")


def test_slight_changes_do_not_bury_the_rest():
    graph = nx.ring_of_cliques(8, 25)
    before = tk.mine(graph, quiet=True)
    graph.remove_nodes_from([*range(24, 175, 25), *range(190, 200)])
    text = words(tk.mine(graph, previous=before, quiet=True))
    assert "8 shrunk. In 7 groups, under 5% of the members came or went" in text
    assert "the main 5 of 8 changes" in text
    assert text.index("25 → 15") < text.index("25 → 24")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("nothing", "No group stands out"),
        ("directed", "sources and 10 targets"),
        ("bipartite", "10 accounts and 6 devices"),
        ("rib", "Did the sampler settle?"),
        ("irm", "It is binned"),
        ("epm", "Where groups overlap"),
        ("evaluate", "for popularity, which knows only"),
    ],
)
def test_each_kind_has_its_own_content(results, kind, expected):
    assert expected in words(results[kind])


def test_names_cannot_leave_their_place(results, names):
    page = render(results["changes"].record)
    assert (page.count("<script"), page.count("<img"), page.count("<!--")) == (2, 0, 0)
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert set(names) <= set(data["members"]["name"])


@pytest.mark.parametrize("kind", ["rib", "irm", "epm"])
@pytest.mark.parametrize("bins", [7, 2000])
def test_the_heat_map_is_the_sorted_matrix(results, kind, bins, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BINS", bins)
    result = results[kind]
    matrix, dense = pictures.reordered(Roster(result.record)), result.graph.to_dask().compute().todense()
    columns = matrix.columns.vertices - result.record.graph.adjacency.column_offset
    expected = np.zeros_like(matrix.edges)
    np.add.at(
        expected, np.ix_(matrix.rows.bins, matrix.columns.bins), dense[np.ix_(matrix.rows.vertices, columns)]
    )
    assert np.array_equal(matrix.edges, expected)
    assert matrix.edges.sum() == dense.sum()
    corner = pictures.counted_between(
        result.record.graph.adjacency, matrix.rows.first(1), matrix.columns.first(2)
    )
    inside = np.ix_(corner.rows.vertices, columns[: len(corner.columns.vertices)])
    assert corner.edges.sum() == dense[inside].sum()
    members = result.members.sort_values("strength", ascending=False, kind="stable").query("side != 'column'")
    homes = (
        members.drop_duplicates("number").set_index("number")["group"].reindex(matrix.rows.vertices).dropna()
    )
    assert homes.is_monotonic_increasing


def test_long_names_shrink_the_list_and_not_the_limit(monkeypatch):
    monkeypatch.setattr(roster, "MAX_BYTES", 20_000)
    graph = nx.relabel_nodes(nx.ring_of_cliques(8, 12), lambda node: f"{node}{'<' * 500}")
    listing = Roster(tk.mine(graph, quiet=True).record).listing
    assert 5_000 < len(roster.as_json(listing).encode()) <= 20_000
    assert min(listing["counts"]) > [0]


def test_rounding_never_claims_all_or_none():
    assert [percent(share) for share in (1, 0.9996, 0.5, 0.0123, 1.2e-7)] == [
        "100%",
        "99%",
        "50%",
        "1.2%",
        "0.000012%",
    ]
    assert [figure(value) for value in (12345.6, 99.96, 3.14159, 0.04)] == ["12,346", "100", "3.14", "0.04"]
