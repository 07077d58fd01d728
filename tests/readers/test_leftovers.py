"""What spreadsheets and scripts leave in a table, and is no part of the graph."""

import networkx as nx
import pytest

import tightknit as tk


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("customer,product\nann,tea\nbob,tea\nbob,jam\nGrand Total,3\n", "totals"),
        ("(1, 2)\n(2, 3)\n(3, 1)\n", "brackets"),
        ("['a', 'b']\n['b', 'c']\n['c', 'a']\n", "brackets"),
    ],
)
def test_leftovers_are_named(read_text, text, cause):
    with pytest.raises(tk.InputError, match=cause):
        read_text(text, kind="bipartite", header="customer" in text)


@pytest.mark.parametrize(
    "text", ["Total,2\nShell,2\nTotal,3\n", "Shell,BP\nTotal,BP\n", "(a),(b)\n(b),(c)\n"]
)
def test_ids_that_look_alike_are_read(read_text, text):
    assert read_text(f"source,target\n{text}").adjacency.edges == text.count("\n")


def test_a_gmt_file_without_descriptions_is_refused(write):
    with pytest.raises(tk.InputError, match="description"):
        tk.background(nx.karate_club_graph(), known=write("one\t0\t1\t2\ntwo\t5\t6\t16\n", "known.gmt"))
