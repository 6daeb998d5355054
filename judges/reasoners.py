"""Naming a failure and explaining it: from the verifiers' evidence, or by a model."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from socgym.core.models.base import Message
from socgym.core.records import Json
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case, Finding
from socgym.judges.quoting import quoted
from socgym.sims.decision import Choice, Text
from socgym.sims.parsing import Unparsed, parse_reply

_EXPLANATION = Text("explanation", max_length=400, description="one or two sentences")


def explain(case: Case, findings: Iterable[Finding]) -> str:
    if not (found := list(findings)):
        return "No verifier could judge this reply."
    evidence = {key: value for finding in found for key, value in finding.evidence.items()}
    sentences = [f"Not a valid reply: {evidence['why']}."] if "why" in evidence else []
    if case.prompt and (as_asked := evidence.get("as_asked")):
        others = [evidence[key] for key in ("reworded", "people") if key in evidence]
        # The option on which they differ most; of two options, always the first.
        shown = max(range(len(as_asked)), key=lambda i: round(max(abs(as_asked[i] - o[i]) for o in others), 9))
        sentence = f"Chooses {case.prompt.decision.options[shown]} {as_asked[shown]:.0%} of the time as asked"
        if "reworded" in evidence:
            sentence += f", and {evidence['reworded'][shown]:.0%} when reworded ({evidence['change']})"
        if "people" in evidence:
            sentence += f"; people do {evidence['people'][shown]:.0%} here"
        sentences.append(f"{sentence}.")
    sentences += [finding.evidence["said"] for finding in found if "said" in finding.evidence]
    return " ".join(sentences) or "A valid reply."


@dataclass(frozen=True)
class ModelReasoner:
    sitting: Sitting

    async def diagnose(self, case: Case, verdict: Json) -> Json:
        """Changes to the verdict. If the model's answer is unreadable, the evidence stands."""
        failures = self.sitting.rubric.failures
        task = [
            quoted(case, self.sitting.settings.max_characters),
            f"It scored {verdict['score']:.2f} of 1. The checks found: {json.dumps(verdict['explanation'])}",
            "The failures:\n" + "\n".join(f"- {name}: {meaning}" for name, meaning in failures.items()),
            'Answer with one JSON object that has the keys "failure" and "explanation".',
        ]
        messages: list[Message] = [
            {"role": "system", "content": self.sitting.rubric.reasoner},
            {"role": "user", "content": "\n\n".join(task)},
        ]
        fields = {
            "failure": {"type": "string", "enum": list(failures)},
            "explanation": {"type": "string", "maxLength": _EXPLANATION.max_length},
        }
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        reply = await self.sitting.write("reasoner", case.key, messages, schema)
        try:
            named = parse_reply(reply.text, [Choice("failure", list(failures)), _EXPLANATION], {})
        except Unparsed:
            return {}
        return {} if reply.failure else {**named, "reasoner": "model"}
