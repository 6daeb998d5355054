"""What the commands share: the application, their options, and printing a result."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from socgym.core.errors import SocgymError

_BY_JOB = {
    "Start": ("demo", "doctor", "serve", "settings"),
    "Simulate": ("scenarios", "new", "check", "profiles", "simulate", "ask"),
    "Audit": ("audit", "audit-table", "wordings", "probe", "compare"),
    "Study and publish": ("study", "analyze", "report", "export"),
    "Judge and tune": ("run", "import", "judge", "judge-check", "review", "train", "recipes", "proxy"),
    "Manage runs, here or on SLURM": ("submit", "prefetch", "status", "cancel", "resume", "sync"),
}


class _CommandsByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in _BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(f"{name:11}", self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_CommandsByJob,
    help="Measure how much LLM social simulations depend on wording, and train that away.",
    epilog="Example: socgym demo --out runs/demo",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"socgym {metadata.version('socgym')}", file=sys.__stdout__)
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


OUT_HELP = "The run folder. Give the same one again to resume."
MODEL_HELP = "A hub name, a model folder, vllm:NAME, openai:NAME, or scripted:random|first|last."
Out = Annotated[Path, typer.Option(help=OUT_HELP)]
SuiteName = Annotated[
    str, typer.Argument(help="A suite's path or name, or a scenario or a program for its default suite.")
]
ScenarioName = Annotated[str, typer.Argument(help="A scenario's name or file, or a program's file.")]
Folder = Annotated[Path, typer.Argument(help="A run folder.")]
Model = Annotated[str, typer.Option(help=MODEL_HELP)]
BaseUrl = Annotated[
    list[str] | None, typer.Option(help="The server of an openai: model, ending in /v1. Repeat it for replicas.")
]
Adapter = Annotated[Path | None, typer.Option(help="A PEFT adapter's folder.")]
Mode = Annotated[str | None, typer.Option(help="How answers are got: choice, free or constrained.")]
SeenSuite = Annotated[str | None, typer.Option(help="A suite whose seen wordings to use.")]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")
]
Ignore = Annotated[list[str] | None, typer.Option(help="A column that does not matter; may be repeated.")]
Independent = Annotated[bool, typer.Option("--independent", help="Each row is a run, whatever the columns suggest.")]
Judge = Annotated[str | None, typer.Option(help="A model as verifier, reasoner and refiner, named as --model is.")]
JudgeUrl = Annotated[list[str] | None, typer.Option(help="The server of an openai: judge, if it is not OpenAI's.")]
Sweep = Annotated[
    list[str] | None, typer.Option(metavar="KEY=A,B", help="One loop for each combination of values; may be repeated.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write the job scripts, and submit nothing.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]


class FailOn(StrEnum):
    sensitive = "sensitive"
    inconclusive = "inconclusive"


Fail = Annotated[
    FailOn | None, typer.Option(help="Exit with 3 on this verdict or a worse one. A withheld verdict fails either way.")
]


def exit_for(verdict: str, fail_on: FailOn | None) -> None:
    if fail_on and verdict != "stable" and (verdict != "inconclusive" or fail_on == "inconclusive"):
        raise typer.Exit(3)


def as_overrides(sets: list[str] | None, base_url: list[str] | None = None, **flags: object) -> dict[str, Any]:
    from socgym.core.settings import parse_overrides

    flags["backend.base_url"] = base_url or None
    given = parse_overrides(sets or [])
    if flags.get("model") not in (None, given.get("model", flags.get("model"))):
        raise SocgymError(f"--model and --set name different models: give only --model {given['model']}")
    return given | {key: value for key, value in flags.items() if value is not None}


def with_judge(overrides: dict[str, Any], judge: str | None, urls: list[str] | None) -> dict[str, Any]:
    flags = {"judge": judge, "judge.models.verifier.backend.base_url": urls}
    return {key: value for key, value in flags.items() if value} | overrides


def as_sweep(given: list[str] | None) -> dict[str, Any]:
    lists = []
    for key, equals, values in (one.partition("=") for one in given or []):
        if not equals:
            raise SocgymError(f"--sweep takes key=value,value, such as train.method=sft,dpo, not '{key}'")
        lists.append(f"{key}=[{values}]")
    return as_overrides(lists)


def terminal() -> ModuleType:
    from socgym.gym.cli import lines

    return lines


def usage_lines(result: dict[str, Any]) -> list[str]:
    return list(terminal().usage(result.get("usage")))


def report_line(out: Path | None) -> str | None:
    return f"Report: {out / 'report.html'}" if out else None


def show(value: object, as_json: bool, *lines: str | None) -> None:
    print(json.dumps(value, indent=2) if as_json else "\n".join(filter(None, lines)), file=sys.__stdout__)
