"""`previous=` through the verbs."""

from itertools import combinations

import networkx as nx
import pytest

import tightknit as tk

RINGS = {"a": range(16), "b": range(100, 114), "c": range(200, 212), "d": range(300, 309)}


def graph_with(rings):
    graph = nx.gnm_random_graph(600, 1200, seed=1)
    for name in rings:
        graph.add_edges_from(combinations(RINGS[name], 2))
    return graph


def ids(result):
    members = result.members.groupby("group")["node"].agg(set)
    return {name: group for group, nodes in members.items() for name in RINGS if nodes == set(RINGS[name])}


def changes(result):
    return dict(zip(result.changes["group"], result.changes["change"], strict=True))


def test_three_days_of_mining(tmp_path):
    monday = tk.mine(graph_with("abc"), out=tmp_path / "monday", quiet=True)
    assert ids(monday) == {"a": 1, "b": 2, "c": 3}
    assert monday.changes is None
    tuesday = tk.mine(graph_with("bcd"), previous=tmp_path / "monday", out=tmp_path / "tuesday", quiet=True)
    assert ids(tuesday) == {"b": 2, "c": 3, "d": 4}
    assert changes(tuesday) == {4: "new", 1: "dissolved", 2: "same", 3: "same"}
    assert changes(tk.load(tmp_path / "tuesday")) == changes(tuesday)
    wednesday = tk.mine(graph_with("abcd"), previous=tuesday, quiet=True)
    assert ids(wednesday) == {"a": 1, "b": 2, "c": 3, "d": 4}


def test_a_group_that_still_holds_is_outranked():
    today = tk.mine(
        graph_with("abc"), top=2, previous=tk.mine(graph_with("bc"), top=2, quiet=True), quiet=True
    )
    assert changes(today) == {3: "new", 2: "outranked", 1: "same"}


def test_the_cap_hides_no_small_new_ring_today_or_later():
    result = tk.mine(graph_with("abc"), top=2, quiet=True)
    for change in ("new", "same"):
        result = tk.mine(graph_with("abcd"), top=2, previous=result, quiet=True)
        assert ids(result) == {"a": 1, "b": 2, "d": 3}
        assert changes(result) == {3: change, 1: "same", 2: "same"}


def test_a_fit_keeps_its_ids_in_every_table():
    def cliques(*starts):
        return nx.compose_all(nx.complete_graph(range(start, start + 10 + start // 10)) for start in starts)

    before = tk.fit(cliques(0, 30, 60), quiet=True)
    after = tk.fit(cliques(0, 30, 90), previous=before, quiet=True)
    assert changes(after) == {4: "new", 1: "dissolved", 2: "same", 3: "same"}
    inside = after.blocks.set_index("row_group")["edges"].to_dict()
    assert inside == {4: 171, 2: 78, 3: 45}


def test_a_previous_result_of_another_sort_is_refused():
    mined = tk.mine(graph_with("a"), quiet=True)
    with pytest.raises(tk.InputError, match="does not come from `fit`"):
        tk.fit(graph_with("a"), previous=mined, quiet=True)
    with pytest.raises(tk.InputError, match="Pass --kind undirected"):
        tk.mine(graph_with("a").to_directed(), previous=mined, quiet=True)


def test_sides_that_changed_places_are_refused():
    users, items = [1, 1, 2, 2, 3], [1, 2, 1, 2, 3]
    first = tk.mine({"user": users, "item": items}, kind="bipartite", top=1, quiet=True)
    today = {"item": items, "user": users}
    with pytest.raises(tk.InputError, match="other way round"):
        tk.mine(today, kind="bipartite", previous=first, quiet=True)
    again = tk.mine(today, kind="bipartite", source="user", target="item", top=1, previous=first, quiet=True)
    assert list(again.changes["change"]) == ["same"]
