"""Lasting ids and the table of changes, on groups that are given rather than found."""

import numpy as np
import pyarrow as pa
import pytest

from tightknit.graph.build import from_pairs
from tightknit.graph.graph import GraphData
from tightknit.graph.names import Names
from tightknit.results.members import members_table
from tightknit.results.record import Findings
from tightknit.tracking import ledger
from tightknit.tracking.changes import track
from tightknit.tracking.ledger import Earlier, recall

A, B, C, D = (range(start, start + 20) for start in (0, 100, 200, 300))


def run(groups, previous=None, last=None, holds=(), nodes=range(1000), as_id=int):
    """A result with these groups, best first, in a graph with these nodes."""
    ids = sorted(map(as_id, nodes))
    graph = GraphData(from_pairs("undirected", (len(ids),) * 2, [0], [1]), (Names(pa.array(ids)),))
    number = {node: place for place, node in enumerate(ids)}
    ranks = np.arange(1, len(groups) + 1)
    vertices = np.array([number[as_id(node)] for group in groups for node in group], np.int32)
    owners = np.repeat(ranks, np.array([len(group) for group in groups], int))
    tables = {
        "groups": pa.table({"group": ranks, "rank": ranks}),
        "members": members_table(graph, owners, vertices, np.ones(len(vertices))),
    }
    known = recall(graph, previous, last) if previous or last else None
    findings = track(known, graph, Findings(tables, {}, {}), holds)
    return Earlier(str(groups), findings.tables, findings.summary)


def ids(result):
    return result.tables["groups"]["group"].to_pylist()


def changes(result, column="change"):
    return {row["group"]: row[column] for row in result.tables["changes"].to_pylist()}


def test_ids_follow_the_members_and_not_the_ranks():
    today = run([C, A, B], run([A, B, C]))
    assert ids(today) == [3, 1, 2]
    assert changes(today) == {1: "same", 2: "same", 3: "same"}
    assert len(today.tables["member_changes"]) == 0


def test_each_way_to_go_on():
    today = run([[*A, 50, 51], B[3:], [*C[1:], 250], D], run([A, B, C]))
    assert changes(today) == {1: "grown", 2: "shrunk", 3: "changed", 4: "new"}
    assert changes(today, "added") == {1: 2, 2: 0, 3: 1, 4: 20}
    assert changes(today, "removed") == {1: 0, 2: 3, 3: 1, 4: 0}
    assert list(changes(today)) == [4, 2, 3, 1]
    moved = [(r["node"], r["change"]) for r in today.tables["member_changes"].to_pylist() if r["group"] == 3]
    assert moved == [(250, "added"), (200, "removed")]


def test_outranked_differs_from_dissolved():
    assert changes(run([A], run([A, B, C]), holds={1, 3})) == {1: "same", 2: "dissolved", 3: "outranked"}


def test_merge_and_split():
    merged = run([[*A, *B[:15]], C], run([A, B[:15], C]))
    assert changes(merged) == {1: "merged", 2: "merged", 3: "same"}
    assert changes(merged, "related") == {1: [2], 2: [1], 3: []}
    split = run([A, C[:12], C[12:]], run([A, C]))
    assert changes(split) == {1: "same", 2: "split", 3: "split"}


def test_a_group_that_always_lay_inside_another_dissolves():
    assert changes(run([A], run([A, A[:6]]))) == {1: "same", 2: "dissolved"}


def test_an_id_is_never_given_to_another_group_and_comes_back_with_its_own():
    result = run([], run([A], run([A, B])))
    result = run([C], result)
    assert ids(result) == [3]
    result = run([C, B[1:]], result)
    assert ids(result) == [3, 2]
    assert changes(result, "returned") == {3: False, 2: True}


def test_a_backfill_takes_no_id_of_a_later_run():
    monday = run([A])
    wednesday = run([A, B], monday)
    tuesday = run([A, C, B], monday, last=wednesday)
    assert ids(tuesday) == [1, 3, 2]
    assert ids(run([D, A, B], wednesday, last=tuesday)) == [4, 1, 2]


def test_nodes_match_by_their_text_when_others_leave_and_types_change():
    today = run([A[2:], B], run([A, B]), nodes=range(2, 500), as_id=str)
    assert changes(today) == {1: "shrunk", 2: "same"}
    assert today.tables["member_changes"]["node"].to_pylist() == ["0", "1"]


def test_a_full_ledger_forgets_the_groups_gone_longest_but_not_their_ids(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_RETIRED_MEMBERS", 25)
    result = run([C], run([B, C], run([A, B, C])))
    assert ids(run([A, B, C], result)) == [4, 2, 3]


@pytest.mark.parametrize("seed", range(10))
def test_the_changes_lead_from_each_run_to_the_next(seed):
    rng = np.random.default_rng(seed)

    def memberships(table):
        return {(row["group"], row["node"]) for row in table.to_pylist()}

    def some_groups():
        spans = (range(start, start + rng.integers(5, 40)) for start in rng.integers(0, 120, rng.integers(7)))
        return [[node for node in span if node == span[0] or rng.random() < 0.9] for span in spans]

    before = run(some_groups())
    given = set(ids(before))
    for _ in range(6):
        after = run(some_groups(), before)
        moved = after.tables["member_changes"]
        added = memberships(moved.filter(pa.compute.equal(moved["change"], "added")))
        old, new = memberships(before.tables["members"]), memberships(after.tables["members"])
        assert (added, memberships(moved) - added) == (new - old, old - new)
        assert len(set(ids(after))) == len(ids(after))
        assert set(changes(after)) == {*ids(before), *ids(after)}
        returned = {group for group, back in changes(after, "returned").items() if back}
        assert returned == given & set(ids(after)) - set(ids(before))
        before, given = after, given | set(ids(after))
