"""Numbers and records as text, the same in plots and in the report."""

import math
import re
from collections.abc import Callable, Sequence

from .summary import Record, first, section

UNKNOWN = "–"


def number(value: float | None) -> str:
    """Three significant digits, never with an exponent."""
    if value is None or math.isnan(value):
        return UNKNOWN
    rounded = float(f"{value:.3g}") + 0.0  # the sum turns -0 into 0
    text = f"{rounded:,.9f}".rstrip("0").rstrip(".")
    return text.replace("-", "−")


def scaled(value: float | None, step: int, units: Sequence[str]) -> str:
    if value is None or math.isnan(value):
        return UNKNOWN
    for unit in units[:-1]:
        if abs(value) < step - 0.5:
            return f"{number(value)}\u00a0{unit}"
        value /= step
    return f"{number(value)}\u00a0{units[-1]}"


def duration(ns: float | None) -> str:
    return scaled(ns, 1000, ("ns", "µs", "ms", "s"))


def size(count: float | None) -> str:
    return scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{number(round(share * 100, 1))}%"


def times(ratio: float | None) -> str:
    if ratio is None:
        return UNKNOWN
    return f"{number(float(f'{ratio:.2g}') if ratio < 0.1 else ratio)}×"


def interval(ends: Sequence[float | None] | None, unit: Callable[[float | None], str]) -> str:
    return f"{unit(ends[0])} to {unit(ends[1])}" if ends else ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def threshold(curve: Record, name: str) -> str:
    """A curve's g50 or g90."""
    if curve.get(f"{name}_ns") is None:
        last = curve["points"][-1].get("g_ns") if curve.get("points") else None
        return UNKNOWN if last is None else f">\u00a0{duration(last)}"
    bound = "≤\u00a0" if curve.get(f"{name}_kind") == "at-most" else ""
    return bound + duration(curve[f"{name}_ns"])


def graph(record: Record) -> str:
    variant = re.sub(r"^imbalance (\S+)$", r"uneven ×\1", record.get("variant") or "")
    parts = [record["scenario"], variant]
    if record.get("added_cost_ns"):
        parts.append(f"{duration(record['added_cost_ns'])} added")
    return ", ".join(filter(None, parts))


def team(record: Record) -> str:
    cores = counted(record["cores"], "core")
    if record["workers"] == record["cores"]:
        return cores
    return f"{counted(record['workers'], 'worker')} on {cores}"


def processor(summary: Record) -> str:
    """The machine's record is copied unchecked, and people edit it before they publish it."""
    cpu = (summary.get("machine") or {}).get("cpu")
    return str((cpu.get("model") if isinstance(cpu, dict) else cpu) or "")


def latency(curve: Record) -> str:
    """The first two of many cores are neighbours, and do not speak for the rest."""
    near, far = curve["latency_ns"], curve.get("far_latency_ns")
    if curve["cores"] <= 2:
        return f"{duration(near)} from core to core"
    if near and far:
        return f"{interval(sorted([near, far]), duration)} from core to core"
    return f"{duration(near)} between the first two"


def setting(summary: Record, record: Record) -> str:
    """Where a curve or a ratio was measured: processor, cores and latency state."""
    parts = [processor(summary), team(record)]
    states = section(summary, "latency_states")
    state = record.get("state")
    if record["cores"] > 1 and state is not None and 0 <= state < len(states):
        alike = [curve for curve in section(summary, "curves")
                 if (curve["cores"], curve.get("state")) == (record["cores"], state)]
        parts.append(latency({**first(alike), "cores": record["cores"],
                              "latency_ns": states[state]["latency_ns"]}))
    return " · ".join(filter(None, parts))
