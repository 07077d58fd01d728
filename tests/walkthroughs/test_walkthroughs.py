"""Run every block of each walk-through, in order, in an empty folder."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from tightknit_jobs.cli import commands

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize("name", ["rings", "known", "segments"])
def test_walkthrough(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, scope, checked = (DOCS / f"walkthrough-{name}.md").read_text("utf-8"), {}, 0
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, flags=re.S | re.M):
        if language == "python":
            exec(block, scope)
        elif language == "toml":
            Path(block.split()[1]).write_text(block)
        elif language == "sh":
            for program, *arguments in map(shlex.split, block.splitlines()):
                done = CliRunner().invoke(commands, arguments, catch_exceptions=False)
                assert (program, done.exit_code) == ("tightknit", 0), done.output
        else:
            session = doctest.DocTestParser().get_doctest(block, scope, name, None, 0)
            outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
                session, clear_globs=False
            )
            assert not outcome.failed
            scope, checked = session.globs, checked + outcome.attempted
    assert checked
    assert all(Path(report).exists() for report in re.findall(r"`([\w/-]+/report\.html)`", text))
