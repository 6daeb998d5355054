"""The steps of a graph, and the folders of a loop, in plain words."""

import re

_STEPS = {
    "audit-0": "audit before tuning",
    r"audit-(\d+)": r"audit after round \1",
    "general-0": "general ability before tuning",
    r"general-(\d+)": r"general ability after round \1",
    r"round-(\d+)-judge": r"round \1: simulate, judge the replies and write examples",
    r"round-(\d+)-train": r"round \1: tune the model",
    "audit-(.+)": r"audit of \1",
    "pilot": "pilot, to choose the number of runs",
    "study": "run the groups, and audit the claim",
    "report": "write the report",
}
_FOLDERS = {
    "evaluation-0": "judge's score before tuning",
    r"evaluation-(\d+)": r"judge's score after round \1",
    r"round-(\d+)": r"round \1",
    "judge": "judge the replies",
    "rows": "write examples to learn from",
    "mix": "mix the tasks' examples",
    "train": "tune the model",
}


def step_in_words(name: str) -> str:
    loop, _, own = name.rpartition(".")  # as in a sweep
    if loop and (words := _in_words(own, _STEPS)) != own:
        return f"{loop}: {words}"
    return _as_a_title(_in_words(name, _STEPS))


def folder_in_words(path: str) -> str:
    return _as_a_title(": ".join(_in_words(part, _STEPS | _FOLDERS) for part in path.removeprefix("tasks/").split("/")))


def _in_words(name: str, known: dict[str, str]) -> str:
    return next((found.expand(words) for form, words in known.items() if (found := re.fullmatch(form, name))), name)


def _as_a_title(words: str) -> str:
    return words[:1].upper() + words[1:]
