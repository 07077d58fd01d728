import io

import numpy as np
import pytest

import tightknit as tk

Figure = pytest.importorskip("matplotlib.figure").Figure

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


def drawn(thing, **options):
    ax = thing.plot(ax=Figure(figsize=(3, 3), dpi=40).subplots(), **options)
    ax.figure.savefig(io.BytesIO())
    return ax


def test_reprs_say_what_was_found_and_keep_names_as_text(results):
    assert repr(results["mine"]) == "<MineResult: 6 groups (6 significant); 60 nodes, 276 edges>"
    assert "popularity" in repr(results["evaluate"])
    for result in results.values():
        shown = result._repr_html_() + result.graph._repr_html_()
        assert "Found" in shown
        assert "median degree" in shown
        assert not [text for text in ("<script", "<img", "\x1b") if text in shown]
    assert "&lt;img src=x" in results["mine"]._repr_html_()


def test_the_ranking_has_observed_and_expected_edges(results):
    groups = results["mine"].groups
    widths = [patch.get_width() for patch in drawn(results["mine"]).patches]
    assert widths == pytest.approx([*groups["edges"], *groups["expected_edges"]])
    assert not drawn(results["nothing"]).patches


def test_a_group_is_drawn_with_its_names(results, names):
    group = results["mine"].members.set_index("node")["group"]["=1+1"]
    ax = drawn(results["mine"], group=group)
    assert np.array_equal(ax.images[0].get_array(), ~np.eye(10, dtype=bool))
    assert "$x^{$" in [label.get_text() for label in ax.get_yticklabels()]
    with pytest.raises(tk.InputError, match="no group 99"):
        results["mine"].plot(99)


def test_models_and_graphs(results):
    assert drawn(results["rib"]).images[0].get_array().sum() == 2 * 276
    assert drawn(results["irm"]).images[0].get_array().shape == (250, 250)
    assert drawn(results["irm"], group=1).images[0].get_array().any()
    assert len(drawn(results["evaluate"]).lines) == 3
    assert drawn(results["mine"].graph).lines[0].get_xydata().tolist() == [[9, 60], [10, 12]]
