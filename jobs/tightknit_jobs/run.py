"""One idempotent run of a job."""

import datetime
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import tightknit as tk
from tightknit.api.display import display
from tightknit.errors import InputError
from tightknit.runtime.opening import THIS_MACHINE
from tightknit.runtime.profile import names_profile, read_profile
from tightknit.runtime.progress import listening, note
from tightknit.storage.fingerprint import fingerprint
from tightknit.storage.locking import exclusively
from tightknit.storage.output import check_apart
from tightknit.storage.ownership import RUNS, check_unowned
from tightknit.storage.places import flush
from tightknit_jobs import inputs
from tightknit_jobs.history import (
    WORK,
    History,
    Run,
    describe,
    forget_deleted,
    read_history,
    settle,
    write_history,
)
from tightknit_jobs.plan import GROUPINGS, Plan

if TYPE_CHECKING:
    from tightknit.api.graph import Graph


def check_plan(plan: Plan, present: list[str]) -> None:
    """Find all that is wrong before anything is written. The inputs in `present` must be there."""
    check_apart(plan.output, plan.addresses)
    check_unowned(plan.output)
    read_history(plan.output, plan.job.name)
    if plan.cluster and names_profile(plan.cluster):
        read_profile(plan.cluster)
    inputs.check_present(present)


def run_plan(plan: Plan, accept_loss: bool = False, quiet: bool = False) -> dict[str, Any]:
    """Bring the job's output up to date, and return what `--json` prints."""
    output = plan.output
    check_plan(plan, plan.addresses)
    with nullcontext() if quiet else listening(display), exclusively(output / WORK) as check:
        history = read_history(output, plan.job.name)
        forget_deleted(output, history)
        settle(output, history)
        status, run = _Attempt(plan, history, check, quiet).make(accept_loss)
    return {
        "status": status,
        "job": plan.job.name,
        **describe(output, run),
        "latest": run is history.runs[-1],
    }


class _Attempt:
    def __init__(self, plan: Plan, history: History, check: Callable[[], None], quiet: bool) -> None:
        self.plan, self.history, self.check, self.quiet = plan, history, check, quiet
        self.before = next(iter(history.until(plan.date)), None)
        self.same_day = self.before if self.before and self._stands_for_today(self.before) else None

    def make(self, accept_loss: bool) -> tuple[str, Run]:
        plan, history, same_day = self.plan, self.history, self.same_day
        stamp = inputs.stamp(plan)
        if same_day and stamp and same_day.stamp == stamp:
            if self._expire(same_day):
                self._save()
            return "unchanged", same_day
        graph = self._read()
        keys = self._keys(graph)
        if inputs.stamp(plan) != stamp:
            raise OSError("The input changed while it was being read. Run the job again once it is complete.")
        if same_day and same_day.keys == keys:
            same_day.stamp = stamp
            self._expire(same_day)
            self._save()
            return "unchanged", same_day
        if not accept_loss:
            self._check_edges(graph)

        from tightknit_jobs.steps import Steps

        name = self._begin()
        steps = Steps(plan, history, plan.output / RUNS / name, self.quiet)
        graph = steps.store(graph)
        computed = steps.carry_out(graph, keys, same_day, self.check)
        for verb in GROUPINGS:
            if verb in computed:
                flush(steps.keep_ledger(verb))
                history.ledgers[verb] = name
        flush(steps.folder)
        run = Run(
            name=name,
            number=history.next_number,
            date=self.plan.date,
            position=self.plan.date or (history.runs[-1].position if history.runs else ""),
            finished=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            graph=graph.data.fingerprint,
            edges=graph.edges,
            stamp=stamp,
            keys=keys,
            outputs=steps.written(),
        )
        history.kind = graph.kind
        self._commit(run)
        return "done", run

    def _stands_for_today(self, run: Run) -> bool:
        """Whether it is of this date, and nobody has removed any of its outputs."""
        folder = self.plan.output / RUNS / run.name
        names = [name for names in run.outputs.values() for name in names]
        return run.date == self.plan.date and all((folder / name).exists() for name in names)

    def _read(self) -> "Graph":
        plan, kind = self.plan, self.history.kind
        options = {"kind": kind, **plan.reading.options, **plan.reading.inputs}
        if kind and options["kind"] != kind:
            raise InputError(
                f"The runs in {plan.output} are of a graph that is {kind}, and the job now says "
                f"{options['kind']}. Restore `kind`, or choose another output."
            )
        return tk.read(
            plan.sources, **options, cluster=THIS_MACHINE, workers=plan.job.workers, quiet=self.quiet
        )

    def _keys(self, graph: "Graph") -> dict[str, str]:
        keys: dict[str, str] = {}
        for step in self.plan.steps:
            options = {name: value for name, value in step.options.items() if name != "workers"}
            taken = {name: inputs.content(address) for name, address in step.inputs.items()}
            taken |= {name: keys[verb] for name, verb in step.uses.items()}
            keys[step.verb] = fingerprint(step.verb, graph.data.fingerprint, options, taken, step.outputs)
        return keys

    def _check_edges(self, graph: "Graph") -> None:
        if self.before and graph.edges < (1 - self.plan.job.max_loss) * self.before.edges:
            raise InputError(
                f"The graph has {graph.edges:,} edges, {1 - graph.edges / self.before.edges:.0%} fewer than "
                f"the {self.before.edges:,} of run {self.before.name}. A part of the input may be missing. "
                "If the input is right, pass --accept-loss once, or raise `max_loss`."
            )

    def _begin(self) -> str:
        """Claim the run's folder. An interrupted attempt's is taken over, with all that it had done."""
        history = self.history
        name = f"{history.next_number:06}" + (f"-{self.plan.date}" if self.plan.date else "")
        if history.pending == name:
            note(f"Resuming run {name}.")
            return name
        if (folder := self.plan.output / RUNS / name).exists():
            raise InputError(f"{folder} is in the way, and the job's history does not know it. Move it.")
        history.expired += filter(None, [history.pending])
        history.pending = name
        self._save()
        return name

    def _commit(self, run: Run) -> None:
        history = self.history
        history.runs = sorted([*history.runs, run], key=lambda each: (each.position, each.number))
        self._expire(run)
        history.pending = None
        history.next_number += 1
        self._save()

    def _expire(self, answer: Run) -> bool:
        """Let go of the runs that `keep` does not cover, and say whether there were any."""
        history, runs = self.history, self.history.runs
        # A backfill from before the kept runs stays until a newer run is made, so that it can be fetched.
        last_made = max(runs, key=lambda run: run.number)
        kept = {run.name for run in (answer, last_made, *_kept(runs, self.plan.job.keep))}
        history.runs = [run for run in runs if run.name in kept]
        history.expired += [run.name for run in runs if run.name not in kept]
        return len(kept) < len(runs)

    def _save(self) -> None:
        self.check()
        write_history(self.plan.output, self.history)
        settle(self.plan.output, self.history)


def _kept(runs: list[Run], keep: int | None) -> list[Run]:
    """A date counts once, by its last run, so that corrections do not push out the dates before it."""
    if keep is None:
        return runs
    last = {run.date or run.name: run for run in runs}
    return list(last.values())[-keep:]
