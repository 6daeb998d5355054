"""What the network is asked to compute for one sequence in one pass."""

from dataclasses import dataclass

import torch


@dataclass
class Span:
    """New tokens of one sequence. `slots` lists the earlier tokens' slots, then theirs."""

    tokens: list[int]
    positions: list[int]
    slots: torch.Tensor
    outputs: int
    """How many of the last tokens need logits."""
    visible: torch.Tensor
    """[new token, slot]: what each may attend to."""

    def within(self, window: int | None) -> torch.Tensor:
        if window is None:
            return self.visible
        key_positions = torch.tensor([*range(len(self.slots) - len(self.tokens)), *self.positions])
        return self.visible & (torch.tensor(self.positions)[:, None] - key_positions < window)
