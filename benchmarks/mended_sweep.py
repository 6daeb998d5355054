"""Sweeps the trainer's settings on what a judge mended in a loop's first round.

    python benchmarks/mended_sweep.py runs/vr2t dpo '{learning_rate: 2e-4}' '{learning_rate: 5e-4, beta: 0.1}'

Each mapping holds TRL's settings, and any of `train`, such as `anchor`. The score is on fresh runs.
"""

import sys
from pathlib import Path

from socgym.audits.general.comparison import compare_general
from socgym.audits.general.stage import measure, read_general
from socgym.core.hashing import digest
from socgym.core.stage import read_stage
from socgym.core.yamlfiles import parse_mapping
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.evaluation import describe_score, evaluate, evaluations_in
from socgym.gym.loop.folder import Loop
from socgym.judges.rows.stage import ROWS, write_rows
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train


def main(folder: Path, method: str, candidates: list[str]) -> None:
    config = LoopConfig.parse(read_stage(folder).config, str(folder))
    home, untuned = folder.with_name(f"{folder.name}-sweep"), Loop(config, folder).source_after(0)
    rows = write_rows(folder / "round-1/judge", config.rows, {}, None, method=method, folder=home / method)
    print(f"{rows['rows']} rows; untuned score {describe_score(evaluations_in(folder, 0)[0])}")
    for candidate in candidates:
        trl, place = parse_mapping(candidate, candidate), home / digest([method, candidate])[:8]
        own = {key: trl.pop(key) for key in TrainSettings.model_fields.keys() & trl}
        settings = config.train.model_copy(update={"method": method, **own, "trl": trl})
        model = config.model, config.backend, None
        train(home / method / ROWS, *model, settings, place / "train", anchor_place=folder / "anchor")
        tuned = untuned.tuned_as(place / "train" / settings.product)
        harm = compare_general(read_general(folder / "general-0"), measure(config.general, tuned, place / "general"))
        with tuned.open() as player:
            evaluate(Loop(config, place).trained[0], 0, player)
        (score,) = evaluations_in(place, 0)
        print(
            f"{method} {candidate}: score {describe_score(score)}, valid {score['scores']['rules']:.0%}, perplexity "
            f"× {harm['perplexity_ratio']:.3f}, instructions {harm['instructions']['after']:.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
