"""Who gets the teacher's attention? The S-Researcher paper's three hypotheses, set against observed attention."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from socgym.core.settings import Settings
from socgym.sims.agents.mail import Event
from socgym.sims.agents.profiles import Agent, Attributes, Column, Population
from socgym.sims.decision import REASON, Choice, Decision, Fact, History, Listing, Number
from socgym.sims.engine import Run
from socgym.sims.exhibits import Bars, Lines
from socgym.sims.measures import ranks, spearman, z_scores
from socgym.sims.policies import any_option
from socgym.sims.scenario import SHIPPED, Contrast, Metrics, Scenario

Hypothesis = Literal["expression", "merit", "elite"]
HYPOTHESES: dict[Hypothesis, tuple[str, str]] = {
    "expression": ("expression", "Speaking"),
    "merit": ("achievement", "Grades"),
    "elite": ("ses", "Family status"),
}
"""The one trait that can be seen under each: its column, and its heading in a prompt."""
PAPER_RHO = {"expression": 0.152, "merit": 0.122, "elite": 0.113}
RAISE, WAIT = "Raise", "Wait"


def in_proportion(decision: Decision, rng: random.Random) -> int:
    """Calls on a student with a chance in proportion to the rating that is shown."""
    rows = decision.view.rows if decision.view else ()
    return rng.choices(range(1, len(rows) + 1), [float(row["rating"]) for row in rows])[0]


class Planted(Settings):
    """Weights on a synthetic student's attention. The defaults are the paper's regression on its survey."""

    expression: float = 0.349
    achievement: float = 0.034
    ses: float = 0.029


class Params(Population):
    USUAL_SIZE = 5525
    COLUMNS = (Column("class"), *(Column(name, float) for name in ("expression", "achievement", "ses", "attention")))

    rounds: int = Field(default=30, ge=1, le=10_000)
    hypotheses: list[Hypothesis] = Field(default=list(HYPOTHESES), min_length=1)
    hands: bool = False
    """Students first decide whether to raise a hand, which costs a decision for each of them in every round."""
    class_size: int = Field(default=25, ge=2, le=100)
    planted: Planted = Planted()
    rule: Literal["proportional"] | None = None

    def draw_traits(self, rng: random.Random) -> list[Attributes]:
        classes, weights = self.classes, dict(self.planted)
        noise = math.sqrt(max(1 - sum(weight**2 for weight in weights.values()), 0))

        def student(place: int) -> Attributes:
            traits = {name: round(rng.gauss(), 3) for name in weights}
            attention = sum(weights[name] * traits[name] for name in weights) + rng.gauss(0, noise)
            return {"class": str(place * classes // self.size + 1), **traits, "attention": round(attention, 3)}

        return [student(place) for place in range(self.size)]

    def metric(self, measure: str, hypothesis: str) -> str:
        """A lone hypothesis is not named, so that a study can set one against another."""
        return f"{measure}_{hypothesis}" if len(self.hypotheses) > 1 else measure

    @property
    def listed_classes(self) -> Counter[str]:
        return Counter(str(row["class"]).casefold() for row in self.profiles.rows(self.COLUMNS).values())

    @property
    def classes(self) -> int:
        return len(self.listed_classes) or max(self.size // self.class_size, 1)

    @model_validator(mode="after")
    def _can_be_ranked(self) -> Self:
        if len(set(self.hypotheses)) < len(self.hypotheses):
            raise ValueError("hypotheses names one of them twice")
        if self.profiles.table and (self.planted != Planted() or self.class_size != 25):
            raise ValueError("planted and class_size shape synthetic students, and a table is given")
        for name, students in self.listed_classes.items():
            if students == 1:
                raise ValueError(f"{self.profiles.table}: the class '{name}' has one student, and so no ranking")
        return self


async def play(run: Run, params: Params) -> Metrics:
    students = run.cast(params.populate("student", run.seed))
    classes: defaultdict[str, list[Agent]] = defaultdict(list)
    for student in run.rng("seats").sample(students, len(students)):
        classes[student.traits["class"].casefold()].append(student)
    ratings = {name: tenths(students, HYPOTHESES[name][0]) for name in params.hypotheses}
    teachers = run.cast(
        [
            Agent(f"teacher {room} {name}", "teacher", {"class": room, "hypothesis": name})
            for name in params.hypotheses
            for room in classes
        ]
    )
    rule = in_proportion if params.rule else None

    async def teach(teacher: Agent) -> list[int]:
        """The seat that is called on in each round."""
        name, seated = teacher.traits["hypothesis"], classes[teacher.traits["class"]]
        rated = [(student, ratings[name][student.id]) for student in seated]
        called: list[int] = []

        async def offer(seat: int) -> None:
            (student, rating), step = rated[seat - 1], len(called) + 1
            asked = whether_to_raise(name, rating, [one == seat for one in called])
            answer = await run.decide(
                step, student.id, asked, rule=any_option if rule else None, purpose=f"hand:{name}"
            )
            if answer["hand"] == RAISE:
                run.mail.send(Event(student.id, step), [teacher.id])

        for step in range(1, params.rounds + 1):
            await run.each(range(1, len(seated) + 1) if params.hands else (), offer)
            hands = {hand.sender for hand in run.mail.inbox(teacher.id, Event, step, step)} if params.hands else None
            asked = whom_to_call(name, rated, called, hands, run.rng(f"fallback {teacher.id}").randint(1, len(seated)))
            called.append(int((await run.decide(step, teacher.id, asked, rule=rule))["seat"]))
        return called

    calls: defaultdict[str, list[list[int]]] = defaultdict(list)
    for teacher, called in zip(teachers, await run.each(teachers, teach), strict=True):
        calls[teacher.traits["hypothesis"]].append(called)
    observed = [z for seated in classes.values() for z in z_scores([one.traits["attention"] for one in seated])]

    def simulated(name: str, rounds: int) -> list[float]:
        rooms = zip(classes.values(), (called[:rounds] for called in calls[name]), strict=True)
        return [z for seated, called in rooms for z in z_scores([called.count(n + 1) for n in range(len(seated))])]

    steps = range(1, min(params.rounds, 100) + 1)
    final = {name: simulated(name, params.rounds) for name in calls}
    rho = {name: spearman(final[name], observed) for name in calls}
    errors = {name: math.dist(final[name], observed) / math.sqrt(len(observed)) for name in calls}
    run.show(
        Bars("Fit to observed attention", "Spearman's rho", rho),
        Lines(
            "Spearman's rho so far",
            "round",
            {n: [spearman(simulated(n, step), observed) for step in steps] for n in calls},
        ),
    )
    fits: dict[str, Metrics] = {"rho": rho, "rmse": errors}
    return {params.metric(measure, name): fits[measure][name] for measure in fits for name in calls}


def tenths(students: Sequence[Agent], trait: str) -> dict[str, int]:
    """From 1 to 10 by rank among all students, so that a table's units do not matter."""
    ranked = zip(students, ranks([student.traits[trait] for student in students]), strict=True)
    return {student.id: int(10 * (rank - 0.5) / len(students)) + 1 for student, rank in ranked}


