"""What would make a study across scenarios unfair, found before anything is spent."""

from itertools import product
from pathlib import Path

from socgym.audits.suite import Suite
from socgym.core.copies import content_of
from socgym.core.errors import SocgymError
from socgym.gym.loop.checks import check_problems_stay_held_out, seen_families
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.task import tasks_of
from socgym.gym.recipe_study.settings import UNTUNED, Study
from socgym.sims.people import problems_of
from socgym.sims.real_changes import real_changes
from socgym.sims.wording.axes import GENERIC_VALUES

_FEWEST_WORDINGS = 3


def check_across(study: Study) -> None:
    base, exams = study.loop_of(UNTUNED), {"validation": study.validation, "test": study.test}
    if study.transfer or base.transfer or study.goal.responses or any(exam.changes for exam in exams.values()):
        raise SocgymError(
            "with a list of tasks, a study takes no transfer, changes or goal.responses: name other scenarios under "
            "validation.scenarios and test.scenarios, and declare real changes in their files"
        )
    unseen = {split: set[tuple[str, object]]() for split in exams}
    for split, exam in exams.items():
        if not any(
            one.score for suite in exam.scenarios.values() for one in real_changes(suite.baseline).changes.values()
        ):
            raise SocgymError(
                f"{split}.scenarios needs one with leanings or real_changes, or a model that heeds nothing could win"
            )
        for name in (name for name, task in exam.people.items() if not problems_of(task.suite)):
            raise SocgymError(f"{split}.people: {name} has no table of people's answers in params.problems.table")
        if 0 < exam.trained_wordings < _FEWEST_WORDINGS:
            raise SocgymError(f"{split}.trained_wordings must be 0, or {_FEWEST_WORDINGS} or more")
        for name, suite in (exam.scenarios | dict(base.tasks if exam.trained_wordings else {})).items():
            if len(wordings := exam.wordings_of(suite)) < _FEWEST_WORDINGS:
                raise SocgymError(f"{name} needs {_FEWEST_WORDINGS} or more {split} wordings")
            if not real_changes(suite.baseline).examples:
                raise SocgymError(f"{name} has no decision whose answers can be compared, so it cannot be probed")
            families = (family for one in wordings.values() for family in suite.unseen_families(one).items())
            unseen[split] |= {(axis, value) for axis, value in families if axis in GENERIC_VALUES}
    if shared := unseen["validation"] & unseen["test"]:
        raise SocgymError(f"validation and test share the family {min(shared)}, so choosing would tune to the test")
    tested, validated = study.test.scenarios | study.whole_runs, study.validation.scenarios
    for (name, one), other in product(tested.items(), validated.values()):
        if _scenario(one) == _scenario(other):
            raise SocgymError(f"{name} is under validation too, so choosing would tune to the test")
    for arm in study.arms:
        if ((loop := study.loop_of(arm)).rounds, loop.model) != (1, base.model):
            raise SocgymError(f"arms.{arm}: every arm has one round, and the loop's model")
        for exam in exams.values():
            check_problems_stay_held_out(Loop(loop.model_copy(update={"transfer": exam.people}), Path()))
        for task in tasks_of(loop, Path()):
            for name, suite in [*tested.items(), *validated.items()]:
                if _scenario(suite) == _scenario(task.suite):
                    trainer = "loop.suite" if arm == UNTUNED else f"arms.{arm}"
                    where = "test.scenarios and whole_runs" if name in tested else "validation.scenarios"
                    raise SocgymError(
                        f"{trainer} trains on {task.name}, so {name}{', a copy,' * (name != task.name)} cannot be "
                        f"measured as never trained on: take it out of the training, or of {where}"
                    )
            if taken := set(seen_families(task)) & (unseen["validation"] | unseen["test"]):
                raise SocgymError(f"arms.{arm} trains on the family {min(taken)} of the validation or test wordings")


def _scenario(suite: Suite) -> str:
    """A copy of a scenario's file is the same scenario."""
    return content_of(Path(suite.scenario)) or suite.scenario
