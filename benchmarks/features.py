"""Each feature stated once, and the three ways to call it: the command line, Python and the service."""

import json
import time
from dataclasses import dataclass, field

import tightknit as tk
from benchmarks.harness import tightknit
from tightknit_jobs.plan import make_plan
from tightknit_jobs.run import run_plan
from tightknit_jobs.spec import read_job


@dataclass(frozen=True)
class Feature:
    """Files are named within the graph's folder. The command line's outputs serve later features."""

    verb: str
    inputs: tuple[str, ...]
    output: str | None
    options: dict = field(default_factory=dict)

    def given(self, folder):
        """The options, with paths for those that name a result."""
        return {
            name: str(folder / value) if name in ("blocks", "known", "previous") else value
            for name, value in self.options.items()
        }


def _analysis(verb, output, **options):
    return Feature(verb, ("store",), output, options)


FEATURES = {
    "ingest": Feature("ingest", ("edges.txt",), "store"),
    "info": _analysis("info", None),
    "fit --model rib": _analysis("fit", "rib"),
    **{f"fit --model {model}": _analysis("fit", model, model=model) for model in ("irm", "rdirm", "epm")},
    "mine": _analysis("mine", "mined"),
    "mine --cliques": _analysis("mine", "cliques", cliques=True),
    "mine --prior assortativity": _analysis("mine", "mixing", prior="assortativity"),
    "mine --blocks": _analysis("mine", "within", blocks="rib"),
    "mine --known": _analysis("mine", "beyond", known="mined"),
    "mine --previous": _analysis("mine", "again", previous="mined"),
    "mine --exact": _analysis("mine", "proved", exact=True),
    "predict": Feature("predict", ("rib", "pairs.csv"), "chances.csv"),
    "recommend": Feature("recommend", ("rib",), "best.parquet"),
    "evaluate --folds 3": _analysis("evaluate", "scores", folds=3),
    **{
        f"export .{extension}": Feature("export", ("rib",), f"groups.{extension}")
        for extension in ("csv", "parquet", "gmt", "graphml", "gexf")
    },
    "run": Feature("run", ("edges.txt",), "runs"),
    "run, unchanged": Feature("run", ("edges.txt",), "runs"),
}


def by_command(feature, folder, kind):
    """The whole process."""
    if feature.verb == "run":
        return tightknit("run", _job_file(feature, folder, kind, folder))
    line = [folder / name for name in feature.inputs]
    if feature.output:
        line += [*(() if feature.verb in ("ingest", "export") else ("--out",)), folder / feature.output]
    for name, value in (feature.given(folder) | _reading(feature, kind)).items():
        line += [f"--{name}"] if value is True else [f"--{name}", value]
    return tightknit(feature.verb, *line)


def by_python(feature, folder, kind):
    """The seconds of the call, in this process. It writes its output too."""
    outputs, arguments = folder / "python", [folder / name for name in feature.inputs]
    options = {**feature.given(folder), **_reading(feature, kind), "quiet": True}
    if feature.verb == "export":
        del options["quiet"]
    if feature.verb in ("ingest", "export"):
        arguments.append(outputs / feature.output)
    elif feature.output:
        options["out"] = outputs / feature.output
    started = time.perf_counter()
    if feature.verb == "run":
        run_plan(make_plan(read_job(_job_file(feature, folder, kind, outputs)), folder), quiet=True)
    else:
        getattr(tk, feature.verb)(*arguments, **options)
    return time.perf_counter() - started


def by_service(feature, folder, kind, service):
    """The seconds from submitting a job of this one step to seeing it ended, or None if no job does that."""
    if feature.verb in ("ingest", "info") or "previous" in feature.options:
        return None
    started = time.perf_counter()
    status = service.ended(service.submit(_job(feature, folder, kind, folder / "service")), 3600)
    if not status["outcome"]:
        raise RuntimeError(f"{feature} failed: {status['error']}")
    return time.perf_counter() - started


def _reading(feature, kind):
    return {"kind": kind} if feature.inputs == ("edges.txt",) else {}


def _job(feature, folder, kind, outputs):
    step, source = feature.given(folder), "edges.txt" if feature.verb == "run" else "store"
    if feature.inputs[0] == "rib":
        step |= dict(zip(("result", "pairs"), (str(folder / name) for name in feature.inputs), strict=False))
        step["file"] = feature.output
    return {
        "name": "timed",
        "output": str(outputs / feature.output),
        "graph": {"input": str(folder / source), **_reading(feature, kind)},
        "mine" if feature.verb == "run" else feature.verb: step,
    }


def _job_file(feature, folder, kind, outputs):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + "}"
        return json.dumps(value)

    job, file = _job(feature, folder, kind, outputs), folder / "job.toml"
    file.write_text("".join(f"{key} = {toml(value)}\n" for key, value in job.items()))
    return file
