"""The command line: parse, call, print."""

from importlib import import_module

import click

from tightknit.api.display import printable
from tightknit.errors import InputError
from tightknit.version import __version__
from tightknit_jobs.process import prepare_process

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
    prepare_process()
    commands(prog_name="tightknit")
