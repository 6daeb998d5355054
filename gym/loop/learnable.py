"""Whether a condition gives the judges anything to teach from, found by a rehearsal before anything is spent."""

from socgym.audits.rehearsal import rehearsal_of
from socgym.judges.settings import JudgeSettings
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.spreads import compared_fields


def nothing_to_learn(condition: Condition, settings: JudgeSettings) -> str | None:
    """The cause and its remedy, or None if some of the model's replies can be judged and trained on."""
    decisions, verifiers = rehearsal_of(condition).decisions.values(), settings.used_verifiers
    if not decisions:
        return (
            "every agent follows a rule, has only one possible answer or is played by another model, so the model "
            "under study decides nothing"
        )
    if (
        condition.is_program
        or {"model", "person"} & {*verifiers}
        or not all(decision.is_written for decision in decisions)
    ):
        return None
    if any(compared_fields(decision, condition) for decision in decisions):
        if "consistency" in verifiers:
            return None
        return "its answers are text, which only the consistency, model and person verifiers can score: add one"
    names = sorted({decision.answer[0].name for decision in decisions})
    scenario = find_scenario(condition.scenario)
    if scenario.classifiers(condition.scenario_params()).keys() & names:
        remedy = "Name a model for its classes as models.classifier"
    else:
        remedy = "Give the question a `classify` key" if scenario.file else "Give the scenario `classifiers`"
    return (
        f"its only answers are text ({', '.join(names)}), and nothing can compare them across wordings. {remedy}, or "
        "name a model judge as judge.models.verifier"
    )
