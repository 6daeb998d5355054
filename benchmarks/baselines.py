"""What a researcher would write with transformers alone. The adapter is merged, which favours the baseline."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from peft import PeftModel

from socgym.core.records import Json
from socgym.models.base import Sampling, normalise

_BATCH = 8


class Plain:
    def __init__(self, name: str, adapter: Path, device: torch.device) -> None:
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
        base = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.model = PeftModel.from_pretrained(base, adapter).merge_and_unload().to(device).eval()

    def text(self, request: Json) -> str:
        opened = self.tokenizer.apply_chat_template(request["messages"], tokenize=False, add_generation_prompt=True)
        return opened + request.get("prefix", "")

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False).input_ids

    def seconds_a_generate(self, requests: Sequence[Json], sampling: Sampling) -> tuple[float, float]:
        """Also the mean length of a reply."""
        torch.manual_seed(0)
        started, written = time.monotonic(), 0
        for request in requests:
            inputs = self._encode([self.text({"messages": request["messages"]})])
            options = {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": 0}
            output = self.model.generate(**inputs, do_sample=True, max_new_tokens=sampling.max_tokens, **options)
            written += output.shape[1] - inputs["input_ids"].shape[1]
        return (time.monotonic() - started) / len(requests), written / len(requests)

    @torch.inference_mode()
    def seconds_a_prompt_in_batches(self, requests: Sequence[Json]) -> float:
        """One row for each prompt and logits for its last token only, though options have several tokens."""
        started = time.monotonic()
        for first in range(0, len(requests), _BATCH):
            inputs = self._encode([self.text(request) for request in requests[first : first + _BATCH]])
            self.model(**inputs, logits_to_keep=1, use_cache=False).logits.cpu()
        return (time.monotonic() - started) / len(requests)

    @torch.inference_mode()
    def probabilities(self, request: Json) -> list[float]:
        totals = []
        for option in request["options"]:
            tokens = self._encode([self.text(request) + option])["input_ids"]
            logits = self.model(input_ids=tokens, use_cache=False).logits[0, :-1]
            totals.append(logits.log_softmax(-1).gather(1, tokens[0, 1:, None]).cpu().double().sum().item())
        return normalise(totals)

    def _encode(self, texts: list[str]) -> Json:
        return self.tokenizer(texts, add_special_tokens=False, padding=True, return_tensors="pt").to(self.model.device)
