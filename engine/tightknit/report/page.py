"""A result as one self-contained page."""

from html import escape

from tightknit.results.record import Record


def render(record: Record) -> str:
    return f"<!doctype html><meta charset=utf-8><p>{escape(record.graph.reading['summary'])}"
