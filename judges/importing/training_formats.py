"""Chats, pairs of a prompt and a reply, and preferences: as TRL, LlamaFactory, OpenAI and socgym itself write them.

A reader gives None for a row that only looks like its format.
"""

import re
from os.path import commonprefix
from typing import Any

from socgym.core.records import Json
from socgym.judges.importing.calls import prompt_turns, replied, system_turns
from socgym.judges.importing.conversations import (
    EMPTY,
    Conversation,
    as_json,
    clean,
    conversation,
    messages_in,
    role_of,
    turn,
)
from socgym.judges.importing.doubts import check_is_answered, check_is_the_prompt, check_is_the_reply
from socgym.judges.importing.fields import Fields, Skip, parsed
from socgym.judges.importing.verdicts import LABELS, check_usable, flaw_of, label_of, possible_verdicts, rated, said_of

PROMPTS = ("prompt", "instruction", "question", "query", "input", "user", "user_prompt")
REPLIES = ("response", "completion", "output", "reply", "assistant", "answer")
LISTS = ("messages", "conversations", "conversation", "chat", "dialogue", "turns", "contents")
CHOSEN = ("chosen", "chosen_messages", "preferred_output", "chosen_response", "response_chosen")
REJECTED = ("rejected", "rejected_messages", "non_preferred_output", "rejected_response", "response_rejected")
# Beside one of these, `answer` or `output` is the gold answer.
THE_MODELS_OWN = re.compile(
    r"(model|llm|ai|agent|raw|generated|predicted|actual)_(response|output|answer|reply|completion|text)s?|"
    r"pred|predict|predictions?|gen|generations?|generated|responses|completions|resps|choices|options|"
    r"outputs|samples|rollouts|attempts|candidates|results"
)
# A person's word comes before a model's.
_ONESIM_RATINGS = ("human_rating", "rating", "llm_rating", "reward")
_ONESIM_NOTES = {
    "explanation": ("human_reason", "reason", "llm_reason", "low_quality_reason"),
    "better_reply": ("human_feedback", "feedback", "llm_feedback", "refined_output"),
}
_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant):[ \n]?")


def annotated(found: list[Conversation] | None, row: Fields) -> list[Conversation] | None:
    """With all that the rest of a user's own row says."""
    if not found:
        return None
    (said, unread), flaw = said_of(row), flaw_of(row)
    columns = row.columns()
    is_judged = bool(said) or row.has("rating") or any(row.get(name) is None for name in row.keys.keys() & LABELS)
    for one in found:
        one.flawed_by(flaw)
        one.unread |= unread
        if "label" in said:  # it is about the last reply, and the earlier ones are its prompt
            one.replies = [one.last] if one.last else []
        one.replies = [said | reply for reply in one.replies]
        one.columns |= columns
        if not (is_judged or "better_reply" in one.last):
            one.unread |= possible_verdicts(columns)
    return found


def _take_messages(row: Fields) -> list[Any] | None:
    """`turns` or `conversation` may as well be a number."""
    for name in LISTS:
        if messages := messages_in(row.get(name)):
            row.take(name)
            return messages
    return None


def chat(row: Fields) -> list[Conversation] | None:
    if not (messages := _take_messages(row)):
        return None
    check_usable(row)
    turns, format = system_turns(row, messages), "ShareGPT" if Fields(messages[0]).has("from") else "OpenAI chat"
    if role_of(messages[-1]) != "assistant" and row.has(*REPLIES):
        return annotated(replied(format, turns, _take_reply(row)), row)
    if role_of(messages[-1]) != "assistant" and any(map(THE_MODELS_OWN.fullmatch, row.keys)):
        return None  # the reply is in a field of its own, so the assistant's messages are examples
    found = conversation(format, turns)
    for name in row.keys.keys() - {"answer", "choices", "options"}:
        said = row.get(name) if name in REPLIES or THE_MODELS_OWN.fullmatch(name) else None
        if isinstance(said, str) and not _is_part_of(said, found.messages[-1]["content"]):
            return None  # one of the two is the model's reply, and the other may be the gold answer
    check_is_answered(found)
    return annotated([found], row)


def _is_part_of(said: str, last: str) -> bool:
    return said.strip().casefold() in last.casefold() or last.strip() in said


