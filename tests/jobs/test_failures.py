import gzip
import json
import os
import shutil
import subprocess
from contextlib import suppress

import pytest

import tightknit as tk
from benchmarks.serving import TIGHTKNIT, tables_in
from tests.jobs.samples import job, names_in, ring_ids, run, write_graph
from tightknit import InputError
from tightknit.storage.folder import open_folder


class Killed(BaseException):
    pass


def test_a_kill_at_any_rename_leaves_latest_whole_and_the_rerun_right(tmp_path, monkeypatch):
    """The folder is copied just before each rename, which is what a kill there would leave."""
    given = job(export={}, keep=1)
    write_graph(tmp_path / "edges.csv", "ab")
    run(tmp_path, given)
    write_graph(tmp_path / "edges.csv", "ac")
    rename, copies = os.replace, []

    def copy_and_rename(source, target, **options):
        if str(target).startswith(str(tmp_path)) and ".zarr" not in str(target):
            copies.append(shutil.copytree(tmp_path / "out", tmp_path / f"copy{len(copies)}", symlinks=True))
        rename(source, target, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_and_rename)
        unbroken = tables_in(run(tmp_path, given)["run"])
    assert len(copies) > 8
    for copy in copies:
        open_folder(copy / "latest/mine").verify()
        run(tmp_path, {**given, "output": copy.name})
        assert tables_in(copy / "latest") == unbroken
        assert names_in(copy / "runs") == names_in(copy / "ledgers") == ["000002"]


def test_an_interrupted_run_keeps_its_finished_steps(tmp_path, monkeypatch):
    write_graph(tmp_path / "edges.csv")

    def killed(*_, **__):
        raise Killed

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(tk, "export", killed, raising=False)
        run(tmp_path, job(export={}))
    assert not (tmp_path / "out/latest").exists()
    monkeypatch.setattr("tightknit.api.mine._findings", killed)
    assert run(tmp_path, job(export={}))["status"] == "done"


def test_two_runs_at_once_do_the_work_once(tmp_path):
    write_graph(tmp_path / "edges.csv")
    (tmp_path / "job.toml").write_text('name = "a"\noutput = "out"\n[graph]\ninput = "edges.csv"\n[mine]\n')
    line = [*TIGHTKNIT, "run", tmp_path / "job.toml", "--json", "--quiet"]
    both = [subprocess.Popen(line, stdout=subprocess.PIPE) for _ in range(2)]
    outcomes = [json.loads(process.communicate()[0]) for process in both]
    assert sorted(outcome["status"] for outcome in outcomes) == ["done", "unchanged"]
    assert outcomes[0]["run"] == outcomes[1]["run"]


@pytest.mark.parametrize("free", [0, 30_000, 90_000])
def test_a_full_disk_loses_nothing(tmp_path, small_disk, free):
    given = job(output=str(small_disk / "out"))
    write_graph(tmp_path / "edges.csv", "ab")
    first = run(tmp_path, given)
    run(tmp_path, job())
    write_graph(tmp_path / "edges.csv", "ac")
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - free))
    with pytest.raises(OSError, match="No space"):
        run(tmp_path, given)
    assert str((small_disk / "out/latest").resolve()) == first["run"]
    open_folder(small_disk / "out/latest/mine").verify()
    (small_disk / "filler").unlink()
    assert tables_in(run(tmp_path, given)["run"]) == tables_in(run(tmp_path, job())["run"])


@pytest.mark.parametrize(("name", "pack"), [("edges.csv", bytes), ("edges.csv.gz", gzip.compress)])
def test_a_truncated_input_makes_no_run(tmp_path, name, pack):
    whole = pack(write_graph(tmp_path / "whole.csv").read_bytes())
    (tmp_path / name).write_bytes(whole)
    first = run(tmp_path, job(name))
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError):
        run(tmp_path, job(name))
    (tmp_path / name).write_bytes(whole)
    assert run(tmp_path, job(name)) == {**first, "status": "unchanged"}


def test_an_input_that_is_still_being_written_makes_no_run(tmp_path, monkeypatch):
    write_graph(tmp_path / "edges.csv", "a")
    read = tk.read

    def read_and_grow(*arguments, **options):
        graph = read(*arguments, **options)
        write_graph(tmp_path / "edges.csv", "ab")
        return graph

    with monkeypatch.context() as patch:
        patch.setattr(tk, "read", read_and_grow, raising=False)
        with pytest.raises(OSError, match="changed while"):
            run(tmp_path, job())
    assert set(ring_ids(run(tmp_path, job()))) == {"a", "b"}
