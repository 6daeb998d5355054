"""A recorded simulation as it was played, whatever has become of its files since."""

import math
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.inputs import Inputs, restored
from socgym.core.records import Json, read_records, write_json
from socgym.core.stage import read_stage, read_versioned
from socgym.models.base import Message
from socgym.models.recorded import CALLS, Address
from socgym.sims.catalogue import file_of, find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.editions import EDITION, in_edition
from socgym.sims.index import index_of
from socgym.sims.text.prompt import prompt_for
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.prompt import Prompt

_PHRASES = Path(KEPT, "phrases.json")


def played_condition(folder: Path) -> Condition:
    """This loads any Python files that it was made from, so it is not for a command that only shows the run."""
    recorded = read_stage(folder).config
    condition = Condition.parse(restored(folder, recorded["condition"]), str(folder))
    if not Inputs.of(folder).files and condition.code_digest() != recorded["code_digest"]:
        raise SocgymError(
            f"a file that {folder} was made from has been edited, and the folder holds no copy: put it back as it was"
        )
    return in_edition(condition, recorded)


def keep_phrases(scenario: str, folder: Path) -> None:
    if file_of(scenario):
        (folder / KEPT).mkdir(exist_ok=True)
        write_json(folder / _PHRASES, find_scenario(scenario).phrasebook.as_json())


def played_phrases(folder: Path) -> Phrasebook | None:
    """Without running any of the user's code. None if that would be needed, or the scenario is gone."""
    further = read_stage(folder).config["condition"]["wording"].get("phrasebook")
    own = _scenarios_phrases(folder)
    return own.extended_by(restored(folder, further)) if own and further else own


def _scenarios_phrases(folder: Path) -> Phrasebook | None:
    if (folder / _PHRASES).is_file():
        return Phrasebook.parse(read_versioned(folder / _PHRASES), str(folder / _PHRASES))
    path = file_of(scenario := read_stage(folder).config["condition"]["scenario"])
    if not (path and path.suffix.lower() == ".py"):
        with suppress(SocgymError):
            return find_scenario(scenario).phrasebook
    return None


def prompts_seen(folder: Path, wanted: Collection[Address]) -> dict[Address, list[Message]]:
    if len(wanted) == 1:  # as for a page, which must not wait for the whole log
        return {address: prompt_seen(folder, address._asdict()) or [] for address in wanted}
    calls = ((Address.of(call), call["request"]) for call in read_records(folder / CALLS))
    return {address: request["messages"] for address, request in calls if address in wanted}


def prompt_seen(folder: Path, record: Json, seconds_to_index: float = math.inf) -> list[Message] | None:
    """For one decision. None if the model was not asked."""
    address = {key: record[key] for key in ("run", "step", "actor", "purpose")}
    calls = index_of(folder / CALLS, seconds_to_index).records(**address)
    return list(calls[0]["request"]["messages"]) if calls else None


def rendered(record: Json, config: Json, wording: Json, phrases: Phrasebook | None) -> Prompt:
    """As the simulation with this config would, but without a rewriting function, which is the user's code."""
    own = Wording.parse(wording | {"rewrite": None, "phrasebook": None}, "the wording")
    own = own if EDITION in config else own.keys_only()
    return prompt_for(Decision.from_json(record["decision"]), own, phrases or Phrasebook())