def _take_reply(row: Fields) -> Any:
    """A reply that is missing is not made up for by the gold answer."""
    return row.take(*(REPLIES[:-1] if row.has(*REPLIES[:-1]) else REPLIES))


def _asked(row: Fields) -> tuple[list[Any], int] | None:
    """The turns before the reply, and how many of them are no replies themselves."""
    system, key = system_turns(row), row.filled(*PROMPTS)
    check_is_the_prompt(row, key or "", tuple(name for name in PROMPTS if (key, name) != ("instruction", "input")))
    prompt, history = row.take(*PROMPTS), list[Any]()
    if key == "instruction" and not messages_in(prompt):
        parts = filter(None, [prompt, row.take("input", "context")])
        prompt = "\n".join(part if isinstance(part, str) else as_json(part) for part in parts)
    if key in ("instruction", "query") or (key == "input" and row.has("instruction")):
        pairs = parsed(row.take("history")) or []
        if not (isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)):
            raise Skip("a history that is not a list of pairs")
        history = [one for asked, said in pairs for one in (*turn("user", asked), *turn("assistant", said))]
    if (turns := prompt_turns(prompt)) is None:
        return None
    return [*system, *history, *turns], len(system) if history else len(system) + len(turns)


def prompt_and_reply(row: Fields) -> list[Conversation] | None:
    names = row.filled(*PROMPTS) or "prompt", row.filled(*REPLIES) or "response"
    is_onesim = names == ("prompt", "output") and row.has("agent_id", "decision_id")
    if names[1] in ("answer", "output") and not is_onesim and any(map(THE_MODELS_OWN.fullmatch, row.keys)):
        return None
    check_usable(row)
    if not (asked := _asked(row)):
        return None
    (turns, context), reply = asked, _take_reply(row)
    format = "Alpaca" if row.has("instruction") else "prompt and reply ({}, {})".format(*names)
    if names == ("instruction", "output") and _are_texts(reply) and len(reply) == 2:  # LlamaFactory's older pairs
        sides = [conversation("preference", [*turns, *turn("assistant", side)], len(turns)) for side in reply]
        return annotated([paired(*sides)], row)
    if context < len(turns):  # LlamaFactory learns the replies in a history too
        return annotated([conversation(format, [*turns, *turn("assistant", reply)], context)], row)
    found = replied("YuLan-OneSim" if is_onesim else format, turns, reply)
    if not (found and is_onesim):
        found = annotated(found, row)
        if reply is not None:
            check_is_the_reply(row, names[1])
        return found
    if (notes := rated(row.take(*_ONESIM_RATINGS))) is None:
        raise Skip("a rating that is not a number")
    for name, keys in _ONESIM_NOTES.items():
        if (note := row.take(*keys)) is not None:
            notes[name] = clean(note) if isinstance(note, str) else as_json(note)
    for one in annotated(found, row) or ():
        one.last.update(notes)
        one.unread = said_of(row)[1]
    return found


def _are_texts(given: object) -> bool:
    return isinstance(given, list) and all(isinstance(one, str) for one in given)


def stepwise(row: Fields) -> list[Conversation] | None:
    """TRL's steps of one reply, each with a label. The reply is good if every step is."""
    steps, labels = parsed(row.take("completions")), parsed(row.take("labels"))
    if not (_are_texts(steps) and isinstance(labels, list) and len(steps) == len(labels)):
        return None
    check_usable(row)
    if not (all(label in (True, False) for label in labels) and (asked := _asked(row))):
        return None
    found = conversation("stepwise", [*asked[0], *turn("assistant", "\n".join(steps))], len(asked[0]))
    found.last["label"] = all(labels)
    return annotated([found], row)


def preference(row: Fields) -> list[Conversation] | None:
    """The record is the rejected reply, labelled bad, with the chosen one as its better reply."""
    if not row.filled(*CHOSEN, *REJECTED):
        return None
    check_usable(row)
    # ms-swift has only `rejected_response`, beside an ordinary chat or reply.
    sides = [row.take(*CHOSEN) if row.has(*CHOSEN) else _take_reply(row), row.take(*REJECTED)]
    if listed := _take_messages(row):
        asked = system_turns(row, listed)
        if role_of(asked[-1]) == "assistant":  # a copy of the chosen side
            sides[0] = sides[0] or asked[-1]
            asked.pop()
    elif row.filled(*PROMPTS):
        if not (found := _asked(row)):
            return None
        asked = found[0]
    elif isinstance(sides[0], str) and isinstance(sides[1], str) and not messages_in(sides[0]):
        asked, sides = _shared_beginning(*sides)
    else:
        asked = system_turns(row)
    both = [replied("preference", asked, side) for side in sides]
    return annotated([paired(both[0][0], both[1][0])], row) if both[0] and both[1] else None


