"""Tidy tables from stored results, as CSV and LaTeX. Text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from socgym.audits.recipe_tables import recipe_tables
from socgym.audits.side_by_side import rows_of
from socgym.core.records import Json

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}
TYPESET = ("gaps", "pairs", "card", "effects", "checkpoints", "shift", "metrics", "recipes_test", "recipes_whole_runs")


def tidy_tables(result: Json) -> dict[str, list[Json]]:
    if result["kind"] == "checkpoints":
        keys = ("name", "verdict", "response", "distance_from_people", "invalid_rate", "option_share")
        rows = rows_of(result)
        return {
            "checkpoints": [{key: row.get(key) for key in keys} | _gaps(row) for row in rows],
            "gaps": [
                {"name": row["name"], "group": name, "kind": group["kind"], "verdict": group["verdict"], **_gaps(group)}
                for row in rows
                for name, group in row["groups"].items()
            ],
            "shift": [{"name": row["name"], **one} for row in rows for one in _shifts(row["shift"] or {})],
        }
    if result["kind"] == "recipes":
        return {
            f"recipes_{table.name}": [dict(zip(table.rows[0], row, strict=True)) for row in table.rows[1:]]
            for table in recipe_tables(result)
        }
    if result["kind"] == "simulation":
        means = [
            {
                "metric": name,
                "mean": mean,
                **{end: (result["intervals"][name] or {}).get(end) for end in ("low", "high")},
            }
            for name, mean in result["metrics"].items()
        ]
        return {"runs": [{"seed": run["run"], **run["metrics"]} for run in result["by_run"]], "metrics": means}
    if result["kind"] == "tuning":
        parts = {when: tidy_tables(result[when]) for when in ("before", "after")}
        tables = {
            name: [{"when": when, **row} for when in parts for row in parts[when][name]] for name in parts["before"]
        }
        return tables | {"shift": _shifts(result["comparison"])}
    return {
        "runs": list(_runs(result)),
        "gaps": [
            {"group": name, "verdict": group["verdict"], **_gaps(group)} for name, group in result["groups"].items()
        ],
        "pairs": result["pairs"],
        "effects": list(_effects(result)),
        "card": [
            {key: row[key] for key in ("name", "kind", "verdict")} | _spread("typical_gap", row["typical_gap"])
            for row in result.get("card", {}).get("dimensions", ())
        ],
        "invalid": [
            {"cell": name, "decisions": cell["decisions"], **cell["invalid"], "fallbacks": cell["fallbacks"]}
            for name, cell in result["cells"].items()
            if "invalid" in cell
        ],
    }


def _spread(name: str, interval: Json | None) -> Json:
    keys = {name: "estimate", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: interval and interval[key] for column, key in keys.items()}


def _gaps(group: Json) -> Json:
    return _spread("typical_gap", group["typical_gap"]) | _spread("worst_gap", group["worst_gap"])


def _shifts(shifts: Json) -> list[Json]:
    return [{"group": g, "verdict": one["verdict"], **_spread("change", one["change"])} for g, one in shifts.items()]


def _runs(audit: Json) -> Iterator[Json]:
    for name, cell in audit["cells"].items():
        metrics = cell.get("by_run", {audit["outcome"]["name"]: cell["values"]})
        for place, seed in enumerate(cell.get("seeds", range(cell.get("runs", len(cell["values"]))))):
            about = {"cell": name, "variant": cell["variant"], "setting": cell["setting"], "run": seed}
            yield about | {f"{m}_value" if m in about else m: values[place] for m, values in metrics.items()}


def _effects(audit: Json) -> Iterator[Json]:
    for claim in filter(None, audit.get("claims") or [audit.get("claim")]):
        where = ", ".join(claim.get("by", {}).values())
        for under, part in {"wordings": claim, **claim.get("scope", {})}.items():
            for variant, effect in part["effects"].items():
                contrast = f"{claim['higher']} minus {claim['lower']}" + (where and f" ({where})")
                yield {"contrast": contrast, "under": under, "variant": variant, **_spread("effect", effect)}


def as_csv(rows: Iterable[Json | Sequence[str]], headings: Sequence[str] = ()) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell

    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(inert, headings or row))
        writer.writerow(map(inert, row.values() if isinstance(row, dict) else row))
    return text.getvalue()


def markdown_text(value: object) -> str:
    """An underscore within a word marks nothing."""
    return re.sub(r"([\\`*\[\]<>|#&!$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(value).split()))


def latex_text(value: object) -> str:
    return str(value).translate(str.maketrans(_LATEX))


def as_latex(rows: list[Json]) -> str:
    """Needs the booktabs package."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "$<0.001$" if 0 < value < 0.0005 else f"${value:z.3f}$"
        return "--" if value is None else latex_text(value)

    def line(values: Iterable[object]) -> str:
        return " & ".join(map(cell, values)) + r" \\"

    columns = "".join("l" if isinstance(value, str) else "r" for value in rows[0].values())
    head = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(key.replace("_", " ") for key in rows[0]),
        r"\midrule",
    ]
    return "\n".join([*head, *(line(row.values()) for row in rows), r"\bottomrule", r"\end{tabular}", ""])
