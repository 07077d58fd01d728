import json
import os
import shutil
from pathlib import Path

import pytest

import tightknit as tk
from benchmarks.serving import tables_in
from tests.jobs.samples import changes, job, names_in, ring_ids, run, write_graph
from tightknit import InputError

DATED = job("{date}.csv")


def day(folder, number, rings, given=DATED):
    write_graph(folder / f"2024-05-{number:02}.csv", rings)
    return run(folder, given, number)


def latest(folder):
    assert (folder / "out/latest").resolve() == folder / "out" / json.loads(
        (folder / "out/latest.json").read_text()
    )["run"]
    return str((folder / "out/latest").resolve())


def test_a_job_gives_what_the_verb_gives(tmp_path):
    edges = write_graph(tmp_path / "edges.csv")
    outcome = run(tmp_path, job(mine={"top": 3}, seed=5))
    direct = tk.mine(edges, top=3, seed=5, quiet=True, out=tmp_path / "direct")
    assert (outcome["status"], latest(tmp_path)) == ("done", outcome["run"])
    assert tables_in(outcome["results"]["mine"]) == tables_in(direct.path)


def test_unchanged_input_is_not_even_read(tmp_path, monkeypatch):
    edges = write_graph(tmp_path / "edges.csv")
    first = run(tmp_path, job())
    header, *rows = edges.read_text().splitlines()
    edges.write_text("\n".join([header, *reversed(rows)]))
    assert run(tmp_path, job()) == {**first, "status": "unchanged"}
    monkeypatch.setattr(tk, "read", None, raising=False)
    assert run(tmp_path, job(mine={"prior": "degree"}))["status"] == "unchanged"


