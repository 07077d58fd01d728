"""The command line: parse, call, print."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

import click

from tightknit.api.display import printable
from tightknit.errors import InputError
from tightknit.version import __version__

# Only the module of the command that runs is imported.
_MODULE_OF = {
    "demo": "mining",
    "ingest": "graphs",
    "info": "graphs",
    "mine": "mining",
    "fit": "fitting",
    "predict": "predicting",
    "recommend": "predicting",
    "evaluate": "predicting",
    "export": "exporting",
    "run": "running",
    "serve": "serving",
    "submit": "serving",
    "status": "serving",
    "logs": "serving",
    "cancel": "serving",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULE_OF[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            wrong_input = isinstance(error, InputError | PermissionError | FileNotFoundError)
            ctx.exit(2 if wrong_input else 1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="tightknit")
def commands() -> None:
    """Find the groups in large sparse graphs. Try `tightknit demo`."""


def main() -> None:
    # Tasks fill the cores; BLAS threads of their own would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects that live to the end. Scanning them, also at exit, is a fifth of a small job.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Unwind on a polite kill, so that scratch folders and clusters are cleaned up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    commands(prog_name="tightknit")
