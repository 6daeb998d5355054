"""Messages are written for the command line. Here they name the workbench's fields and buttons instead."""

import re

_INSTEAD = {
    r"Run socgym review .* --done, and then the same command as now": "Review it, mark the review as done, and resume",
    r"\bRun the same command( again)?": "Resume",
    r"Raise it and run the same command": "Raise it in the settings",
    r"\brun the same command( again)?|(run|give) the command that started it again": "resume it",
    r"--set takes": "each line of the settings takes",
    r"(add )?--set model=NAME|add --model\b": "fill in the Model field",
    r"(?<=use |Use |add )--set ": "the setting ",
    r"--set ": "",
    r"--mode (\w+)": r"the setting mode=\1",
    r"give it as --adapter, and its base model as --model": "the Model field takes a whole model",
    r"add it as a --model\b": "audit it on that model",
    r"(as|with) --model\b": "in the Model field",
    r"give --model, or --from NAME": "name a model, or copy a scenario from the library",
    r"--model\b": "a model in the Model field",
    r"--base-url\b": "an address in the Server field",
    r"give --from\b": "copy one from the library",
    r"--from copies": "this copies",
    r"--from ": "",
    r"which socgym check lists": "which the scenario's editor lists",
}


def in_form_words(message: object) -> str:
    text = str(message)
    for said, instead in _INSTEAD.items():
        text = re.sub(said, instead, text)
    return text


def as_a_sentence(message: object) -> str:
    """A setting or an address at its start keeps its case."""
    return re.sub(r"^[a-z](?=[a-z]*(?:[ ,]|: |$))", lambda first: first[0].upper(), in_form_words(message))
