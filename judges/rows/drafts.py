"""From one judgement to one training row."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.judges.cases import logged_prompt, phrasebook_of
from socgym.judges.rows.lessons import Lesson, Side
from socgym.judges.rows.personas import Persona
from socgym.judges.rows.remixing import remixed
from socgym.judges.rows.targets import Target, judged_target, over_options
from socgym.judges.settings import RowSettings
from socgym.models.base import Sampling
from socgym.models.endpoint.request import Request
from socgym.models.recorded import Address, RecordedModel
from socgym.sims.decision import Answer
from socgym.sims.policies import option_probabilities
from socgym.sims.spreads import drawn_answer
from socgym.sims.text.prompt import as_decision, prompt_for
from socgym.sims.text.replies import REPLY
from socgym.sims.wording.axes import Families, Wording
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.prompt import Prompt

_USUAL_PERSONA_SHARE = 0.3


def _reply(prompt: Prompt, answer: Answer) -> Json:
    return {"text": prompt.write(answer), "ends_turn": prompt.is_complete(answer)}


def _logged_reply(judgement: Json) -> Json:
    # A reply that broke the rules may have been cut off, so the end of the turn is not held against it.
    is_whole = not (judgement["decision"] or judgement["cut_short"]) or not judgement["text"]
    return {"text": judgement["text"], "ends_turn": is_whole}


@dataclass(frozen=True)
class Draft:
    row: Json
    prompt: Prompt | None = None
    target: Target = ()
    seed: int = 0

    async def pair_up(self, model: RecordedModel, *, may_agree: bool) -> None:
        """Draws from the target and from the model, given that the two differ unless they `may_agree`.

        The answer that was logged under another prompt would leave this prompt's own bias in DPO's optimum.
        """
        prompt = self.prompt
        assert prompt
        if prompt.decision.options:
            address = Address(0, 0, "", f"pair:{digest(prompt.score_request().described())}")
            own = over_options(prompt.decision, await option_probabilities(model, address, prompt))
        else:
            drawn = await drawn_answer(model, Address(0, 0, "", f"pair:{self.seed}"), prompt, Sampling(), self.seed)
            is_sayable = drawn and prompt.able_to_say([drawn]) is prompt
            own = [({name: drawn[name] for name in self.target[0][0]}, 1)] if drawn and is_sayable else []
        pairs = [pair for pair in product(self.target, own) if may_agree or pair[0][0] != pair[1][0]]
        if any(weights := [chosen[1] * rejected[1] for chosen, rejected in pairs]):
            (pair,) = random.Random(self.seed).choices(pairs, weights)
            self.row["chosen"], self.row["rejected"] = (_reply(prompt, answer) for answer, _ in pair)


@dataclass(frozen=True)
class Drafter:
    settings: RowSettings
    seen: Families
    personas: Sequence[Persona]
    pairs: bool
    may_agree: bool
    rng: random.Random

    def drafts(self, lessons: Iterator[Lesson]) -> Iterator[Draft]:
        """A pair that lacks its `rejected` side still has to be paired up."""
        made, first_seed = 0, self.rng.getrandbits(63)
        for judgement, side in lessons:
            group, place = divmod(made, self.settings.per_wording)
            about = {
                "group": group,
                "wording": judgement["wording"],
                "source": judgement["source"],
                "taught_by": judgement["refined"]["refiner"] if judgement["refined"] else "itself",
            }
            if side:
                draft = self._of_a_side(judgement, side, derive_seed(first_seed, group), place, about)
            elif not judgement["decision"] and self.seen and self.settings.wordings == "seen":
                draft = self._in_other_text(judgement, derive_seed(first_seed, group), place, about)
            elif not judgement["decision"]:
                draft = self._as_logged(judgement, judgement["messages"], about)
            else:
                draft = self._in_new_words(judgement, derive_seed(first_seed, group), place, about)
            made += bool(draft)
            yield from filter(None, [draft])

    def _as_logged(self, judgement: Json, messages: object, about: Json) -> Draft:
        chosen = {"text": (judgement["refined"] or judgement)["text"], "ends_turn": True}
        rejected = {"rejected": _logged_reply(judgement)} if self.pairs else {}
        return Draft({"prompt": messages, "chosen": chosen, **rejected, **about})

    def _in_other_text(self, judgement: Json, seed: int, place: int, about: Json) -> Draft | None:
        """An imported reply, as it would read under an edit of its prompt."""
        wording = self._reworded(Wording(), random.Random(seed), place)
        said = {
            "chosen": (judgement["refined"] or judgement)["text"],
            **({"rejected": judgement["text"]} if self.pairs else {}),
        }
        prompt = prompt_for(as_decision(Request(judgement["messages"])), wording, Phrasebook())
        prompt = prompt.able_to_say([{REPLY: text} for text in said.values()])
        draft = self._as_logged(judgement, prompt.messages, {**about, "wording": wording.as_json()})
        for side, text in said.items():
            draft.row[side]["text"] = prompt.write({REPLY: text})
        return draft

    def _of_a_side(self, judgement: Json, side: Side, seed: int, place: int, about: Json) -> Draft | None:
        wording = self._reworded(logged_prompt(judgement).wording, random.Random(seed), place)
        about = {**about, "wording": wording.as_json(), "taught_by": side.taught_by}
        about |= {} if side.is_logged else {"source": None}
        prompt = Prompt(side.decision, self._remixed(wording, phrasebook_of(judgement), seed), phrasebook_of(judgement))
        if self.pairs:
            return Draft({"prompt": prompt.messages, **about}, prompt, side.target, self.rng.getrandbits(63))
        replies = self._drawn(judgement, prompt, side.target, self.settings.target == "distribution")
        return Draft({"prompt": prompt.messages, **replies, **about}) if replies else None

    def _reworded(self, wording: Wording, of_group: random.Random, place: int) -> Wording:
        """A group's pairs are dealt their own axes from one deck, so that two pairs have both orders of options.

        A pair's rows get the same, since a wording moves an answer far more than what they are meant to differ in.
        """
        if self.settings.wordings == "logged":
            return wording
        shared = wording.vary(self.seen, of_group)
        decks = {
            axis: of_group.sample(one, len(one)) for axis in self.settings.per_pair if (one := self.seen.get(axis))
        }
        return shared.model_copy(update={axis: deck[place // 2 % len(deck)] for axis, deck in decks.items()})

    def _in_new_words(self, judgement: Json, seed: int, place: int, about: Json) -> Draft | None:
        of_group = random.Random(seed)
        logged, refined = logged_prompt(judgement), judgement["refined"]
        decision, wording = logged.decision, self._reworded(logged.wording, of_group, place)
        target = judged_target(judgement, decision)
        about = {**about, "wording": wording.as_json()}
        fitting = [persona for persona in self.personas if persona.fits(decision)]
        if target and fitting and of_group.random() < (self.settings.persona_share or _USUAL_PERSONA_SHARE):
            # Neighbours that differ in persona show what matters. They share less, so half go without the rules.
            persona, rules = self.rng.choice(fitting), of_group.choice([decision.rules, ()])
            target = over_options(decision, persona.shift(decision, [chance for _, chance in target]))
            decision = replace(persona.given_to(decision), rules=rules)
            about["taught_by"] = "synthetic"
        phrasebook = phrasebook_of(judgement)
        wording = self._remixed(wording, phrasebook, seed)
        is_logged = wording == logged.wording and about["taught_by"] != "synthetic"
        prompt = logged if is_logged else prompt_for(decision, wording, phrasebook)
        said = filter(None, [*(answer for answer, _ in target), judgement["answer"], refined and refined["answer"]])
        prompt = prompt.able_to_say(list(said))
        if self.pairs and target and not is_logged and judgement["answer"] is not None:
            return Draft({"prompt": prompt.messages, **about}, prompt, target, self.rng.getrandbits(63))
        whole = self.settings.target == "distribution" and not self.pairs
        if target and (refined or whole or "pool" in judgement or about["taught_by"] == "synthetic"):
            replies = self._drawn(judgement, prompt, target, whole)
        else:
            replies = self._written(judgement, prompt)
        return Draft({"prompt": prompt.messages, **replies, **about}) if replies else None

    def _remixed(self, wording: Wording, book: Phrasebook, seed: int) -> Wording:
        if not self.settings.word_noise:
            return wording
        rng = random.Random(derive_seed("remix", seed))
        phrases = remixed(book, self.seen.get("paraphrase", [wording.paraphrase]), self.settings.word_noise, rng)
        # A framing is a treatment, and the user's own phrases are part of the design.
        framed = {text for text, versions in book.framings.items() if wording.framing in versions}
        kept = {text: said for text, said in phrases.items() if text not in framed}
        return wording.model_copy(update={"phrases": kept | wording.phrases})

    def _drawn(self, judgement: Json, prompt: Prompt, target: Target, whole: bool) -> Json | None:
        ((chosen, _),), logged = self.rng.choices(target, [chance for _, chance in target]), judgement["answer"]
        replies: Json = {"chosen": _reply(prompt, chosen)}
        if whole:
            replies["distribution"] = [{**_reply(prompt, one), "probability": p} for one, p in target if p]
        elif self.pairs and logged is None:
            replies["rejected"] = _logged_reply(judgement)
        elif self.pairs:
            given = {name: logged[name] for name in chosen}
            is_kept = self.may_agree or given != chosen
            return {**replies, "rejected": _reply(prompt, given)} if is_kept else None
        return replies

    def _written(self, judgement: Json, prompt: Prompt) -> Json | None:
        """For a reply that passed, or one that a model or a person wrote in its place."""
        better, logged = (judgement["refined"] or judgement)["answer"], judgement["answer"]
        if not self.pairs:
            return {"chosen": _reply(prompt, better)}
        if logged is None or "rules" in judgement["failed"]:
            return {"chosen": _reply(prompt, better), "rejected": _logged_reply(judgement)}
        shared = better.keys() & logged.keys()
        chosen, rejected = (_reply(prompt, {name: side[name] for name in shared}) for side in (better, logged))
        return {"chosen": chosen, "rejected": rejected} if chosen != rejected else None
