"""The stage that puts planted faults to the judges, and finds how to ask them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.stage import has_results, open_stage, read_stage
from socgym.judges.bench import Bench, Sitting
from socgym.judges.checks.cuts import Cuts, RememberingAsker, fitted, trials_of
from socgym.judges.checks.in_log import planted_in_logs
from socgym.judges.checks.in_scenario import planted_in
from socgym.judges.checks.mending import measure_reasoner, measure_refiner
from socgym.judges.checks.planted import FEWEST_CASES, OF_CONTENT, OF_FORM, Subject
from socgym.judges.checks.verifying import measure_verifier
from socgym.judges.judge import Judge
from socgym.judges.model_verifiers import EntailmentVerifier, ModelVerifier
from socgym.judges.result_types import Calibration
from socgym.judges.verifiers import RulesVerifier, Verifier
from socgym.models.base import Backend
from socgym.sims.condition import Condition

CHECK = "judge-check"
_CHECKED = ("rules", "entailment", "model")
USUAL_SCENARIO = {"scenario": "prisoners_dilemma", "mode": "free"}


def subject_of(condition: Condition | None, logs: Sequence[Path], judged: Path, cases: int) -> Subject:
    """The scenario at hand, or else the log's own replies. A log with too few leaves only the dilemma."""
    found = (condition and planted_in(condition, cases)) or planted_in_logs(logs, judged, cases)
    found = found or planted_in(Condition.parse(USUAL_SCENARIO, "the usual scenario"), cases)
    assert found
    return found


@dataclass(frozen=True)
class Check:
    """Of the judges on a bench, for the replies that they are about to judge. It runs when it is first needed."""

    bench: Bench
    condition: Condition | None
    logs: Sequence[Path]
    judged: Path
    home: Path
    """Where checks are kept."""
    player: Backend | None = None
    """It may have to make room for the judges."""

    @property
    def is_due(self) -> bool:
        return bool({"model", "entailment"} & {*self.bench.settings.used_verifiers})

    @cached_property
    def result(self) -> Json:
        if not (self.is_due and (cases := self.bench.settings.check)):
            return {}
        subject = subject_of(self.condition, self.logs, self.judged, max(cases, FEWEST_CASES))
        return check_judges(self.bench, subject, self.home, self.player)

    def calibrated(self) -> Bench:
        """Judging that has begun goes on as it began."""
        if has_results(self.judged):
            return replace(self.bench, calibration=read_stage(self.judged).config["judge"].get("calibration"))
        is_a_model = "model" in self.bench.settings.used_verifiers
        return replace(self.bench, calibration=self.result.get("calibration") if is_a_model else None)


def check_judges(bench: Bench, subject: Subject, home: Path, player: Backend | None = None) -> Json:
    """Consistency and reference measure rates, in which nothing can be planted."""
    config = {key: bench.identity[key] for key in ("rubric", "max_characters", "models")}
    config["thresholds"] = {name: at for name, at in bench.identity["thresholds"].items() if name in _CHECKED}
    config |= {"subject": subject.digest, "is_fixed": "model" in bench.settings.thresholds}
    (folder := home / CHECK / digest(config)[:8]).mkdir(parents=True, exist_ok=True)
    # Two jobs of one loop may need it at once.
    with FileLock(folder / ".turn"), open_stage(folder, CHECK, config) as stage:
        if result := stage.result():
            return result
        say(f"Putting planted faults to the judges, in {subject.name}")
        with bench.sitting(player, folder) as sitting:
            found = tasks.run_to_end(_check(sitting, subject))
        for name, one in found["judges"].items():
            one["model"] = config["models"].get("verifier" if name == "model" else name, {}).get("name")
        return stage.finish({"cases": len(subject.cases), "subject": subject.name, **found})


async def _check(sitting: Sitting, subject: Subject) -> Json:
    settings, cuts, judges = sitting.settings, None, Json()
    verifiers: dict[str, tuple[Callable[[int], Verifier], Sequence[str]]] = {
        "rules": (lambda _: RulesVerifier(), OF_FORM),
        "entailment": (lambda _: EntailmentVerifier(sitting), ["reason_mismatch"]),
    }
    if "model" in settings.used_verifiers:
        cuts, fitted_without = await _calibrate(sitting, subject)
        failures = [one.failure for one in sitting.rubric.criteria.values()]
        verifiers["model"] = fitted_without, [fault for fault in OF_CONTENT if fault in failures]
    for name in (name for name in settings.used_verifiers if name in verifiers):
        verifier_for, meant_for = verifiers[name]
        if found := await measure_verifier(name, verifier_for, settings.threshold_of(name), meant_for, subject):
            judges[name] = found
    common, roles = list(subject.common_persona), Json()
    calibration = Calibration(cuts=cuts, common_persona=common, diagnoses=True, refines_afresh=False)
    if judges.get("model", {}).get("beats_chance"):
        sitting = replace(sitting, calibration=calibration)
        if "reasoner" in settings.played_by_models and (reasoner := await measure_reasoner(sitting, subject)):
            roles["reasoner"], calibration["diagnoses"] = reasoner, reasoner["beats_chance"]
        judge = Judge(settings.only_verifying().model_copy(update={"verifiers": ["rules", "model"]}), [], None, sitting)
        if "refiner" in settings.played_by_models and (refiner := await measure_refiner(sitting, judge, subject)):
            roles["refiner"], calibration["refines_afresh"] = refiner, refiner["is_afresh"]
    return {"judges": judges, **roles, "calibration": calibration}


async def _calibrate(sitting: Sitting, subject: Subject) -> tuple[Cuts | None, Callable[[int], Verifier]]:
    """The cuts from all cases; and for each case, the verifier whose cuts never saw its decision."""
    asker, usual = RememberingAsker(sitting), sitting.settings.threshold_of("model")
    if "model" in sitting.settings.thresholds:
        return None, lambda _: ModelVerifier(asker)
    trials = await trials_of(asker, subject)
    # Written grades mean what they say, so faults that a log already has must not drag their line down.
    is_firm = not (subject.is_known_clean or asker.is_scored)

    def fitted_without(number: int) -> Verifier:
        return ModelVerifier(asker, fitted(trials, usual, is_firm, [number, number ^ 1]))

    return fitted(trials, usual, is_firm), fitted_without
