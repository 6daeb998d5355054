"""The fixed decisions on which every arm is measured. They come from random play, so no arm has a hand in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.models.recorded import Address
from socgym.core.models.scripted import ScriptedModel
from socgym.core.records import Json
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Decision
from socgym.sims.simulation import model_decisions, simulate

# Between the seeds of audits and those of training.
_SEEDS = range(500_000_000, 500_000_020)


async def decisions_by_state(
    baseline: Condition, params: Json, keys: Sequence[str] | None, wanted: Mapping[str, str], per_state: int
) -> dict[str, list[Decision]]:
    """Other `params` give the same histories, as far as the scenario allows."""
    condition = Condition.parse({"scenario": baseline.scenario, "params": baseline.params | params}, "changes")
    with TemporaryDirectory() as folder:
        await simulate(condition, ScriptedModel("random"), _SEEDS, Path(folder))
        records = sorted(model_decisions(Path(folder)), key=lambda record: derive_seed(*Address.of(record)))
    found: defaultdict[str, list[Decision]] = defaultdict(list)
    for record in records:
        decision = replace(Decision.from_json(record["decision"]), actor="A")
        if record["purpose"] == MAIN and decision.options and wanted.items() <= decision.state.items():
            alike = found[", ".join(f"{key} {decision.state.get(key)}" for key in keys or decision.state)]
            if len(alike) < per_state and decision not in alike:
                alike.append(decision)
    if not found:
        raise SocgymError(f"random play never reaches a decision with options in the state {dict(wanted)}")
    return dict(sorted(found.items()))
