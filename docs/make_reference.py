"""Write reference.md from the commands' and verbs' own declarations. A test checks that it is current."""

import inspect
from pathlib import Path

import click

import tightknit as tk
from tightknit.api.options.common import RunOptions
from tightknit.readers.options import ReadOptions
from tightknit_jobs.cli import commands

REFERENCE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Python has the same verbs as the command line, and an option `--min-value` is the keyword `min_value` there
and the key `min_value` in a [job file](jobs.md). A GRAPH is a store, a result or any [input](inputs.md).
Paths may be object-store URLs. `make reference` writes this page from the code.

Results go to standard output; progress and notes go to standard error. The exit status is 0 when done, 2
when the input or the options are wrong (in Python, `tk.InputError`), and 1 for anything else.

An output that exists with the same graph, side files, options and seed is resumed, or reported as
unchanged. Anything else there is refused unless you pass `--replace`, which commits the new output before
it deletes the old, and deletes only what tightknit wrote.
An output that is one file (`predict`, `recommend`, `export`) carries no mark of its writer, so there
`--replace` replaces whatever has that name, unless it is an input.
"""
SHARED = {"reading options": ReadOptions, "running options": RunOptions}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return (
        "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
        + "\n"
    )


def option_table(options, context):
    records = (option.get_help_record(context) for option in options)
    return table(("Option", "Meaning"), [(f"`{flag}`", " ".join(text.split())) for flag, text in records])


def command_sections():
    root = click.Context(commands, info_name="tightknit")
    shared_tables = {}
    for name in commands.list_commands(root):
        command = commands.get_command(root, name)
        context = click.Context(command, root, name)
        options = [option for option in command.params if isinstance(option, click.Option)]
        takes = []
        for title, declared in SHARED.items():
            if {option.name for option in options} >= declared.model_fields.keys():
                takes.append(f"the [{title}](#{title.replace(' ', '-')})")
                shared = [option for option in options if option.name in declared.model_fields]
                shared_tables[title] = option_table(shared, context)
                options = [option for option in options if option not in shared]
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
        also = f" It also takes {' and '.join(takes)}." if takes else ""
        yield f"### `{usage}`\n\n{' '.join(command.help.split())}{also}\n\n{option_table(options, context)}"
    for title, text in shared_tables.items():
        yield f"### {title.capitalize()}\n\n{text}"


def entry(name, value):
    call = ""
    if inspect.isfunction(value):
        parameters = [each for each in inspect.signature(value).parameters.values() if each.name != "self"]
        call = f"({', '.join(str(each.replace(annotation=each.empty)) for each in parameters)})"
    return f"`{name}{call}`", " ".join((inspect.getdoc(value) or "").split("\n\n")[0].split())


def is_documented(member):
    return inspect.isfunction(member) or isinstance(member, property)


def python_sections():
    public = {name: getattr(tk, name) for name in sorted(tk.__all__) if not name.startswith("_")}
    verbs = [entry(f"tk.{name}", value) for name, value in public.items() if inspect.isfunction(value)]
    yield table(("Function", "Does"), verbs)
    for name, value in public.items():
        if inspect.isclass(value) and not issubclass(value, Exception):
            members = [
                entry(*each)
                for each in inspect.getmembers(value, is_documented)
                if not each[0].startswith("_")
            ]
            yield f"### `tk.{name}`\n\n{entry(name, value)[1]}\n\n{table(('Member', 'Meaning'), members)}"


def reference():
    return "\n".join([INTRODUCTION, "## Commands\n", *command_sections(), "## Python\n", *python_sections()])


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
