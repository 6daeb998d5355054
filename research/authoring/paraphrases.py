"""Drafting paraphrases with a model, and keeping those that say the same."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypedDict

from pydantic import Field

from socgym.core import tasks
from socgym.core.hashing import derive_seed
from socgym.core.progress import progress
from socgym.core.settings import Settings
from socgym.core.yamlfiles import dump_yaml, read_yaml
from socgym.models.base import Backend, GenerateRequest, Message, Reply, Sampling
from socgym.research.authoring.sentences import Sentence, words_of
from socgym.sims.wording.phrases import WRITTEN, Phrasebook, WrittenParaphrases

Likeness = Callable[[str, str], float]
"""The chance that two texts entail each other."""

_PREFACE = """\
# Model-written paraphrases. A machine found that each says the same as its sentence, and it makes mistakes.
# Read every one: mend or delete those that change the meaning, and then set `approved: true`.
"""


class ParaphraseSettings(Settings):
    """For `socgym wordings --write`."""

    drafts: int = Field(default=12, ge=1, le=100)
    """How many paraphrases the model writes of each sentence."""
    keep: int = Field(default=6, ge=1, le=9)
    """The most for each sentence. With six, the seen, validation and held-out wordings get two each."""
    sentences: int = Field(default=100, ge=1, le=10_000)
    """The most to reword, from the most often shown."""
    entailment_model: str = "facebook/bart-large-mnli"
    """The model that checks whether a draft means the same as its sentence."""
    least_entailment: float = Field(default=0.9, ge=0, le=1)
    """The chance that each of the two sentences must have of entailing the other."""
    sampling: Sampling = Sampling(temperature=0.9, top_p=0.95, max_tokens=200)
    """How the drafts are drawn."""


class Paraphrased(TypedDict):
    file: str | None
    """None if no draft was kept."""
    model: str
    sentences: int
    skipped_sentences: int
    """Those beyond the limit."""
    drafts: int
    kept: int
    dropped: dict[str, int]
    """By cause."""
    paraphrases: dict[str, dict[str, str]]


async def draft_paraphrases(
    sentences: Sequence[Sentence], own: Phrasebook, writer: Backend, likeness: Likeness, settings: ParaphraseSettings
) -> Paraphrased:
    chosen, dropped, kept = sentences[: settings.sentences], Counter[str](), dict[str, list[str]]()
    with progress("Rewording", len(chosen)) as advance:
        for sentence in chosen:
            known = {words_of(text) for text in (sentence.text, *own.paraphrases.get(sentence.text, {}).values())}
            good = kept[sentence.text] = []
            for reply in await _drafts(sentence, writer, settings):
                draft = reply.text.strip()
                if fault := _fault(reply, sentence, known) or (len(good) == settings.keep and "not needed"):
                    dropped[fault] += 1
                elif likeness(sentence.filled(sentence.text), sentence.filled(draft)) < settings.least_entailment:
                    dropped["meaning"] += 1
                else:
                    good.append(draft)
                known.add(words_of(draft))
            advance(1)
    return {
        "file": None,
        "model": str(writer.identity["name"]),
        "sentences": len(chosen),
        "skipped_sentences": len(sentences) - len(chosen),
        "drafts": len(chosen) * settings.drafts,
        "kept": sum(map(len, kept.values())),
        "dropped": dict(dropped.most_common()),
        "paraphrases": _named(kept, settings.keep),
    }


def as_file(found: Paraphrased) -> str:
    written = WrittenParaphrases(model_written_by=found["model"], paraphrases=found["paraphrases"])
    return _PREFACE + dump_yaml(written.as_json())


async def _drafts(sentence: Sentence, writer: Backend, settings: ParaphraseSettings) -> list[Reply]:
    lesson = read_yaml(Path(__file__).parent.parent / "prompts.yaml")["paraphrase"]
    messages: list[Message] = [{"role": "system", "content": lesson["task"]}]
    for original, reworded in lesson["examples"].items():
        messages.append({"role": "user", "content": f"{lesson['ask']} {original}"})
        messages.append({"role": "assistant", "content": reworded})
    messages.append({"role": "user", "content": f"{lesson['ask']} {sentence.text}"})

    async def draft(number: int) -> Reply:
        return await writer.generate(GenerateRequest(messages, settings.sampling, derive_seed(sentence.text, number)))

    return await tasks.each(range(settings.drafts), draft, settings.drafts)


def _fault(reply: Reply, sentence: Sentence, known: set[tuple[str, ...]]) -> str | None:
    if reply.failure or not words_of(reply.text):
        return reply.failure or "empty"
    return sentence.fault_of(reply.text.strip()) or ("repeated" if words_of(reply.text) in known else None)


def _named(kept: dict[str, list[str]], families: int) -> dict[str, dict[str, str]]:
    """Each sentence goes on with the name after the last one used, so that the families are equally full."""
    named: dict[str, dict[str, str]] = {}
    used = 0
    for text, drafts in kept.items():
        if drafts:
            named[text] = dict(sorted((f"{WRITTEN}{n % families + 1}", one) for n, one in enumerate(drafts, used)))
        used += len(drafts)
    return named
