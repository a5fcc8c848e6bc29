"""Reads summary.json (docs/results.md), and picks and groups its records."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, TypeVar

FORMAT = 1

Record = dict[str, Any]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# What XML cannot hold: one of these in a label would make a whole SVG unreadable.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class BadSummary(Exception):
    pass


def printable(value: Any) -> Any:
    if isinstance(value, str):
        return UNPRINTABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [printable(item) for item in value]
    if isinstance(value, dict):
        return {printable(key): printable(item) for key, item in value.items()}
    return value


def load(path: Path) -> Record:
    try:
        summary: Record = printable(json.loads(path.read_bytes()))
    except OSError as error:
        raise BadSummary(error.strerror) from error
    except ValueError as error:
        raise BadSummary(error) from error
    if not isinstance(summary, dict) or summary.get("format") != FORMAT:
        raise BadSummary(f"not a summary of format {FORMAT}")
    return summary


def section(record: Record, name: str) -> list[Record]:
    """A list that may be absent or null."""
    return record.get(name) or []


def column(records: Iterable[Record], name: str) -> list[float]:
    """One member of each record. An unknown value becomes NaN, which leaves a gap in a line."""
    return [math.nan if record.get(name) is None else record[name] for record in records]


def points_of(curves: list[Record]) -> list[Record]:
    return [point for curve in curves for point in curve["points"]]


def first(records: Iterable[Record]) -> Record:
    """An empty record if there is none."""
    return next(iter(records), {})


def group(records: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups


def by_graph(records: Iterable[Record]) -> list[list[Record]]:
    """Curves or ratios, a list for each graph, so that different graphs never share a panel."""
    def graph(record: Record) -> tuple[object, ...]:
        return (record["scenario"], json.dumps(record.get("shape"), sort_keys=True),
                record.get("added_cost_ns") or 0)
    return list(group(records, graph).values())


def by_team(records: Iterable[Record]) -> list[list[Record]]:
    """A list for each worker count. The first is the largest with a core for each worker."""
    teams = group(records, lambda record: (record["workers"] <= record["cores"],
                                           record["cores"], record["workers"]))
    return [teams[key] for key in sorted(teams, reverse=True)]
