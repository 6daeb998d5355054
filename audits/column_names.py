"""What a column of somebody else's table seems to hold, by its name or its values."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

Role = Literal["round", "agent", "run", "model", "setting", "counter"]

_BEFORE = "(?:(?:id|no|nr|num|numero|index|current|cur|random|rand|rng) ?)?"
_ID = "(?: ?(?:id|uid|uuid|unq|no|nr|num|number|nummer|n|i|idx|ix|index|code|key|name|label|tag|slug|used))"
_ANY_WORDS = r"(?!.*\b(?:per|by|in|of|to|is|has)\b)(?:.* )?"
_RUNS = (
    "seeds?|rng|random state|run|replicat(?:e|ion)|simulation|(?:super)?game|episode|session|conversation|"
    "dialog(?:ue)?|rollout|trajectory|reali[sz]ation|participant|subject|respondent|dyad|semilla|semente|graine|"
    "(?:durch)?lauf|wiederholung|répétition|repetición|réplica|partie|partida|spiel|(?:随机)?种子|シード|시드"
)
_MODELS = (
    "models?|llm|lm|engine|checkpoint|ckpt|snapshot|backbone|adapter|provider|deployment|"
    "modell|modelo|modello|mod[eè]le|模型|モデル|모델"
)
# Only some words count with others before them: env_seed names a run, while final_round and cosine_sim are results.
_NAMES: dict[Role, str] = {
    "round": f"{_BEFORE}(?:(?:game |sim |subsession )?(?:round|rnd|turn|step|period|tick)|time ?step|t|day|wave|"
    f"generation|runde|ronda|rodada|tour|轮次|回合){_ID}*",
    "agent": f"{_BEFORE}(?:agent|player|actor|speaker|node|id in group|spieler|joueur|jugador|agente){_ID}*",
    "run": f"{_ANY_WORDS}(?:seed(?: ?val(?:ue)?)?|run|replicate)|{_ANY_WORDS}(?:{_RUNS}|match|rep|sim){_ID}+|"
    f"{_BEFORE}(?:{_RUNS}|rep|repeat|repetition|replica|sim|ep|conv|convo|subj|pid){_ID}*",
    "model": rf"{_ANY_WORDS}(?:{_MODELS})(?:{_ID}| ?(?:version|size|family|type|path|\d+|a|b))*",
    "setting": f"{_ANY_WORDS}(?:temperature|temp|top p|condition|cond|treatment|arm|setting|scenario|task|persona|"
    f"language|lang){_ID}*",
    "counter": f"{_BEFORE}(?:id|trial|iteration|iter|sample|draw|group|team|pair|room|world|user|chat|thread){_ID}*",
}
_MODEL_NAMES = re.compile(
    r"(?<![a-z])(?:(?:chat|openai)?gpt|claude|sonnet|llama|gemini|gemma|qwen|mi[sx]tral|deepseek|smollm|olmo|grok|"
    r"phi-?\d|o[134]-mini)",
    re.IGNORECASE,
)
_MOST_WORDS_IN_A_LABEL = 5


def role_of(name: str, values: Iterable[str] = ()) -> Role | None:
    """A `counter` names a run in some tables and a row in others. `values` are some of the distinct cells."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:100]))).casefold()
    role = next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, words)), None)
    labels = list(filter(None, values))

    def mostly(test: Callable[[str], object]) -> bool:
        return sum(bool(test(label)) for label in labels) > len(labels) / 2

    if role in ("model", "setting"):
        return role
    if mostly(lambda label: len(label.split()) > _MOST_WORDS_IN_A_LABEL or re.fullmatch(r"-?\d*[.,]\d*[1-9]0*", label)):
        return None  # a text or a measure
    return "model" if mostly(_MODEL_NAMES.search) and role != "run" else role
