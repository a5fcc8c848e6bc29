"""report.html: one file that needs no other file, no script and no network."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from . import words
from .ratios import against_peers
from .sheet import Plot
from .summary import Record, by_graph, by_team, group, section
from .sweep import synthetic

# The table of peers keeps to the task sizes at which a runtime's overhead decides.
FINE_GRAINS_NS = (250, 1000)


def facts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Flattens the machine's record, so that members of a later release show up too."""
    if isinstance(value, dict):
        for member, item in value.items():
            yield from facts(item, f"{name}.{member}" if name else member)
    elif isinstance(value, list):
        yield name, " ".join(map(str, value))
    elif value is None:
        yield name, "unknown"
    elif isinstance(value, bool):
        yield name, "yes" if value else "no"
    elif name.endswith("_bytes") and not isinstance(value, str):
        yield name.removesuffix("_bytes"), words.size(value)
    elif name.endswith("_ns") and not isinstance(value, str):
        yield name.removesuffix("_ns"), words.duration(value)
    else:
        yield name, words.number(value) if isinstance(value, float) else str(value)


def machine_facts(machine: Record | None) -> list[tuple[str, str]]:
    shown = {name: value for name, value in (machine or {}).items()
             if name not in ("format", "plan")}
    return [(name.replace("_", " ").replace(".", ": "), text) for name, text in facts(shown)]


def peer_rows(summary: Record) -> list[Record]:
    ratios = against_peers(summary)
    fine = [ratio for ratio in ratios if ratio["grain_ns"] in (None, *FINE_GRAINS_NS)]
    return fine if any(ratio["grain_ns"] for ratio in fine) else ratios


def ranked(curves: list[Record]) -> list[Record]:
    return sorted(curves, key=lambda curve: (curve.get("g90_ns") is None, curve.get("g90_ns")))


def page(summary: Record, plots: list[Plot], files: dict[str, bytes]) -> str:
    def image(plot: Plot) -> str:
        """As an image, an SVG can run no script and clash with no other's identifiers."""
        return "data:image/svg+xml;base64," + base64.b64encode(files[f"{plot.path}.svg"]).decode()

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.ChainableUndefined,
        finalize=lambda value: "" if value is None else value)
    templates.globals.update(words=words, image=image, ranked=ranked,
                             by_graph=by_graph, machine_facts=machine_facts)
    return templates.get_template("report.html").render(
        summary=summary,
        plots=group(plots, lambda plot: plot.section),
        checks=group(section(summary, "claims"), lambda check: check.get("claim_id")),
        teams=by_team(synthetic(section(summary, "curves"))),
        counted=[row for row in section(summary, "counters")
                 if any(event.get("per_segment") is not None for event in row["events"].values())],
        peers=peer_rows(summary),
        operations=group(section(summary, "costs"), lambda cost: str(cost["operation"])))
