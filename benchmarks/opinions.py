"""How often the rules read a free-text opinion rightly, abstain, or are wrong, on the model-labelled sets beside it.

Run: python benchmarks/opinions.py [SET ...] [--show]
To score another version's rules, run this file with that version of socgym installed.

A label is item A's share in per cent, `partial` (a part, with no figure), `unchanged`, `unspecified` (the writer
declines to name an amount), or `unclear` (the text does not tell, so any reading is wrong).
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from socgym.sims.scenarios._opinions import Reading, read
from socgym.sims.scenarios.opinion_dynamics import Params

SETS = Path(__file__).with_name("opinion_sets")
GRADES = ("right", "right kind, no figure", "abstained", "abstained on unclear", "wrong figure", "wrong kind")


def grade(reading: Reading | None, label: str) -> str:
    kind = reading.kind if reading else "unchanged"
    if kind == "unread":
        return "abstained on unclear" if label == "unclear" else "abstained"
    truth = Reading.of(float(label)) if label[0].isdigit() else None
    if kind != (truth.kind if truth else label):
        return "wrong kind"
    if not (truth and reading):
        return "right"
    if reading.percent is None:
        return "right kind, no figure"
    return "right" if abs(reading.percent - float(label)) < 0.5 else "wrong figure"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=sorted(SETS.glob("*.csv")))
    parser.add_argument("--show", action="store_true", help="list the opinions that were not read rightly")
    given = parser.parse_args()
    print(f"| Set | Opinions | {' | '.join(GRADES)} |\n{'|---' * (len(GRADES) + 2)}|")
    for path in given.sets:
        counts = Counter[str]()
        with path.open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                subject = Params(connotation=row["connotation"]).subject
                reading = read(row["opinion"], subject["item_a"], subject["item_b"])
                counts[result := grade(reading, row["label"])] += 1
                if given.show and result not in ("right", "abstained on unclear"):
                    print(f"{result} ({row['label']}): {row['opinion']}")
        print(f"| {path.stem} | {counts.total()} | {' | '.join(str(counts[one]) for one in GRADES)} |")


if __name__ == "__main__":
    main()
