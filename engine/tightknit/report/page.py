"""A result as one self-contained page."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tightknit.report import evaluated, fitted, mined
from tightknit.report.changed import changes_section, in_words
from tightknit.report.markup import Body, clipped, tag
from tightknit.report.payload import as_json
from tightknit.results.record import Record
from tightknit.version import __version__
from tightknit.wording import counted

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("base", "drawings", "map", "matrix", "charts", "groups", "start")
_DESCRIBE = {"mine": mined.describe, "fit": fitted.describe, "evaluate": evaluated.describe}
_SENTENCE_CHARACTERS = 2000


def describe(record: Record) -> Body:
    return _DESCRIBE[record.verb](record)


def opening(record: Record, body: Body) -> list[tuple[str, str]]:
    """What was read, assumed and found, in plain sentences."""
    summary = record.findings.summary
    parts = [("Changed", in_words(record))] if "changes" in summary else []
    read = re.sub("^the ", "The ", record.graph.reading["summary"].removeprefix("Read "))
    parts += [("Read", read), ("Assumed", body.assumed), ("Found", body.found)]
    if notes := [note for note in summary.get("notes", ()) if note not in body.found]:
        parts.append(("Note", " ".join(clipped(note, _SENTENCE_CHARACTERS) for note in notes)))
    return parts


def render(record: Record) -> str:
    body = describe(record)
    script = "".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    # The browser itself then refuses any request, and any script but this one.
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
    files = record.graph.reading.get("files", ())
    source = [clipped(files[0], 60)] if len(files) == 1 and Path(files[0]).suffix else []
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", " · ".join([body.headline, *source, "tightknit"])),
        tag("link", rel="icon", href="data:,"),
        tag("style", Markup((_ASSETS / "page.css").read_text("utf-8"))),
    )
    adjacency = record.graph.adjacency
    facts = [record.verb, *source, counted(adjacency.nodes, "node"), counted(adjacency.edges, "edge")]
    header = tag(
        "header",
        tag("p.eyebrow", tag("b", "tightknit"), f" {' · '.join(facts)}"),
        tag("h1", body.headline),
        tag("dl.opening", [[tag("dt", title), tag("dd", text)] for title, text in opening(record, body)]),
        tag("noscript", tag("p.note", "The pictures, the members and the search need JavaScript.")),
    )
    changes = changes_section(record) if "changes" in record.findings.tables else []
    page = tag(
        "body",
        tag("main", header, changes, list(body.sections), _footer(record)),
        tag("script", Markup(as_json(body.data)), type="application/json", id="data"),
        tag("script", Markup(script)),
    )
    return f"<!doctype html>{tag('html', head, page, lang='en')}"


def _footer(record: Record) -> Markup:
    def spelled(value: Any) -> str:
        return clipped(", ".join(map(str, value)) if isinstance(value, list) else str(value), 80)

    options = [
        name.replace("_", " ") + ("" if value is True else f" {spelled(value)}")
        for name, value in record.options.items()
        if value is not None and value is not False and (name != "time_limit" or record.options["exact"])
    ]
    finished = record.provenance.get("finished", "").replace("T", " ").replace("+00:00", " UTC")
    version = record.provenance.get("versions", {}).get("tightknit", __version__)
    return tag(
        "footer",
        tag(
            "p",
            f"Made by tightknit {version}{f', {finished}' * bool(finished)}. Options: {' · '.join(options)}.",
        ),
        tag("p", "The Parquet tables beside this page hold every figure in full."),
    )