def test_a_change_that_keeps_size_and_time_is_seen(tmp_path):
    edges = write_graph(tmp_path / "edges.csv")
    run(tmp_path, job())
    before = edges.stat()
    edges.write_text(edges.read_text().replace("n0,n1\n", "n0,x1\n"))
    os.utime(edges, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(tmp_path, job())["status"] == "done"


def test_a_changed_side_file_makes_a_new_run(tmp_path):
    write_graph(tmp_path / "edges.csv")
    given = job(mine={"known": "known.csv"})
    for known, found in ((range(12), "b"), (range(20, 31), "a")):
        (tmp_path / "known.csv").write_text("node,group\n" + "".join(f"n{node},1\n" for node in known))
        assert list(ring_ids(run(tmp_path, given))) == [found]


def test_all_steps_run_and_finished_ones_are_not_computed_again(tmp_path, monkeypatch):
    write_graph(tmp_path / "edges.csv")
    (tmp_path / "pairs.csv").write_text("source,target\nn0,n1\nn0,n300\n")
    effort = {"sweeps": 20, "chains": 1}
    steps = {
        "fit": effort,
        "predict": {"pairs": "pairs.csv"},
        "evaluate": {"folds": 2, **effort},
        "export": {},
    }
    first = run(tmp_path, job(**steps, recommend={"top": 1}))
    before = tables_in(first["run"])
    assert all(Path(result).exists() for result in first["results"].values())
    assert before["predict.parquet"]["target"] == ["n1", "n300"]
    monkeypatch.setattr("tightknit.api.predict.predicted", None)
    for verb in ("mine", "fit", "evaluate", "export"):
        monkeypatch.setattr(tk, verb, None, raising=False)
    second = run(tmp_path, job(**steps, recommend={"top": 2}))
    after = tables_in(second["run"])
    assert tables_in(first["run"]) == before
    assert [name for name in after if after[name] != before[name]] == ["recommend.parquet"]
    assert len(tk.load(second["results"]["fit"]).groups)


def test_rings_keep_their_ids_and_changes_are_listed(tmp_path):
    first, second, third = (day(tmp_path, n, rings) for n, rings in enumerate(["ab", "ac", "ac"], 1))
    old, new = ring_ids(first), ring_ids(second)
    assert changes(second) == {old["a"]: "same", old["b"]: "dissolved", new["c"]: "new"}
    assert changes(third) == {old["a"]: "same", new["c"]: "same"}


def test_a_backfill_compares_with_the_date_before_and_leaves_latest(tmp_path):
    first, third = day(tmp_path, 1, "ab"), day(tmp_path, 3, "ac")
    second = day(tmp_path, 2, "abd")
    assert (second["latest"], latest(tmp_path)) == (False, third["run"])
    ids = ring_ids(second)
    assert changes(second) == {ids["a"]: "same", ids["b"]: "same", ids["d"]: "new"}
    assert ids["d"] not in {*ring_ids(first).values(), *ring_ids(third).values()}
    fourth = day(tmp_path, 4, "acd")
    assert ring_ids(fourth) == {**ring_ids(third), "d": ids["d"]}
    assert run(tmp_path, DATED, 2) == {**second, "status": "unchanged"}


def test_a_corrected_day_still_compares_with_the_day_before(tmp_path):
    given = {**DATED, "keep": 2}
    for number, rings in ((1, "ab"), (2, "abc"), (2, "abd"), (2, "abcd")):
        corrected = day(tmp_path, number, rings, given)
    assert sorted(changes(corrected).values()) == ["new", "new", "same", "same"]
    assert latest(tmp_path) == corrected["run"]


def test_ids_outlive_retention_and_runs_deleted_by_hand(tmp_path):
    given = {**DATED, "keep": 1}
    first = ring_ids(day(tmp_path, 1, "ab", given))
    second = ring_ids(day(tmp_path, 2, "ac", given))
    shutil.rmtree(day(tmp_path, 3, "a", given)["run"])
    (tmp_path / "out/runs/notes.txt").write_text("mine")
    last = ring_ids(day(tmp_path, 4, "abd", given))
    assert last["b"] == first["b"]
    assert last["d"] not in {*first.values(), *second.values()}
    assert names_in(tmp_path / "out/runs") == ["000004-2024-05-04", "notes.txt"]


def test_an_exact_search_keeps_ids_too(tmp_path):
    given = job(mine={"exact": True, "top": 2})
    write_graph(tmp_path / "edges.csv", "bc", noise=30)
    first = ring_ids(run(tmp_path, given))
    write_graph(tmp_path / "edges.csv", "ab", noise=30)
    assert ring_ids(run(tmp_path, given))["b"] == first["b"]


def test_a_missing_part_fails_until_it_is_accepted(tmp_path):
    write_graph(tmp_path / "parts/1.csv", noise=0)
    part = write_graph(tmp_path / "parts/2.csv", rings="")
    given = job("parts/*.csv")
    first = run(tmp_path, given)
    part.unlink()
    for _ in range(2):
        with pytest.raises(InputError, match=r"121 edges, 88% fewer.*--accept-loss"):
            run(tmp_path, given)
    assert latest(tmp_path) == first["run"]
    assert run(tmp_path, given, accept_loss=True)["status"] == "done"
    assert run(tmp_path, given)["status"] == "unchanged"


def test_the_kind_stays_fixed(tmp_path):
    write_graph(tmp_path / "edges.csv")
    run(tmp_path, job(graph={"input": "edges.csv", "kind": "directed"}))
    write_graph(tmp_path / "edges.csv", "abc")
    assert tk.load(run(tmp_path, job())["results"]["mine"]).graph.kind == "directed"
    with pytest.raises(InputError, match="Restore `kind`"):
        run(tmp_path, job(graph={"input": "edges.csv", "kind": "bipartite"}))


def test_a_store_can_be_the_input(tmp_path):
    tk.ingest(write_graph(tmp_path / "edges.csv"), tmp_path / "graph.zarr", quiet=True)
    assert [run(tmp_path, job("graph.zarr"))["status"] for _ in range(2)] == ["done", "unchanged"]


def test_an_output_of_someone_else_is_left_alone(tmp_path):
    write_graph(tmp_path / "edges.csv")
    first = run(tmp_path, job())
    with pytest.raises(InputError, match="the job 'rings'"):
        run(tmp_path, job(name="other"))
    history = tmp_path / "out/job.json"
    history.write_text(history.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="Upgrade tightknit"):
        run(tmp_path, job())
    history.write_text("{")
    with pytest.raises(InputError, match="damaged"):
        run(tmp_path, job())
    history.unlink()
    with pytest.raises(InputError, match="new or empty folder"):
        run(tmp_path, job())
    assert ring_ids(first)


def test_changes_are_exported_from_the_second_run_on(tmp_path):
    given = {**DATED, "export": {"table": "changes"}}
    assert list(day(tmp_path, 1, "ab", given)["results"]) == ["mine"]
    assert run(tmp_path, given, 1)["status"] == "unchanged"
    assert "dissolved" in Path(day(tmp_path, 2, "ac", given)["results"]["export"]).read_text()


def test_a_lower_keep_counts_at_once_and_spares_the_last_backfill(tmp_path):
    for number in (2, 3, 4, 1):
        day(tmp_path, number, "ab")
    assert run(tmp_path, {**DATED, "keep": 1}, 4)["status"] == "unchanged"
    assert names_in(tmp_path / "out/runs") == ["000003-2024-05-04", "000004-2024-05-01"]


def test_no_other_command_writes_in_a_finished_run(tmp_path):
    edges = write_graph(tmp_path / "edges.csv")
    first = run(tmp_path, job())
    before, other = tables_in(first["run"]), tk.mine(edges, top=1, quiet=True)
    for out in ("latest/mine", "latest", "runs/000001/new", "ledgers/000001/mine"):
        with pytest.raises(InputError, match="only that job changes"):
            tk.mine(edges, top=1, out=tmp_path / "out" / out, replace=True, quiet=True)
    with pytest.raises(InputError, match="only that job changes"):
        other.export(tmp_path / "out/latest/members.csv")
    assert tables_in(first["run"]) == before
