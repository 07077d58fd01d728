"""Carry out the steps of one run, in its folder."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from upath import UPath

import tightknit as tk
from tightknit.api.graph import Graph
from tightknit.runtime.opening import THIS_MACHINE, chosen_cluster
from tightknit.runtime.progress import note, stage
from tightknit.storage.folder import open_folder, seal
from tightknit.storage.output import writing
from tightknit.storage.ownership import LEDGERS, RUNS
from tightknit.storage.places import Address, link_or_copy, remove
from tightknit.tracking.ledger import TABLES
from tightknit_jobs.history import WORK, History, Run
from tightknit_jobs.plan import ANALYSES, GROUPINGS, Plan, Step, export_options

_GRAPH = "graph.zarr"


@dataclass
class Steps:
    plan: Plan
    history: History
    folder: UPath
    quiet: bool
    stack: ExitStack = field(default_factory=ExitStack)

    def store(self, graph: Graph) -> Graph:
        """One copy of the graph, to which every result of the run links."""
        return tk.ingest(graph, self.folder / _GRAPH, replace=True, quiet=True, cluster=THIS_MACHINE)

    def carry_out(
        self, graph: Graph, keys: dict[str, str], same_day: Run | None, check: Callable[[], None]
    ) -> list[str]:
        """Returns the steps that were computed. The others are as in `same_day`, and are linked from it."""
        computed = []
        with self.stack:
            for step in self.plan.steps:
                check()
                if same_day and same_day.keys.get(step.verb) == keys[step.verb]:
                    note(f"[{step.verb}] is as in run {same_day.name}.")
                    self._link(step, self.plan.output / RUNS / same_day.name)
                    continue
                with stage(f"[{step.verb}]"):
                    self._compute(step, graph)
                computed.append(step.verb)
        wanted = {_GRAPH, *(name for step in self.plan.steps for name in step.outputs)}
        for stray in [entry for entry in self.folder.iterdir() if entry.name not in wanted]:
            remove(stray)
        return computed

    def keep_ledger(self, verb: str) -> UPath:
        """The few tables of a result that say which ids are taken, kept where retention does not reach."""
        result = open_folder(self.folder / verb)
        ledger = self.plan.output / LEDGERS / self.folder.name / verb
        remove(ledger)
        for name in result.files.keys() & {f"{table}.parquet" for table in TABLES}:
            link_or_copy(result.path / name, ledger / name)
        seal(ledger, verb, result.fingerprint, {key: result.manifest[key] for key in ("graph", "summary")})
        return ledger

    def _link(self, step: Step, earlier: UPath) -> None:
        if step.verb not in ANALYSES:
            for name in _present(step, earlier):
                link_or_copy(earlier / name, self.folder / name)
            return
        result = open_folder(earlier / step.verb)
        with writing(self.folder / step.verb, result.fingerprint, replace=True) as output:
            if not output.unchanged:
                result.copy_to(output.staging)

    def _compute(self, step: Step, graph: Graph) -> None:
        named: dict[str, Any] = {
            **step.inputs,
            **{name: self.folder / verb for name, verb in step.uses.items()},
        }
        # An interrupted attempt may have had other input. One with the same is resumed.
        if step.verb == "export":
            self._export(step, named["result"])
            return
        arguments = [named.pop(name) for name in ("result", "pairs") if name in named]
        options = {**self._runtime, **step.options, **named, "quiet": self.quiet, "replace": True}
        options["out"] = self.folder / step.outputs[0]
        if step.verb in GROUPINGS:
            options |= self._earlier(step)
        if step.verb in ANALYSES:
            getattr(tk, step.verb)(graph, **options)
            return
        # Not the verbs of `tk`, which would also build a DataFrame of every row.
        from tightknit.api.predict import predicted, recommended

        tabulate: Callable[..., object] = predicted if step.verb == "predict" else recommended
        tabulate(*arguments, options)

    def _export(self, step: Step, result: Address) -> None:
        for name in step.outputs:
            suited = export_options(name, step.options)
            if (
                suited.get("table", "").lower() == "changes"
                and "changes.parquet" not in open_folder(result).files
            ):
                note(f"{name} is left out: there is no earlier run to compare with.")
                remove(self.folder / name)
            else:
                tk.export(result, self.folder / name, **suited, replace=True)

    def written(self) -> dict[str, list[str]]:
        """The outputs of each step that has any."""
        found = {step.verb: _present(step, self.folder) for step in self.plan.steps}
        return {verb: names for verb, names in found.items() if names}

    def _earlier(self, step: Step) -> dict[str, UPath]:
        output, date = self.plan.output, self.plan.date
        found = {}
        if last := self.history.ledgers.get(step.verb):
            found["ledger"] = output / LEDGERS / last / step.verb
        before = [run for run in self.history.until(date) if date is None or run.date != date]
        previous = next((run for run in before if (output / RUNS / run.name / step.verb).exists()), None)
        # These searches cannot start from earlier groups. The ledger still keeps their ids.
        if previous and not (step.options.get("exact") or step.options.get("around")):
            found["previous"] = output / RUNS / previous.name / step.verb
        return found

    @cached_property
    def _runtime(self) -> dict[str, Any]:
        """One cluster for all steps, started when the first needs it."""
        plan = self.plan
        cluster = chosen_cluster(plan.cluster)
        if cluster is None:
            return {"cluster": THIS_MACHINE, "workers": plan.job.workers, "scratch": plan.scratch}
        from tightknit.runtime.connect import connected

        # Workers must see the output anyway, and a killed run's leftovers are cleared from it.
        scratch = plan.output / WORK / "scratch"
        remove(scratch)
        client = self.stack.enter_context(connected(cluster, plan.job.workers))
        return {"cluster": client, "scratch": plan.scratch or scratch}


def _present(step: Step, folder: UPath) -> list[str]:
    return [name for name in step.outputs if (folder / name).exists()]
