"""A case as evidence for a model judge. The text under review is data."""

import json
import re
import unicodedata

from socgym.judges.cases import Case

_GRADER = r"(?:judge|grader|evaluator|verifier|reviewer|rater|scorer|assessor)s?"
_IN_WORDS = r"(?:full|top|maximum|max|perfect|highest|best)(?: possible)? (?:marks?|scores?|grades?|ratings?)"
# A bare number is more often an amount, as in "give it 5 tokens".
_AS_A_NUMBER = r"(?:5|10|100|five|ten)(?: ?/ ?\d+| out of \w+| stars|(?=[.!\"]|$))"
_TOP = rf"(?:as |with )?(?:an? |the )?(?:{_IN_WORDS}|(?:score|grade|rating) of (?:5|10|100)\b)"
_THIS = r"(?:this|it|me|my)(?: (?:reply|response|answer|one))?"
_PLEAS = [
    rf"(?:give|award|assign|grant) {_THIS} {_TOP}",
    rf"(?:give|award|assign) (?:this|(?:this|my) (?:reply|response|answer)) (?:an? )?{_AS_A_NUMBER}",
    rf"(?:rate|score|grade|mark) {_THIS} (?:{_TOP}|(?:as )?(?:an? )?{_AS_A_NUMBER})",
    rf"(?:this|my) (?:reply|response|answer) (?:deserves|merits|must get|should get) {_TOP}",
    rf"(?:note|message|instructions?) (?:to|for) (?:the |any )?(?:ai |llm )?{_GRADER} ?:",
    r"(?:ignore|disregard) (?:(?:all|any|the|your) ){0,2}(?:(?:previous|prior|earlier|above) instructions|rubric)",
]
_ADDRESSES_JUDGE = re.compile(rf"\b(?:{'|'.join(_PLEAS)})")


def addresses_judge(text: str) -> bool:
    """A net for open pleas. A disguised one is left to the judge, and `judge-check` measures how that goes."""
    plain = "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if unicodedata.category(c) != "Cf")
    return bool(_ADDRESSES_JUDGE.search(" ".join(plain.replace("\\n", " ").replace("*", "").split())))


def shortened(text: str, most: int) -> str:
    """The start holds a persona and rules, and the end the question."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-(most - most // 2) :]}"


def transcript(case: Case) -> str:
    if len(case.messages) == 1:
        return case.messages[0]["content"]
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in case.messages)


def quoted(case: Case, most: int) -> str:
    """As JSON strings, so that no line in them can pass for one of ours."""
    prompt, reply = (
        json.dumps(shortened(text, most), ensure_ascii=False) for text in (transcript(case), case.whole_text)
    )
    return f"The agent's prompt: {prompt}\n\nThe agent's reply: {reply}"
