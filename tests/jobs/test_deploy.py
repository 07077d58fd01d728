import json
import shlex
import subprocess
import sys
from pathlib import Path

import click
import yaml

from tests.jobs.rigs import needs
from tightknit_jobs.cli import commands

DEPLOY = Path(__file__).parents[2] / "deploy"


@needs("systemd-analyze")
def test_systemd_accepts_the_units_and_not_a_misspelt_one(tmp_path):
    def verify(old="", new=""):
        for unit in (DEPLOY / "systemd").iterdir():
            text = unit.read_text().replace("/opt/tightknit/bin", str(Path(sys.executable).parent))
            (tmp_path / unit.name).write_text(text.replace(old, new))
        line = ["systemd-analyze", "verify", "--recursive-errors=yes", "--man=no", *tmp_path.iterdir()]
        return subprocess.run(line, capture_output=True, text=True)

    checked = verify()
    assert (checked.returncode, checked.stderr) == (0, "")
    assert verify("RestartSec", "RestartSeconds").returncode


@needs("docker-compose")
def test_compose_accepts_its_file_and_publishes_on_loopback():
    config = json.loads(
        subprocess.check_output(["docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json"])
    )
    assert [port["host_ip"] for port in config["services"]["service"]["ports"]] == ["127.0.0.1"]


def test_each_deployed_command_line_parses():
    def load(name):
        return list(yaml.safe_load_all((DEPLOY / name).read_text()))[-1]

    lines = [
        load("compose.yaml")["services"]["service"]["command"],
        load("kubernetes/cronjob.yaml")["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0][
            "args"
        ],
        load("kubernetes/daskjob.yaml")["spec"]["job"]["spec"]["containers"][0]["args"],
    ]
    for unit in DEPLOY.glob("systemd/*.service"):
        lines += [
            shlex.split(line)[1:] for line in unit.read_text().splitlines() if line.startswith("ExecStart=")
        ]
    parsed = [
        commands.get_command(click.Context(commands), name).make_context(name, rest) for name, *rest in lines
    ]
    assert sorted(context.info_name for context in parsed) == ["run", "run", "run", "serve", "serve"]
