"""How replies are judged, and how judgements become training rows."""

from typing import Literal

from pydantic import Field

from socgym.core.settings import Settings, UserFile

VerifierName = Literal["rules", "consistency", "reference"]


class JudgeSettings(Settings):
    verifiers: list[VerifierName] = Field(default=["rules", "consistency", "reference"], min_length=1)
    refiner: Literal["auto", "reference", "consensus"] = "auto"
    """`auto` takes people's rates where the reference has the state, and the consensus elsewhere."""
    threshold: float = Field(default=0.9, ge=0, le=1)


class RowSettings(Settings):
    count: int | None = Field(default=None, ge=1, le=10_000_000)
    """By default, one row for each usable reply."""
    use: Literal["all", "failures"] = "all"
    """Training on failures alone, as VR2T does, skews the rates."""
    wordings: Literal["seen", "logged"] = "seen"
    target: Literal["distribution", "sample"] = "distribution"
    balance: bool = True
    """Give each state an equal share, however rarely the model reached it."""
    per_wording: int = Field(default=4, ge=1, le=64)
    """Rows that share a drawn wording. SFT computes their common beginning once."""
    persona_share: float = Field(default=0, ge=0, le=1)
    """The share of rows that get a made-up persona, with the target shifted to suit it."""
    personas: UserFile | None = None
    """By default, the scenario's own table."""
    validation: float = Field(default=0, ge=0, le=0.5)
    """The share of runs that is kept out of training. Decisions within a run are alike, so no run is split."""
    seed: int = 0