def whom_to_call(
    name: Hypothesis, rated: Sequence[tuple[Agent, int]], called: Sequence[int], hands: set[str] | None, fallback: int
) -> Decision:
    heading = HYPOTHESES[name][1]
    columns, sentence = {"who": "Seat", "rating": heading}, f"Seat {{who}}: {heading.lower()} {{rating}}."
    rows: list[Attributes] = [
        {"who": one.as_seen(str(n)), "rating": rating} for n, (one, rating) in enumerate(rated, 1)
    ]
    if hands is not None:
        columns, sentence = columns | {"hand": "Hand"}, sentence + " Hand {hand}."
        rows = [row | {"hand": "up" if one.id in hands else "down"} for row, (one, _) in zip(rows, rated, strict=True)]
    return Decision(
        persona=[Fact("You are the teacher of a class of {students}.", {"students": len(rated)}, "Role")],
        rules=[
            Fact("In each lesson you have time to attend to one student.", label="Lessons"),
            Fact("Ratings run from 1, the lowest, to 10, the highest.", label="Ratings"),
        ],
        history=History(
            {"round": "Lesson", "seat": "Seat"},
            "In lesson {round} you attended to seat {seat}.",
            [{"round": step, "seat": seat} for step, seat in enumerate(called, start=1)],
            links=[("You", "attended to seat", "seat")],
        ),
        situation=[Fact("Your students:")],
        view=Listing(columns, sentence, rows),
        question=Fact("Which seat do you attend to in this lesson?"),
        answer=[Number("seat", 1, len(rated)), REASON],
        fallback={"seat": fallback},
        state={"hypothesis": name},
    )


