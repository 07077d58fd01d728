"""The main job on a built-in real graph."""

from typing import Any

from tightknit.api.mine import MineResult, mine


def demo(**options: Any) -> MineResult:
    """Mine the characters of Les Misérables, linked where they appear in the same chapter.

    The graph is Knuth's, from the Stanford GraphBase, as networkx ships it. The options are `mine`'s.
    """
    from networkx import les_miserables_graph

    return mine(les_miserables_graph(), **options)
