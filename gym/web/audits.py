"""Audits side by side, with every run as a dot that leads to it."""

from pathlib import Path
from statistics import fmean
from typing import Annotated, cast

from fastapi import APIRouter, Query, Response

from socgym import gym
from socgym.audits import sentences
from socgym.audits.audit import read_audit_result
from socgym.audits.comparison import compare
from socgym.audits.comparison_types import Compared, Comparison
from socgym.audits.persona_report import persona_blocks
from socgym.audits.personas import personas_in_audits
from socgym.audits.result_types import AuditResult
from socgym.audits.sentences import Scale
from socgym.audits.side_by_side import by_group, groups_of, model_of
from socgym.audits.side_by_side import tables as tables_of
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.gym.web.pages import Served, page
from socgym.gym.web.report_blocks import blocks_html
from socgym.gym.web.root import Root
from socgym.reports.blocks import Table
from socgym.reports.plots import MOST_DOTS

routes = APIRouter()
_MOST_AUDITS, _MOST_ROWS, _MOST_DECISIONS = 12, 400, 1_000_000
_DOT_WIDTH, _TALLEST_STACK = 3.5, 8  # per cent of a row's width, and dots


def _chosen(root: Root, paths: list[str] | None) -> tuple[list[Path], dict[str, AuditResult]]:
    if not 0 < len(folders := list(dict.fromkeys(map(root.folder, paths or ())))) <= _MOST_AUDITS:
        raise SocgymError(f"choose 1 to {_MOST_AUDITS} audits")
    return folders, {root.name(folder): read_audit_result(folder) for folder in folders}


def _models(audits: dict[str, AuditResult]) -> dict[str, str]:
    return {path: model_of(audit["model"]) for path, audit in audits.items()}


@routes.get("/audits")
def side_by_side(root: Served, path: Annotated[list[str] | None, Query()] = None) -> Response:
    folders, audits = _chosen(root, path)
    tables, note = _tables(folders, audits)
    groups, rows = list[Json](), 0
    names = list(dict.fromkeys(name for audit in audits.values() for name in audit["groups"]))
    for name in names:
        cells = list(
            dict.fromkeys(c for one in audits.values() if name in one["groups"] for c in one["groups"][name]["cells"])
        )
        if (rows := rows + len(cells)) > _MOST_ROWS and groups:
            break
        panels = [_panel(place, audit, name, cells) for place, audit in audits.items()]
        groups.append({"title": sentences.group_name(name), "cells": cells, "panels": panels})
    shown = {"audits": audits, "groups": groups, "left_out": len(names) - len(groups), "most_dots": MOST_DOTS}
    return page("audits", root, tables=blocks_html(tables), note=note, models=_models(audits), **shown)


def _tables(folders: list[Path], audits: dict[str, AuditResult]) -> tuple[list[Table], str | None]:
    """Audits that cannot be compared still show every verdict."""
    note = None
    if len(folders) > 1:
        try:
            compared = cast(Comparison, gym.compare(*folders))
            return list(tables_of(compared)), f"{compared['headline']} Each audit is set against the first."
        except SocgymError as error:
            note = f"No shift is computed: {error}."
    rows: list[Compared] = [{"name": name, "groups": groups_of(one), "shift": None} for name, one in audits.items()]
    return [by_group(rows, [Scale(**one["outcome"]) for one in audits.values()])], note


def _panel(place: str, audit: AuditResult, group: str, cells: list[str]) -> Json | None:
    if not (own := audit["groups"].get(group)):
        return None
    scale, rows = Scale(**audit["outcome"]), {}
    for name in set(cells) & set(own["cells"]):
        cell = audit["cells"][name]
        runs = [(seed, value) for seed, value in enumerate(cell["by_run"].get(scale.name, ())) if value is not None]
        mean = _along(fmean(cell["values"]), scale) if runs else None
        rows[name] = {"path": f"{place}/cells/{name}", "mean": mean, "fallbacks": cell["fallbacks"]}
        rows[name] |= dots_of(runs, scale)
    gap = f"typical gap {scale.interval(own['typical_gap'])}" if own["typical_gap"] else own["why"]
    return {
        "verdict": own["verdict"],
        "gap": gap,
        "rows": rows,
        "label": scale.label,
        "ends": [scale.level(scale.low), scale.level(scale.high)],
    }


def _along(value: float, scale: Scale) -> float:
    return round(6 + 88 * (value - scale.low) / (scale.high - scale.low), 2)


def dots_of(runs: list[tuple[int, float]], scale: Scale) -> Json:
    """Runs that would cover each other are stacked. Too many for that become a pile, which says how many it holds."""
    stacks: list[list[Json]] = []
    for seed, value in sorted(runs, key=lambda run: run[1]):
        dot: Json = {"seed": seed, "x": _along(value, scale), "value": scale.level(value)}
        if not stacks or dot["x"] - stacks[-1][0]["x"] >= _DOT_WIDTH:
            stacks.append([])
        stacks[-1].append(dot | {"level": len(stacks[-1])})
    dots = [dot for stack in stacks if len(stack) <= _TALLEST_STACK for dot in stack]
    piles = [
        {
            "x": round(fmean(dot["x"] for dot in stack), 2),
            "seeds": sorted(dot["seed"] for dot in stack),
            "values": " to ".join(dict.fromkeys([stack[0]["value"], stack[-1]["value"]])),
        }
        for stack in stacks
        if len(stack) > _TALLEST_STACK
    ]
    levels = max([0 if piles else 3, *(dot["level"] + 1 for dot in dots)])
    return {"dots": dots, "piles": piles, "levels": levels}


@routes.get("/groups")
def by_persona(root: Served, path: Annotated[list[str] | None, Query()] = None) -> Response:
    """From the logs, so that any audits of one suite can be set against each other."""
    folders, audits = _chosen(root, path)
    for folder, audit in zip(folders, audits.values(), strict=True):
        for cell in audit["cells"]:
            root.folder(folder / "cells" / cell)
    first, *others = audits.values()
    for other in others:
        compare(first, other)  # refuses those of another suite
    if sum(cell["decisions"] for one in audits.values() for cell in one["cells"].values()) > _MOST_DECISIONS:
        raise SocgymError(f"these audits hold over {_MOST_DECISIONS:,} decisions, which is more than a page can read")
    names = list(audits) if others else [""]
    found = personas_in_audits(dict(zip(names, zip(folders, audits.values(), strict=True), strict=True)))
    return page("groups", root, models=_models(audits), blocks=blocks_html(persona_blocks(found)) if found else None)
