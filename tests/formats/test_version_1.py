"""What format version 1 stored, as its first release wrote it. Never write the archive again.

It holds a graph of three communities in edges.csv and all that was made from it. expected.json has what
those outputs said then. The service's database is tests/service/format-1.db.
"""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import tightknit as tk
from tightknit.runtime.progress import Note, listening

MODELS = ["rib", "irm", "rdirm", "epm"]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_a_store_opens_whole(stored):
    old, new = (
        tk.read(stored / "store", quiet=True),
        tk.read(stored / "edges.csv", nodes=stored / "nodes.csv", quiet=True),
    )
    assert tk.info(stored / "store", quiet=True)["edges"] == new.edges
    assert (old.to_dask() != new.to_dask()).sum().compute() == 0
    assert old.data.names[0].to_table() == new.data.names[0].to_table()


@pytest.mark.parametrize("name", ["mined", "evaluated", *MODELS])
def test_a_result_opens_whole(stored, name):
    result = tk.load(stored / name)
    for file in (stored / name).glob("*.parquet"):
        pd.testing.assert_frame_equal(result.table(file.stem), pd.read_parquet(file))
    assert (
        result.summary.items() >= json.loads((stored / name / "manifest.json").read_text())["summary"].items()
    )
    assert "42 nodes" in (result.save(stored / "copy") / "report.html").read_text(encoding="utf-8")


def test_a_background_gives_the_probabilities_that_it_gave(stored, expected):
    sources, targets = zip(*expected["pairs"], strict=True)
    assert tk.load(stored / "mined").background.probabilities(sources, targets) == pytest.approx(
        expected["mined"]
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_posterior_predicts_as_it_did(stored, expected, model):
    predicted = tk.predict(stored / model, expected["pairs"], quiet=True)
    assert list(predicted["probability"]) == pytest.approx(expected[model], rel=1e-5)


def test_a_result_serves_as_the_previous_one(stored):
    changes = tk.mine(stored / "store", previous=stored / "mined", quiet=True).changes
    assert dict(zip(changes["group"], changes["change"], strict=True)) == dict.fromkeys((1, 2, 3), "same")


@pytest.mark.parametrize("model", MODELS)
def test_an_interrupted_fit_resumes(stored, model):
    events, out = [], stored / f"interrupted-{model}"
    with listening(events.append):
        result = tk.fit(stored / "store", model=model, sweeps=60, chains=1, out=out, quiet=True)
    assert any(isinstance(event, Note) and "Resuming" in event.text for event in events)
    assert result.traces["log_likelihood"].shape == (1, 60)


def test_a_checkpoint_of_a_newer_format_is_refused(stored):
    [file] = (stored / "interrupted-rib").glob(".tightknit/checkpoints/*/*/manifest.json")
    file.write_text(json.dumps({**json.loads(file.read_text()), "format_version": 2}))
    with pytest.raises(tk.InputError, match="Upgrade tightknit"):
        tk.fit(stored / "store", sweeps=60, chains=1, out=stored / "interrupted-rib", quiet=True)
    assert file.exists()


def test_a_job_goes_on_from_its_history(stored, command):
    assert json.loads(command("run", stored / "job.toml", "--json").stdout)["status"] == "unchanged"
    with (stored / "edges.csv").open("a") as edges:
        edges.write("n00,newcomer\n")
    result = tk.load(json.loads(command("run", stored / "job.toml", "--json").stdout)["results"]["mine"])
    assert list(result.changes["change"]) == ["same"] * 3
