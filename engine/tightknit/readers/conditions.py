"""The language of --where: comparisons of columns, joined by and, or and not. It is never run as code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tightknit.arrays import Flags
from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.naming import position
from tightknit.readers.options import ReadOptions
from tightknit.readers.times import NO_TIME, moment, read_times
from tightknit.readers.values import Locate, canonical_integers, is_blank, numbers
from tightknit.storage.columns import is_text, text_array, to_numpy

_TOKEN = re.compile(
    r"""\s*('(?:[^']|'')*'|"[^"]*"|`[^`]*`|[<>!=]=|<>|&&?|\|\|?|[<>=()\[\],]|[^\s<>!=()\[\],'"`&|]+)"""
)
_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?|\d\d?([/.])\d\d?\2\d{4}")
_SPELLINGS = {"=": "==", "<>": "!=", "&": "and", "&&": "and", "|": "or", "||": "or", "[": "(", "]": ")"}
_COMPARE = {"==": "equal", "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}

Columns = Mapping[int, pa.Array]


@dataclass(frozen=True)
class Comparison:
    column: int
    operator: str
    value: str | int
    """Text, or the position of another column."""
    quoted: bool = False

    def test(self, columns: Columns, options: ReadOptions, locate: Locate) -> Flags:
        cells, compare = columns[self.column], getattr(np, _COMPARE[self.operator])
        value = self.value

        def as_numbers(column: pa.Array) -> Any:
            integers = canonical_integers(column) if is_text(column.type) else column
            if integers is not None and pa.types.is_integer(integers.type) and not integers.null_count:
                return to_numpy(integers)
            try:
                values = numbers(column, options.decimal, locate, "value")
            except InputError as error:
                raise InputError(f"{error} In --where, quotes make a value text.") from None
            return values.astype(np.float32) if column.type == pa.float32() else values

        if isinstance(value, int):
            if self.operator != "==":
                return np.asarray(compare(as_numbers(cells), as_numbers(columns[value])))
            return to_numpy(pc.equal(_text(cells), _text(columns[value])))
        if not value and self.operator == "==":
            return is_blank(_text(cells))
        if _DATE.fullmatch(value) or pa.types.is_temporal(cells.type):
            times, (first, last) = (
                read_times(cells, options.time_format, locate),
                moment(value, "--where", options.time_format),
            )
            return np.asarray(compare(times, np.clip(times, first, last)) & (times != NO_TIME))
        if _NUMBER.fullmatch(value) and not (self.quoted and is_text(cells.type)):
            number = int(value) if value.lstrip("+-").isdigit() and len(value) < 20 else float(value)
            return np.asarray(compare(as_numbers(cells), number))
        text = _text(cells)
        if value.lower() in ("true", "false") and (not self.quoted or cells.type == pa.bool_()):
            text, value = pc.utf8_lower(text), value.lower()
        return to_numpy(pc.call_function(_COMPARE[self.operator], [text, text_array([value])[0]]))


@dataclass(frozen=True)
class Condition:
    joint: str
    """and, or, or not."""
    terms: tuple["Condition | Comparison", ...]

    @property
    def positions(self) -> list[int]:
        found = []
        for term in self.terms:
            if isinstance(term, Condition):
                found += term.positions
            else:
                found += [term.column, term.value] if isinstance(term.value, int) else [term.column]
        return found

    def test(self, columns: Columns, options: ReadOptions, locate: Locate) -> Flags:
        met = self.terms[0].test(columns, options, locate)
        for term in self.terms[1:]:
            met = (np.logical_and if self.joint == "and" else np.logical_or)(
                met, term.test(columns, options, locate)
            )
        return ~met if self.joint == "not" else met


def _text(cells: pa.Array) -> pa.Array:
    try:
        return pc.utf8_trim_whitespace(pc.cast(cells, pa.large_string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"--where cannot compare values of the type {cells.type}. Name another column."
        ) from None


def parse_condition(text: str, columns: Sequence[str], origin: str) -> Condition:
    parser = _Parser(text, columns, origin)
    condition = parser.either(0)
    if parser.tokens:
        raise parser.wrong("'and' or 'or'")
    return condition


class _Parser:
    def __init__(self, text: str, columns: Sequence[str], origin: str) -> None:
        self.columns, self.origin = columns, origin
        self.tokens = _TOKEN.findall(text)[::-1]
        if stray := _TOKEN.sub("", text).strip():
            raise InputError(
                f"--where has a stray {stray[0]}. Write it like \"status == 'ok' and amount > 10\"."
            )

    def wrong(self, expected: str) -> InputError:
        found = f"'{self.tokens[-1]}'" if self.tokens else "nothing"
        return InputError(
            f"--where has {found} where {expected} belongs. Write it like \"status == 'ok' and amount > 10\"."
        )

    def take(self, *words: str) -> str | None:
        word = _SPELLINGS.get(self.tokens[-1], self.tokens[-1].lower()) if self.tokens else None
        return word if word in words and self.tokens.pop() else None

    def expect(self, word: str) -> None:
        if not self.take(word):
            raise self.wrong(f"'{word}'")

    def either(self, depth: int) -> Condition:
        alternatives = [[self.term(depth)]]
        while joint := self.take("and", "or"):
            alternatives += [[]] if joint == "or" else []
            alternatives[-1].append(self.term(depth))
        return Condition("or", tuple(Condition("and", tuple(terms)) for terms in alternatives))

    def term(self, depth: int) -> Condition | Comparison:
        if depth > limits.NESTING // 2:
            raise InputError("--where has too many nested brackets. Write it more simply.")
        if self.take("not"):
            return Condition("not", (self.term(depth + 1),))
        if self.take("("):
            inner = self.either(depth + 1)
            self.expect(")")
            return inner
        column = self.column(self.word("a column"))
        negated = self.take("not")
        term: Condition | Comparison
        if self.take("in"):
            self.expect("(")
            terms = [self.comparison(column, "==")]
            while self.take(","):
                terms.append(self.comparison(column, "=="))
            self.expect(")")
            term = Condition("or", tuple(terms))
        elif not negated and (operator := self.take("!=", *_COMPARE)):
            negated = operator if operator == "!=" else None
            term = self.comparison(column, "==" if negated else operator)
        else:
            raise self.wrong("a comparison")
        return Condition("not", (term,)) if negated else term

    def word(self, expected: str) -> str:
        if not self.tokens or self.tokens[-1][0] in "<>!=()[],&|":
            raise self.wrong(expected)
        return str(self.tokens.pop())

    def column(self, word: str) -> int:
        name = word[1:-1] if word[0] in "`\"'" else word.removeprefix("$")
        return position(name, self.columns, self.origin, "--where")

    def comparison(self, column: int, operator: str) -> Comparison:
        word = self.word("a value")
        if word[0] in "'\"":
            return Comparison(column, operator, word[1:-1].replace(word[0] * 2, word[0]), quoted=True)
        names_column = word[0] in "`$" or (word in self.columns and not _NUMBER.fullmatch(word))
        return Comparison(column, operator, self.column(word) if names_column else word)
