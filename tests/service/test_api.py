import time

import pytest
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

import tightknit as tk
from tests.jobs.samples import job, run, write_graph
from tightknit import InputError
from tightknit_jobs.service.access import Forbidden
from tightknit_jobs.service.messages import Submission
from tightknit_jobs.service.queue import Ending

NIGHTLY = {"cron": "0 3 * * *", "timezone": "Europe/Brussels"}


def submit(api, given, **more):
    return api.post("/jobs", json={"job": given, **more})


def end_next(service, **ending):
    service.queue.finish(service.queue.claim(time.time())[0], Ending(**ending), time.time())


def test_all_but_health_needs_the_token(api):
    paths = {**api.get("/openapi.json").json()["paths"], "/": ["get"], "/openapi.json": ["get"]}
    assert len(paths) > 10
    for path, methods in paths.items():
        for method in methods:
            for given in ("", "Bearer", "Bearer wrong", "Basic !", "Basic OndyB25n"):
                response = api.request(method, path, headers={"Authorization": given})
                assert response.status_code == (200 if path == "/health" else 401)
    assert "token" in response.json()["detail"]


def test_a_browsers_password_only_reads(api, service):
    login = ("anyone", service.state.read_token())
    assert api.get("/", auth=login).status_code == 200
    assert api.post("/jobs", json={"job": job()}, auth=login).status_code == 401


def test_the_token_is_private_and_lasts(service):
    state, token = service.state, service.state.read_token()
    assert [file.stat().st_mode & 0o777 for file in (state.path, state.token, state.database)] == [
        0o700,
        0o600,
        0o600,
    ]
    state.create()
    assert state.read_token() == token
    state.token.chmod(0o644)
    with pytest.raises(InputError, match="Other users"):
        state.create()


@pytest.mark.parametrize(
    "given",
    [
        job("../outside/edges.csv"),
        job("../data-too/edges.csv"),
        job("*/../../outside/edges.csv"),
        job("link.csv"),
        job("linked/edges.csv"),
        job("parts"),
        job("parts/*.csv"),
        job(["edges.csv", "link.csv"]),
        job("store.zarr"),
        job("state/token"),
        job("stat*/token"),
        job("memory://bucket/allowed-not/edges.csv"),
        job("memory://bucket/allowed/../other/edges.csv"),
        job("unknown://bucket/allowed/edges.csv"),
        job(graph={"input": "edges.csv", "nodes": "link.csv"}),
        job(mine={"known": "../outside/edges.csv"}),
        job(fit={"missing": "link.csv"}),
        job(fit={}, predict={"pairs": "link.csv"}),
        job(export={"result": "linked"}),
        job(output="../outside/out"),
        job(output="linked/out"),
        job(scratch="../outside"),
        job("edges.csv::link.csv"),
        job(cluster="inproc://elsewhere"),
        job(cluster="other.toml"),
        job(cluster="allowed.toml", workers=3),
    ],
)
def test_a_job_reaches_only_what_is_allowed(api, root, given):
    outside = write_graph(root.parent / "outside/edges.csv")
    write_graph(root / "parts/1.csv")
    (root / "linked").symlink_to(outside.parent)
    (root / "other.toml").write_text('type = "local"')
    if given["graph"]["input"] == "store.zarr":
        tk.ingest(outside, root / "store.zarr", quiet=True)
        (root / "store.zarr/nodes.parquet").unlink()
        (root / "store.zarr/nodes.parquet").symlink_to(outside)
    for link in ("link.csv", "parts/2.csv"):
        (root / link).symlink_to(outside)
    response = submit(api, given)
    assert response.status_code == 403
    assert " allows " in response.json()["detail"]
    assert api.get("/jobs").json() == []


def test_what_is_allowed_is_accepted(api, root):
    (root / "link.csv").symlink_to(root / "edges.csv")
    for given in (
        job("link.csv", cluster="allowed.toml"),
        job("memory://bucket/allowed/a.csv", cluster="local"),
    ):
        assert submit(api, given).json()["state"] == "queued"
    assert submit(api, job(), base=str(root.parent)).status_code == 403


def test_a_link_inside_the_output_is_found_before_the_run(service, root):
    (root / "out").mkdir()
    (root / "out/runs").symlink_to(root.parent)
    with pytest.raises(Forbidden, match="by a link"):
        service.access.check(Submission.parse({"job": job(), "base": str(root)}).plan(), thoroughly=True)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"job": job(), "run_as": "root"}, "no option 'run_as'"),
        ({"job": job(preload="os")}, "no option 'job.preload'"),
        ({"job": job(mine={"topp": 1})}, "Did you mean 'top'"),
        ({"job": job("{date}.csv"), "date": "yesterday"}, "not a date"),
        ({"job": job(), "base": "a\0b"}, "null character"),
        ({"job": job(name="<script>")}, "job.name"),
        ([], "dictionary"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(api, body, cause):
    response = api.post("/jobs", json=body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_requests_have_a_size_limit(api):
    assert api.post("/jobs", content=bytes(2**20 + 1)).status_code == 413
    assert api.post("/jobs", content=iter([bytes(2**20)] * 2)).status_code == 413


def test_results_and_reports_are_served(api, service, root):
    submit(api, job())
    assert api.get("/jobs/1/report").status_code == 409
    end_next(service, outcome=run(root, job()))
    assert "mine/groups.parquet" in api.get("/jobs/1/results").json()
    assert (
        api.get("/jobs/1/results/mine/groups.parquet").content
        == (root / "out/latest/mine/groups.parquet").read_bytes()
    )
    assert api.get("/jobs/1/results/%2E%2E/%2E%2E/job.json").status_code == 404
    report = api.get("/jobs/1/report")
    assert report.headers["content-type"].startswith("text/html")
    assert report.headers["content-security-policy"] == "sandbox allow-scripts"
    assert 'href="jobs/1/report?step=mine"' in api.get("/").text
    assert [api.post("/jobs/1/cancel").status_code, api.get("/jobs/2").status_code] == [409, 404]


def test_the_page_and_the_metrics_show_jobs_and_schedules(api, service):
    submit(api, job(schedule=NIGHTLY))
    end_next(service, error="<script>alert(1)</script>", final=True)
    submit(api, job())
    page = api.get("/").text
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "03:00 CE" in page
    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["tightknit_jobs", "failed"] == samples["tightknit_jobs", "queued"] == 1
    assert samples["tightknit_schedule_due_timestamp_seconds", "rings"] > time.time()


def test_a_schedule_is_not_taken_over_by_another_job(api):
    submit(api, job(schedule=NIGHTLY))
    assert "Choose another name" in submit(api, job(schedule=NIGHTLY, output="other")).json()["detail"]
    assert len(api.get("/jobs").json()) == 1
    assert [api.delete("/schedules/rings").status_code for _ in range(2)] == [204, 404]


def test_the_openapi_document_is_valid(api):
    document = api.get("/openapi.json").json()
    validate(document)
    assert "max_loss" in document["components"]["schemas"]["Job"]["properties"]
