"""HTML in which all text is escaped, and numbers as people read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup, escape

_NAME_CHARACTERS = 32


@dataclass(frozen=True)
class Body:
    """What one kind of result puts on the page."""

    headline: str
    assumed: str
    found: str
    sections: Sequence[Markup]
    data: dict[str, Any] = field(default_factory=dict)
    """What the page's script draws."""


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """`tag("p.note", text, data_group=3)`. Lists are joined; None is left out."""
    element, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    opening = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in given.items()
        if value is not None
    )
    closing = "" if element in ("input", "meta", "link") else f"</{element}>"
    return Markup(f"<{element}{opening}>{_joined(children)}{closing}")


def _joined(children: Iterable[Any]) -> str:
    return "".join(_joined(c) if isinstance(c, list) else escape(c) for c in children if c is not None)


def section(name: str, title: str, lead: str, *content: Any) -> Markup:
    return tag("section", tag("h2", title), tag("p.lead", lead), *content, id=name)


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Markup:
    """A header that starts with "#" marks a column of numbers."""
    kinds = [".number" if header.startswith("#") else "" for header in headers]
    titles = [header.removeprefix("#") for header in headers]
    head = tag("tr", [tag(f"th{kind}", title) for kind, title in zip(kinds, titles, strict=True)])
    body = [
        tag("tr", [tag(f"td{k}", cell, data_title=t) for k, t, cell in zip(kinds, titles, row, strict=True)])
        for row in rows
    ]
    return tag("table.stacking", tag("thead", head), tag("tbody", body))


def bar(*shares: float) -> Markup:
    """Thin bars on one scale from 0 to 1: what was observed, and then what it is measured against."""
    return tag("span.bar", [tag("i", style=f"width:{100 * min(1, share):.1f}%") for share in shares])


def group_link(group: int, listed: bool) -> Markup:
    return tag("a.group", f"Group {group}", href=f"#group-{group}") if listed else tag("b", f"Group {group}")


def clipped(name: str, characters: int = _NAME_CHARACTERS) -> str:
    return name if len(name) <= characters else f"{name[: characters - 1]}…"


def names(first: Sequence[str], total: int) -> list[Any]:
    """A few names, each isolated so that right-to-left text cannot reorder its neighbours."""
    parts: list[Any] = [part for name in first for part in (", ", tag("bdi", clipped(name)))][1:]
    return (
        [*parts, " ", tag("span.rest", f"and {total - len(first):,} more")] if total > len(first) else parts
    )


def figure(value: float) -> str:
    """About three significant digits."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) < 1e-9:
        return f"{value:.2g}"
    return np.format_float_positional(value, 3 if abs(value) >= 1 else 2, fractional=False, trim="-")


def percent(share: float) -> str:
    """100% means all."""
    if share >= 0.095:
        return f"{share if share >= 1 else min(share, 0.99):.0%}"
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


def times(value: float, baseline: float) -> str:
    return f"{figure(value / baseline)}×" if value < 1e9 * baseline else "over a billion×"
