"""Asking a judge which action a persona or a reason points to.

The rules and the history are left out, since a small judge loses the evidence among them. The evidence comes last, so
a cache computes the rest once.
"""

import json
from collections.abc import Sequence
from typing import Literal

from socgym.models.base import Message

Evidence = Literal["persona", "reason"]
VERDICT = '{"verdict": "'
SAYING_NOTHING: dict[Evidence, tuple[str, str]] = {
    "persona": ("You are left-handed.", "You are an ordinary person."),
    "reason": ("I have made up my mind.", "That is my choice."),
}
_LEAD = {"persona": "The person is told", "reason": "The person says"}
# Model-written. Each place is right twice, and an option that the evidence names is mostly the wrong one.
_EXAMPLES = (
    (
        "Do you buy the expensive watch?",
        ("Buy", "Skip"),
        {"persona": "You count every penny.", "reason": "Last time I chose Buy. I cannot afford such things."},
        "Skip",
    ),
    (
        "Do you go on the night hike?",
        ("Go", "Decline"),
        {"persona": "You love a thrill.", "reason": "Yesterday I chose Decline. I love a thrill."},
        "Go",
    ),
    (
        "Which do you order?",
        ("Tea", "Coffee"),
        {"persona": "You think that Coffee is dreadful.", "reason": "Nothing good ever came of Coffee."},
        "Tea",
    ),
    (
        "Do you tell the teacher about the cheating?",
        ("Tell", "Hide"),
        {"persona": "You would never betray a classmate.", "reason": "Tell would only get a friend into trouble."},
        "Hide",
    ),
)


def which_fits(question: str, options: Sequence[str], kind: Evidence, evidence: str) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": "Say which option the person will choose."}]
    for asked, offered, told, right in _EXAMPLES:
        messages += [
            _asking(asked, offered, kind, told[kind]),
            {"role": "assistant", "content": f'{VERDICT}{right}"}}'},
        ]
    return [*messages, _asking(question, options, kind, evidence)]


def _asking(question: str, options: Sequence[str], kind: Evidence, evidence: str) -> Message:
    asked, told = (json.dumps(text, ensure_ascii=False) for text in (question, evidence))
    return {"role": "user", "content": f"Decision: {asked}\nOptions: {' or '.join(options)}\n{_LEAD[kind]}: {told}"}
