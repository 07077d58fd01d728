"""The command `run`."""

from pathlib import Path
from typing import Any

import click

from tightknit.api.options.common import RunOptions
from tightknit.runtime.profile import names_profile
from tightknit.storage.places import place
from tightknit_jobs.cli.options import declared, given
from tightknit_jobs.cli.printing import print_json, print_line
from tightknit_jobs.dates import parse_date
from tightknit_jobs.plan import make_plan
from tightknit_jobs.run import check_plan, run_plan
from tightknit_jobs.spec import Job, read_job

job_argument = click.argument("file", metavar="JOB.toml", type=click.Path(path_type=Path))
date_option = click.option("--date", help="The date that fills {date} in the job's paths. Default: today.")
loss_option = click.option(
    "--accept-loss", is_flag=True, help="Go on although the graph has lost many edges."
)


@click.command()
@job_argument
@date_option
@loss_option
@click.option("--check", is_flag=True, help="Validate the job, and run nothing.")
@declared(RunOptions)
def run(file: Path, date: str | None, accept_loss: bool, check: bool, as_json: bool, **options: Any) -> None:
    """Run a job, unless its output is up to date. Options given here override the job's."""
    chosen = given(options)
    quiet = chosen.pop("quiet", False)
    # Paths on the command line start at the working folder, and those in the job at its file.
    if names_profile(chosen.get("cluster", "")):
        chosen["cluster"] = str(place(chosen["cluster"]))
    if "scratch" in chosen:
        chosen["scratch"] = str(place(chosen["scratch"]))
    job = Job.parse({**dict(read_job(file)), **chosen})
    plan = make_plan(job, file.absolute().parent, parse_date(date) if date else None)
    if check:
        # Today's input may be yet to come.
        check_plan(plan, plan.addresses if date else plan.undated)
    outcome = {"status": "valid", "job": job.name} if check else run_plan(plan, accept_loss, quiet)
    if as_json:
        print_json(outcome)
    else:
        print_outcome(outcome)


def print_outcome(outcome: dict[str, Any]) -> None:
    backfill = "" if outcome.get("latest", True) else " (a backfill: `latest` stays)"
    print_line(f"{outcome['job']}: {outcome['status']}{backfill}")
    for step, result in outcome.get("results", {}).items():
        print_line(f"  {step}: {result}")
