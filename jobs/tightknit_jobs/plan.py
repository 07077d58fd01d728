"""A job made ready for one run: every option validated, every path absolute and dated."""

import datetime
import re
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from upath import UPath

from tightknit.api.options.common import GraphOptions
from tightknit.api.options.exporting import ExportOptions
from tightknit.api.options.fitting import FitOptions
from tightknit.api.options.mining import MineOptions
from tightknit.api.options.predicting import EvaluateOptions, PredictOptions, RecommendOptions
from tightknit.declared import Options
from tightknit.errors import InputError, within
from tightknit.readers.options import ReadOptions
from tightknit.results.extensions import EXTENSIONS, NETWORK_EXTENSIONS, TABLE_EXTENSIONS
from tightknit.runtime.profile import names_profile
from tightknit.storage.places import place
from tightknit_jobs.paths import Paths
from tightknit_jobs.spec import Job, Table

ANALYSES = ("mine", "fit", "evaluate")
"""The steps that take the graph and make a result folder. The others take a result and write files."""
GROUPINGS = ("mine", "fit")

_OPTIONS: dict[str, type[Options]] = {
    "mine": MineOptions,
    "fit": FitOptions,
    "evaluate": EvaluateOptions,
    "predict": PredictOptions,
    "recommend": RecommendOptions,
    "export": ExportOptions,
}
_MISPLACED = {
    **dict.fromkeys(GraphOptions.model_fields.keys() - {"seed", "workers"}, "belongs in [graph]"),
    **dict.fromkeys(("cluster", "scratch"), "belongs at the top of the job"),
    **dict.fromkeys(("out", "previous", "ledger", "replace", "quiet"), "is set by the job; leave it out"),
}


@dataclass(frozen=True)
class Step:
    verb: str
    options: Table
    """The verb's options that name no input."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The address that each other option names..."""
    uses: dict[str, str] = field(default_factory=dict)
    """...or the step whose result it takes."""
    outputs: tuple[str, ...] = ()
    """What the step writes, as names in the run's folder."""


@dataclass(frozen=True)
class Plan:
    job: Job
    output_address: str
    date: str | None
    """None, unless a path has a date in it."""
    sources: list[str]
    reading: Step
    steps: list[Step]
    """Each after those that it uses."""
    cluster: str | None
    scratch: str | None
    undated: list[str]
    """The addresses that are the same on every date."""

    @cached_property
    def output(self) -> UPath:
        return place(self.output_address)

    @property
    def addresses(self) -> list[str]:
        """All that the run reads, as files, folders and patterns."""
        return [*self.sources, *(at for step in (self.reading, *self.steps) for at in step.inputs.values())]


def make_plan(job: Job, base: Path, date: datetime.date | None = None) -> Plan:
    """Relative paths start at `base`. No input is opened, so a scheduled job's may be yet to come."""
    day = date or job.date_at(datetime.datetime.now(datetime.UTC))
    paths = Paths(base, day)
    with within("[graph]"):
        table = dict(job.graph)
        given = table.pop("input", None)
        if not given:
            raise InputError("Add `input`: the graph's file, folder or pattern, or a list of them.")
        sources = [paths.input("input", each) for each in (given if isinstance(given, list) else [given])]
        table |= {
            name: paths.filled(table[name]) for name in ("until", "where") if type(table.get(name)) is str
        }
        table = _validated(ReadOptions, table)
        inputs = {name: paths.input(name, table.pop(name)) for name in ReadOptions.sources() if name in table}
        reading = Step("graph", table, inputs)
    steps = _in_order([_step(job, verb, paths) for verb in job.steps])
    if date and not paths.dated:
        raise InputError("--date fills the {date} in a job's paths, and this job has none. Leave it out.")
    cluster = job.cluster
    if cluster and names_profile(cluster):
        cluster = paths.fixed("cluster", cluster)
    scratch = paths.fixed("scratch", job.scratch) if job.scratch else None
    output = paths.fixed("output", job.output)
    return Plan(
        job,
        output,
        str(day) if paths.dated else None,
        sources,
        reading,
        steps,
        cluster,
        scratch,
        paths.undated,
    )


def _step(job: Job, verb: str, paths: Paths) -> Step:
    with within(f"[{verb}]"):
        table, named = dict(job.steps[verb]), {}
        outputs: tuple[str, ...] = (verb,)
        if verb not in ANALYSES:
            outputs = _file_names(verb, table.pop("file", None) or table.pop("out", None))
            named["result"] = table.pop("result", None) or _default_result(job, verb)
        if verb == "predict":
            if "pairs" not in table:
                raise InputError("Add `pairs`: a table with the columns source and target.")
            named["pairs"] = table.pop("pairs")
        if misplaced := sorted(table.keys() & _MISPLACED.keys()):
            raise InputError(" ".join(f"'{name}' {_MISPLACED[name]}." for name in misplaced))
        if verb != "export":
            table = {"seed": job.seed, **table}
        table = _validated(_OPTIONS[verb], table)
        for name in table if verb == "export" else ():
            if not any(name in export_options(file, table) for file in outputs):
                raise InputError(f"'{name}' suits none of the files' formats. Leave it out.")
        named |= {name: table.pop(name) for name in _OPTIONS[verb].sources() if name in table}
        uses = {name: given for name, given in named.items() if given in GROUPINGS}
        for name, used in uses.items():
            if used not in job.steps:
                raise InputError(f"'{name}' names the step [{used}], which this job lacks. Add it.")
            if name in ("pairs", "missing") or (verb in ("predict", "recommend") and used != "fit"):
                raise InputError(f"'{name}' cannot be the result of [{used}].")
        inputs = {name: paths.input(name, given) for name, given in named.items() if name not in uses}
        return Step(verb, table, inputs, uses, outputs)


def export_options(file: str, options: Table) -> Table:
    """Of several files, each takes the options that suit its format."""
    formats = {"table": TABLE_EXTENSIONS, "members_only": NETWORK_EXTENSIONS}
    return {name: value for name, value in options.items() if file.lower().endswith(formats.get(name, ""))}


def _validated(options: type[Options], table: Table) -> Table:
    """In one spelling, so that to write out a default changes no fingerprint."""
    return options.parse(table).model_dump(mode="json", exclude_defaults=True)


def _default_result(job: Job, verb: str) -> str:
    return "mine" if verb == "export" and job.mine is not None else "fit"


def _file_names(verb: str, given: Any) -> tuple[str, ...]:
    extensions = EXTENSIONS if verb == "export" else TABLE_EXTENSIONS
    default = "export.csv" if verb == "export" else f"{verb}.parquet"
    names = given if verb == "export" and isinstance(given, list) else [given or default]
    for name in names:
        plain = isinstance(name, str) and re.fullmatch(r"\w[\w .-]{0,99}", name)
        if not plain or Path(name).suffix.lower() not in extensions:
            raise InputError(
                f"'{name}' is no name for a file in the run's folder. "
                f"Give one without a folder that ends in {', '.join(extensions)}."
            )
    return tuple(names)


def _in_order(steps: list[Step]) -> list[Step]:
    names = [name.lower() for step in steps for name in step.outputs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The job writes {twice[0]} twice. Give each file a name of its own.")
    by_verb = {step.verb: step for step in steps}
    try:
        order = list(TopologicalSorter({step.verb: step.uses.values() for step in steps}).static_order())
    except CycleError as error:
        raise InputError(f"[{error.args[1][0]}] needs its own result. Remove that use of it.") from None
    return [by_verb[verb] for verb in order]