def _shared_beginning(chosen: str, rejected: str) -> tuple[list[Any], list[Any]]:
    """TRL's implicit prompt in plain text. It ends with a whole word."""
    if _SPEAKER.match(chosen) and _SPEAKER.match(rejected):
        sides = [_SPEAKER.split(side)[1:] for side in (chosen, rejected)]
        return [], [[turn(*one)[0] for one in zip(side[::2], side[1::2], strict=True)] for side in sides]
    shared = commonprefix([chosen, rejected])
    end = max(map(shared.rfind, " \n\t"))
    return turn("user", shared[: max(end, 0)]), [chosen[end + 1 :], rejected[end + 1 :]]


def paired(chosen: Conversation, rejected: Conversation) -> Conversation:
    if not chosen.last:
        raise Skip(f"a preference whose chosen side is {next(iter(chosen.skipped), 'no reply')}")
    if chosen.messages[:-1] != rejected.messages[:-1]:
        raise Skip("a preference whose sides differ before their last reply")
    if not rejected.last and rejected.skipped != [EMPTY]:
        raise Skip(f"a preference whose rejected side is {next(iter(rejected.skipped), 'no reply')}")
    if (better := chosen.messages[-1]["content"]).split() == rejected.messages[-1]["content"].split():
        raise Skip("a preference whose sides are the same")
    if why := chosen.last.get("cut_short"):
        raise Skip(f"a preference in whose chosen side {why}")
    rejected.replies = [{"turn": len(rejected.messages) - 1, "label": False, "better_reply": better}]
    rejected.skipped = []
    return rejected


def own_export(row: Fields) -> list[Conversation] | None:
    """Every other key is a column, whatever its name, as it was when the row was written."""
    if not ((asked := messages_in(row.take("prompt"))) and row.filled("completion", "chosen")):
        return None
    sides = [
        conversation("socgym", [*asked, *(messages_in(side) or turn("assistant", side))], context=len(asked))
        for side in filter(None, [row.take("completion", "chosen"), row.take("rejected")])
    ]
    found = paired(*sides) if len(sides) == 2 else sides[0]
    said: Json = {"taught_by": str(row.take("taught_by") or "itself")}
    if label_of(row.take("label")) is False:
        said["label"] = False
    found.last.update(said)
    found.columns = row.columns()
    return [found]


def review_sheet(row: Fields) -> list[Conversation]:
    """A person's word comes before the judges'."""

    def text(*names: str) -> str:
        cell = re.sub(r"^'(?=\s*[=+\-@])", "", str(row.take(*names) or ""))
        if re.search(r"\n\[[\d,]+ characters left out\]\n", cell):
            raise Skip("a text that the review sheet has shortened")
        return cell

    _, *parts = re.split(r"(?:\A|\n\n)\[(system|user|assistant|tool)\]\n", prompt := text("prompt"))
    asked = turn("user", prompt) if _ else [turn(*one)[0] for one in zip(parts[::2], parts[1::2], strict=True)]
    found = conversation("review sheet", [*asked, *turn("assistant", text("reply"))], context=len(asked))
    grade, status = text("grade").casefold().removesuffix("/5"), text("judge_status")
    better = "" if (written := text("better_reply")) == "-" else written
    if not better and not grade and status == "unscored":
        raise Skip("a reply that no judge or person has graded")
    is_good = not better and (grade in ("4", "5", "pass") if grade else status == "passed")
    better = "" if is_good or grade == "drop" else better or text("judge_reply")
    notes = {"explanation": text("explanation", "judge_explanation"), "better_reply": better}
    found.last.update({"label": is_good, **{name: note for name, note in notes.items() if note}})
    ours = re.compile(r"id|failure|reviewer|earlier_review|judge_(score|failure|explanation|reply)")
    found.columns = {
        name.removesuffix(" (log)"): one for name, one in row.columns().items() if not ours.fullmatch(name)
    }
    return [found]
