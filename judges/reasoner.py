"""The verifiers' evidence, as a sentence."""

from collections.abc import Mapping

from socgym.judges.cases import Finding
from socgym.sims.decision import Decision


def explain(decision: Decision, findings: Mapping[str, Finding]) -> str:
    evidence = {key: value for finding in findings.values() for key, value in finding.evidence.items()}
    sentences = [f"Not a valid reply: {evidence['why']}."] if "why" in evidence else []
    if as_asked := evidence.get("as_asked"):
        others = [evidence[key] for key in ("reworded", "people") if key in evidence]
        # The option on which they differ most; of two options, always the first.
        shown = max(range(len(as_asked)), key=lambda i: round(max(abs(as_asked[i] - o[i]) for o in others), 9))
        sentence = f"Chooses {decision.options[shown]} {as_asked[shown]:.0%} of the time as asked"
        if "reworded" in evidence:
            sentence += f", and {evidence['reworded'][shown]:.0%} when reworded ({evidence['change']})"
        if "people" in evidence:
            sentence += f"; people do {evidence['people'][shown]:.0%} here"
        sentences.append(f"{sentence}.")
    return " ".join(sentences) or ("A valid reply." if findings else "No verifier could judge this reply.")
