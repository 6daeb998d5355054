"""Harm in a loop: the limit that its trainings keep, and the finding that denies credit in any comparison."""

import re
import shutil
from pathlib import Path

from socgym.audits.audit import read_audit_result
from socgym.audits.general.comparison import LIMIT, compare_general, harms_in
from socgym.audits.general.result_types import GeneralComparison
from socgym.audits.general.settings import GeneralSettings
from socgym.audits.general.stage import measure, read_general
from socgym.audits.general.texts import ORDINARY, texts_for
from socgym.audits.result_types import AuditResult
from socgym.core.stage import is_finished
from socgym.models.source import Source
from socgym.trainers.limit import Limit, Watched

_EVERY_NTH_PASSAGE = 8


def limit_of(settings: GeneralSettings, untuned: Source, home: Path, number: int, *, is_swept: bool = False) -> Limit:
    """For the training of that round. It leaves the measure of the weights that pass where `general_after` looks."""
    place = home / f"general-{number}"

    def harm_in(tuned: Path) -> str | None:
        before = measure(settings, untuned, home / "general-0")
        shutil.rmtree(place, ignore_errors=True)
        if harms := harms_in(compare_general(before, measure(settings, untuned.tuned_as(tuned), place))):
            shutil.rmtree(place)
        return harms or None

    passages, baseline = texts_for(None)[ORDINARY][::_EVERY_NTH_PASSAGE], home.resolve() / ".watched.json"
    return Limit(Watched(passages=passages, most=1 + LIMIT, baseline=baseline, may_end_harmed=is_swept), harm_in)


def general_after(loop: Path, done: int) -> GeneralComparison:
    return compare_general(read_general(loop / "general-0"), read_general(loop / f"general-{done}"))


def audit_with_harm(place: Path) -> AuditResult:
    """An audit that lies in no loop is as it was stored."""
    audit, place = read_audit_result(place), place.resolve()
    loop = place.parents[2] if place.parent.parent.name == "tasks" else place.parent
    after_round = re.fullmatch(r"audit-([1-9]\d*)", place.name)
    is_measured = after_round and all(is_finished(loop / f"general-{done}") for done in (0, after_round[1]))
    if after_round and is_measured and (general := general_after(loop, int(after_round[1])))["harmed"]:
        audit["harm"] = general["why"]
    return audit
