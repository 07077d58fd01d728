import datetime
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.jobs.samples import job, plan, run, write_graph
from tightknit import InputError
from tightknit.api.options.exporting import ExportOptions
from tightknit.readers.options import ReadOptions
from tightknit_jobs.cli import commands
from tightknit_jobs.dates import fill_date

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"mines": {}}, "Did you mean 'mine'"),
        ({"mine": {"topp": 3}}, r"In \[mine\].*Did you mean 'top'"),
        ({"mine": {"top": 0}}, "'top'"),
        ({"mine": None}, "no step"),
        ({"mine": {"kind": "directed"}}, r"belongs in \[graph\]"),
        ({"mine": {"cluster": "local"}}, "top of the job"),
        ({"mine": {"out": "elsewhere"}}, "set by the job"),
        ({"mine": {"known": {"a": 1}}}, "must be a path"),
        ({"mine": {"known": "mine"}}, "its own result"),
        ({"mine": {"blocks": "fit"}}, "which this job lacks"),
        ({"graph": {}}, "Add `input`"),
        ({"graph": {"input": "edges.csv", "sorce": "a"}}, "Did you mean 'source'"),
        ({"graph": {"input": "edges.csv", "min-value": 1, "min_value": 2}}, "twice"),
        ({"recommend": {}}, "which this job lacks"),
        ({"recommend": {"result": "mine"}}, "cannot be the result"),
        ({"fit": {}, "predict": {}}, "Add `pairs`"),
        ({"fit": {}, "predict": {"pairs": "absent.csv"}}, "absent.csv"),
        ({"export": {"file": "../up.csv"}}, "without a folder"),
        ({"export": {"file": "a.gexf", "table": "groups"}}, "suits none"),
        ({"export": {"file": "groups.pdf"}}, ".graphml"),
        ({"export": {"file": ["a.csv", "A.csv"]}}, "twice"),
        ({"output": "out-{date}"}, "cannot hold a date"),
        ({"output": "."}, "overlaps"),
        ({"cluster": "absent.toml"}, "absent.toml"),
        ({"schedule": {"cron": "0 3 * * *"}}, "timezone"),
        ({"schedule": {"cron": "0 25 * * *", "timezone": "UTC"}}, "no cron expression"),
        ({"schedule": {"cron": "0 3 * * *", "timezone": "Brussels"}}, "no time zone"),
    ],
)
def test_the_whole_job_is_validated_before_anything_is_written(tmp_path, more, cause):
    write_graph(tmp_path / "edges.csv")
    with pytest.raises(InputError, match=cause):
        run(tmp_path, job(**more))
    assert [file.name for file in tmp_path.iterdir()] == ["edges.csv"]


@pytest.mark.parametrize(
    "url", ["memory://me:hunter2@bucket/a.csv", "memory://bucket/a.csv?signature=hunter2"]
)
def test_a_secret_in_a_url_is_refused_and_not_repeated(tmp_path, url):
    with pytest.raises(InputError, match="environment") as refusal:
        plan(tmp_path, job(url))
    assert "hunter2" not in str(refusal.value)


def test_dates_are_filled_in():
    assert fill_date("{date}/{date-1:%Y%m%d}/{a}", datetime.date(2024, 3, 1)) == "2024-03-01/20240229/{a}"


def test_a_date_needs_a_place_to_go(tmp_path):
    with pytest.raises(InputError, match="has none"):
        plan(tmp_path, job(), day=1)
    windowed = plan(tmp_path, job(graph={"input": "a.csv", "time": "at", "until": "{date}"}), day=2)
    assert (str(windowed.date), windowed.reading.options["until"]) == ("2024-05-02", "2024-05-02")


def test_a_step_comes_after_the_one_that_it_uses(tmp_path):
    steps = plan(tmp_path, job(mine={"blocks": "fit"}, fit={}, export={})).steps
    assert [step.verb for step in steps] == ["fit", "mine", "export"]


def test_each_option_of_free_text_is_known_not_to_be_a_path():
    """The service confines the options that are marked as sources. A new one must be marked, or listed."""
    from tightknit_jobs.plan import _MISPLACED, _OPTIONS

    free = {
        name
        for options in (ReadOptions, ExportOptions, *_OPTIONS.values())
        for name, field in options.model_fields.items()
        if any(kind in str(field.annotation) for kind in ("str", "Any", "Path"))
        and "source" not in field.metadata
        and (options is ReadOptions or name not in _MISPLACED)
    }
    columns = {"source", "target", "value", "time", "label"}
    assert free == columns | {
        "where",
        "window",
        "until",
        "time_format",
        "separator",
        "encoding",
        "sheet",
        "around",
        "table",
    }


def test_the_examples_run_as_they_are(tmp_path):
    configs = shutil.copytree(CONFIGS, tmp_path / "con[figs]", ignore=shutil.ignore_patterns("runs"))

    def run_example(name, *options):
        done = CliRunner().invoke(commands, ["run", str(configs / name), "--json", *options])
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    import tightknit as tk

    run_example("rings.toml", "--date", "2024-05-01")
    rings = run_example("rings.toml", "--date", "2024-05-02")
    assert sorted(tk.load(rings["results"]["mine"]).changes["change"]) == ["dissolved", "new", "same"]
    assert (configs / "runs/rings/latest/rings.graphml").exists()
    segments = run_example("segments.toml")
    assert len(Path(segments["results"]["recommend"]).read_text().splitlines()) == 1 + 60 * 5
    assert run_example("segments.toml")["status"] == "unchanged"


def test_check_wants_all_inputs_but_todays(tmp_path):
    file = tmp_path / "job.toml"
    file.write_text('name = "a"\noutput = "out"\n[graph]\ninput = "{date}.csv"\n[mine]\nknown = "known.csv"')
    assert "known.csv" in CliRunner().invoke(commands, ["run", str(file), "--check"]).stderr
    (tmp_path / "known.csv").touch()
    assert CliRunner().invoke(commands, ["run", str(file), "--check"]).stdout == "a: valid\n"