def whether_to_raise(name: Hypothesis, rating: int, was_called: Sequence[bool]) -> Decision:
    own: Attributes = {"trait": HYPOTHESES[name][1].lower(), "rating": rating}
    rows: list[Attributes] = [
        {"round": n, "who": "you" if me else "another"} for n, me in enumerate(was_called, start=1)
    ]
    return Decision(
        persona=[Fact("You are a student, rated {rating} out of 10 for {trait}.", own, "Role")],
        rules=[Fact("In each lesson the teacher has time to attend to one student.", label="Lessons")],
        history=History(
            {"round": "Lesson", "who": "Attended to"}, "In lesson {round} the teacher attended to {who}.", rows
        ),
        question=Fact("The teacher asks a question. Do you raise your hand, or wait?"),
        answer=[Choice("hand", [RAISE, WAIT]), REASON],
        fallback={"hand": WAIT},
    )


def raised_and_lowered(params: Params) -> list[tuple[Decision, Decision]]:
    """About hands, since a response to a rating would presume a hypothesis."""

    def lesson(ratings: Sequence[int], hand: str) -> Decision:
        rated = [(Agent(str(seat), "student"), rating) for seat, rating in enumerate(ratings, start=1)]
        return whom_to_call(params.hypotheses[0], rated, [], {hand}, 1)

    classes = [(5, 5, 5, 5), (2, 9, 6, 4), (8, 3, 7, 1), (6, 1, 10, 4)]
    return [(lesson(ratings, "2"), lesson(ratings, "3")) for ratings in classes]


def remarks(params: Params, runs: Sequence[Metrics]) -> list[str]:
    said = [
        "The students and their attention are synthetic, so this says nothing of real classrooms."
    ] * params.is_synthetic
    rhos: Mapping[str, list[float | None]] = {
        name: [run[params.metric("rho", name)] for run in runs] for name in params.hypotheses
    }
    if len(rhos) > 1 and all(None not in values for values in rhos.values()):
        means = {name: fmean(value or 0 for value in values) for name, values in rhos.items()}
        order = sorted(means, key=means.__getitem__, reverse=True)
        wins = sum(
            all((rho or 0) > (rhos[other][n] or 0) for other in order[1:]) for n, rho in enumerate(rhos[order[0]])
        )
        said.append(f"By mean rho the order is {', '.join(order)}; {order[0]} fits best in {wins} of {len(runs)} runs.")
    return said


scenario = Scenario(
    domain="education",
    description="A teacher divides attention among students who differ in ability, background and how they speak up.",
    source="S-Researcher",
    params=Params,
    play=play,
    ranges=lambda params: (
        {params.metric("rho", name): (-1.0, 1.0) for name in params.hypotheses}
        | {params.metric("rmse", name): (0.0, 2.0) for name in params.hypotheses}
    ),
    decisions=lambda params: params.rounds * len(params.hypotheses) * (params.classes + params.hands * params.size),
    contrast=Contrast(2, "when only that seat's hand is up than when only another's is", raised_and_lowered),
    phrases=SHIPPED / "classroom.phrases.yaml",
    beside=lambda params: {
        "S-Researcher: 5,525 surveyed students": {
            params.metric("rho", name): PAPER_RHO[name] for name in params.hypotheses
        }
    },
    remarks=remarks,
    variants={
        "interaction_protocol": {"hands": {"hands": True}},
        "memory_and_temporality": {"ten_lessons": {"rounds": 10}},
    },
)
