from itertools import combinations, product

import networkx as nx
import pandas as pd
import pytest

import tightknit as tk

NAMES = [
    *("</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--<script>", "=1+1", 'a"b'),
    *("$x^{$", "東京", "שלום", "Éponine", "\x1b[31mred"),
]


@pytest.fixture(scope="session")
def names():
    """What must stay text."""
    return NAMES


@pytest.fixture(scope="session")
def results():
    """One result for each kind of page. The odd names form a group in each."""
    graph = nx.relabel_nodes(
        nx.ring_of_cliques(6, 10), dict(enumerate([*NAMES, *(f"n{n}" for n in range(50))]))
    )
    earlier = nx.restricted_view(graph, NAMES, []).copy()
    earlier.add_edges_from(combinations("abcdefghi", 2))
    wide = [*product(NAMES, "uvwxyz"), *product(map(str, range(130)), map(str, range(30)))]
    wide += [(f"r{n}", f"c{n // 2}") for n in range(900)]
    table = pd.DataFrame(wide, columns=["Account_ID", "device"])
    overlapping = nx.compose(graph, nx.complete_graph([*NAMES[:3], "n0", "n1", "n2", *"abcdefghi"]))
    quick = {"sweeps": 40, "quiet": True}
    return {
        "mine": tk.mine(graph, quiet=True),
        "changes": tk.mine(graph, previous=tk.mine(earlier, quiet=True), quiet=True),
        "bipartite": tk.mine(table, kind="bipartite", quiet=True),
        "directed": tk.mine(graph.to_directed(), top=9, quiet=True),
        "nothing": tk.mine(nx.path_graph(4), quiet=True),
        "rib": tk.fit(graph, **quick),
        "irm": tk.fit(table, kind="bipartite", model="irm", **quick),
        "epm": tk.fit(overlapping, model="epm", sweeps=300, chains=1, quiet=True),
        "evaluate": tk.evaluate(graph, model=["rib", "epm"], folds=2, **quick),
    }
