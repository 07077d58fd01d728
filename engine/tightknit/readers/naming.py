"""What the names of columns say: which are end points, weights or labels, and whether two are one thing."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tightknit.errors import InputError

_STARTS = "source|src|from|origin|orig|sender|caller|citing|follower|payer|head|subject"
_ENDS = (
    "target|tgt|trg|destination|dest|dst|to|recipient|receiver|callee|cited|followee|followed|following|payee"
    "|tail|object"
)
# These also number features and bound intervals, so they count only beside a word for a node.
_WEAK_PAIRS = (("start", "end"), ("1", "2"), ("a", "b"), ("left", "right"))
_NODE_WORDS = (
    "id$|node|vertex|protein|gene|interactor|user|person|author|actor|account|station|entity|character"
)
_NOT_NODES = "time|date|year|day|port$|type|valid|weight|score|count$|lat$|lon|lng|amount|age$|degree|value"
_NEUTRAL = (
    ["uv", "xy", "ij", "st", "pq"],
    r"(row|col|column|ego|alter|friend|neighbou?r|contact|peer|partner|manager|parent|child|other.*|co(author|worker))s?",
)
_THINGS = (
    f"{_NODE_WORDS}|{_STARTS}|{_ENDS}|customer|client|product|item|device|movie|film|paper|article|document|doc"
    "|term|word|tag|drug|disease|member|group|cluster|community|company|employee|student|course|species|site"
    "|plant|pollinator|name|label|sku|order|card|merchant|ip|email|phone|artist|song|track|book|page|url|session"
    "|buyer|seller|supplier|friend|event|category|host|domain|player|team|patient|sample|feature|attribute"
)
TIMES = "time(stamp)?|date(time)?|ts"
_BOOKKEEPING = f"|index|(edge|row|event|interaction|transaction|rel|link)?(id|no|number)|{TIMES}"
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?:\d\d(:\d\d)?$")

PANDAS_INDEX = "Unnamed: 0"
WEIGHTS = "(edge)?weights?|wt|combinedscore"
TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt", re.IGNORECASE)


def squash(name: str) -> str:
    """A name without letter case, punctuation, or the type that Neo4j and Neptune append."""
    bare = re.sub(r"(?i)(?<=\w):(int|long|float|double|string|short|byte)$|\(\w*\)$", "", name.strip())
    return re.sub(r"[\W_]+", "", bare.casefold())


def named_like(columns: Sequence[str], *patterns: str) -> int | None:
    """The first column whose name fits a pattern. Earlier patterns win."""
    names = [squash(name) for name in columns]
    fits = (place for pattern in patterns for place, name in enumerate(names) if re.fullmatch(pattern, name))
    return next(fits, None)


def position(column: str | int, columns: Sequence[str], origin: str, option: str) -> int:
    """The place of a column that the user gave by name, or by position from 1."""
    if isinstance(column, str) and not re.fullmatch("[1-9][0-9]{0,8}", column):
        for fold in (str, str.casefold, squash):
            found = [place for place, name in enumerate(columns) if name and fold(name) == fold(column)]
            if len(found) > 1:
                raise InputError(f"{origin} has several columns named '{column}'. Give {option} a position.")
            if found:
                return found[0]
    elif 1 <= int(column) <= len(columns):
        return int(column) - 1
    elif str(column) in columns:
        return columns.index(str(column))
    if not any(columns):
        raise InputError(
            f"{option}: {origin} has no column '{column}'. It has no header; give a position from 1 to "
            f"{len(columns)}."
        )
    close = difflib.get_close_matches(str(column), columns, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Its columns are {', '.join(columns[:20])}."
    raise InputError(f"{option}: {origin} has no column '{column}'. {hint}")


def usual_ends(columns: Sequence[str], sample: Sequence[Sequence[str]] = ()) -> tuple[int, int] | None:
    """The columns that are named as the two ends of an edge."""
    names = [squash(name) for name in columns]
    dated = {place for row in sample[:5] for place, cell in enumerate(row) if is_date(cell)}
    found = []
    for rank, (starts, ends) in enumerate(((_STARTS, _ENDS), *_WEAK_PAIRS)):
        targets = {
            rest: place for place, name in reversed(list(enumerate(names))) for rest in _rests(name, ends)
        }
        for source, name in enumerate(names):
            for rest in _rests(name, starts):
                pair, word = (source, targets.get(rest, source)), rest.strip("*")
                nodes = re.search(_NODE_WORDS, word) is not None
                if pair[0] == pair[1] or dated & set(pair) or (re.search(_NOT_NODES, word) and not nodes):
                    continue
                if nodes or rank == 0:
                    found.append((rank > 0, word not in ("", "id", "node", "nodeid"), pair))
    return min(found)[2] if found else None


def _rests(name: str, roles: str) -> list[str]:
    """What is left of a name around a role, with * in the role's place."""
    return [
        f"{name[:start]}*{name[start + len(role) :]}"
        for role in roles.split("|")
        if role in name
        for start in sorted({0, len(name) - len(role), len(name) - len(role) - 2})
        if start >= 0
        and name.startswith(role, start)
        and (start == 0 or name[start + len(role) :] in ("", "id"))
    ]


def two_things(first: str, second: str) -> bool:
    """Whether these names, like customer and product, speak of two different kinds of node."""
    one, other = (re.sub("(ids?|name)$", "", squash(name)) for name in (first, second))
    letters, words = _NEUTRAL
    if one + other in letters or re.fullmatch(words, one) or re.fullmatch(words, other):
        return False
    for starts, ends in ((_STARTS, _ENDS), *_WEAK_PAIRS):
        if any(set(_rests(a, starts)) & set(_rests(b, ends)) for a, b in ((one, other), (other, one))):
            return False
    return re.sub(r"\d+", "", one) != re.sub(r"\d+", "", other) and bool(one and other)


def reversed_ends(reading: Mapping[str, Any], source: str, target: str) -> bool:
    """Whether a graph was read with these two columns in each other's role."""
    ours = [squash(reading.get(end, "")) for end in ("source", "target")]
    return ours == [squash(target), squash(source)] and two_things(source, target)


def is_thing(name: str) -> bool:
    """Whether this text is the kind of word that heads a column of ids."""
    return re.fullmatch(f"(?:{_THINGS})s?(id|name|key|code|no|number)?", squash(name)) is not None or bool(
        re.search(r"(?i)[a-z][ _](id|name|key)$", name)
    )


def is_date(cell: str) -> bool:
    return _DATE.match(cell) is not None


def is_bookkeeping(name: str) -> bool:
    """Whether a column of this name numbers or dates the rows."""
    return re.fullmatch(_BOOKKEEPING, squash(name)) is not None


def id_space(name: str) -> str | None:
    """Person, in Neo4j's :START_ID(Person)."""
    found = re.search(r"(?i):(?:START|END)_ID\((.+)\)$", name)
    return found[1] if found else None
