"""The pages in a real browser. Every test also asserts that nothing was logged, fetched or run."""

import re
import shutil

import networkx as nx
import pytest

import tightknit as tk
from tightknit.report import roster
from tightknit.report.page import render

KINDS = ["mine", "changes", "bipartite", "directed", "nothing", "rib", "irm", "epm", "evaluate"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    file, trouble = tmp_path / "report.html", []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda sent: sent.url.startswith((file.as_uri(), "data:")) or trouble.append(sent.url)
        )

        def opened(result, fragment=""):
            file.write_text(render(result.record), encoding="utf-8")
            page.goto(file.as_uri() + fragment)
            return page

        yield opened
    assert not trouble


@pytest.mark.parametrize("kind", KINDS)
def test_every_page_draws_itself_and_fits_a_phone(show, results, kind):
    page = show(results[kind])
    settle = (
        "new Promise(done => setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(done)), 30))"
    )
    page.evaluate("document.querySelectorAll('details').forEach(entry => entry.open = true)")
    for width, scheme in ((1200, "light"), (360, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.evaluate(settle)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("figure:empty, #map:empty, #matrix:empty, img").count() == 0
    assert page.locator(".detail").count() == page.locator("details").count()
    drawn = re.sub(r'"data:[^"]*"', "", page.inner_html("main"))
    assert not [word for word in ("NaN", "undefined", "null", "Infinity", "[object") if word in drawn]


def test_the_search_leads_to_the_member(show, results, names):
    page = show(results["mine"])
    group_of = results["mine"].members.set_index("node")["group"]
    for name in ["n4", *names]:
        page.fill("#search", name)
        assert page.locator("#matches li bdi").first.text_content() == name
        page.locator("#matches a").first.click()
        assert page.locator(f"#group-{group_of[name]}[open] .found bdi").text_content() == name
    page.fill("#search", " EPON")
    assert page.locator("#matches bdi").all_text_contents() == ["Éponine"]
    page.fill("#search", "nobody")
    assert page.locator("#matches").inner_text().strip() == "No member of any group matches."


def test_the_search_knows_labels_and_ids(show):
    graph = nx.ring_of_cliques(5, 10)
    nx.set_node_attributes(graph, {node: f"Person {chr(65 + node)}" for node in graph}, "label")
    page = show(tk.mine(graph, label="label", quiet=True))
    for query in ("person z", "25"):
        page.fill("#search", query)
        assert page.locator("#matches li").first.locator("bdi").all_text_contents() == ["Person Z", "25"]


def test_a_page_that_lists_a_part_says_so(show, results, monkeypatch):
    monkeypatch.setattr(roster, "MAX_MEMBERS", 18)
    page = show(results["mine"], "#group-4")
    assert "the strongest 18 of 60" in page.inner_text("#coverage")
    assert "The strongest 3 of 10 nodes" in page.inner_text("#group-4")
    page.fill("#search", "nobody")
    assert "only a part" in page.inner_text("#matches")


def test_groups_can_be_narrowed_to_one_side(show, results):
    page = show(results["irm"])
    page.click("button:text('Device groups')")
    shown = [int(entry.get_attribute("id")[6:]) for entry in page.locator("details:visible").all()]
    assert shown == results["irm"].groups.query("side == 'column'")["group"].tolist()[:25]


def test_a_drawing_has_the_edges_of_its_group(show):
    result = tk.mine(nx.les_miserables_graph(), prior="density", top=1, quiet=True)
    lines = show(result).get_attribute("#group-1 path.edges", "d")
    assert lines.count("M") == result.groups["edges"][0] < result.groups["cells"][0]


def test_the_matrix_names_the_cell_under_the_pointer(show, results):
    page = show(results["rib"])
    cell = page.locator("#matrix image").bounding_box()["width"] / 60
    page.hover("#matrix image", position={"x": 1.5 * cell, "y": 0.5 * cell})
    row, column, verdict = page.inner_text("#tip").split("\n")
    assert (row.endswith("(group 1)"), column.endswith("(group 1)"), verdict) == (True, True, "linked")
