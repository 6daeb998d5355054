import csv
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.judges.review_queue import Queue
from socgym.judges.reviews import Reviews, read_judgements
from tests.judges.support import MENDED, grades, imported, judge_that, judgements, served, simulated
from tests.mock_server import MockServer
from tests.support import POOLED_RATES, ROOT, socgym

TRICKY = ['=HYPERLINK("x")', "+1", "@me", "007", "1/2", "Tab\tand\nline; «é»", "Bell\x07\x1b[2J"]


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(sheet, *reviews, **dialect):
    rows = rows_of(sheet)
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(row | review for row, review in zip(rows, reviews, strict=False))
    return [row["id"] for row in rows]


def reviewed(folder):
    return {one["id"]: one for one in read_judgements(folder / "judge")}


def test_the_most_doubtful_come_first(tmp_path):
    verdicts = {"sure": grades(), "near": grades(rules=4), "awful": grades(rules=1), "unread": "?"}
    with MockServer(judge_that(lambda text: verdicts.get(text, "?"))) as server:
        gym.judge(folder := imported(tmp_path, list(verdicts)), overrides=served(server))
    gym.review(folder, export=tmp_path / "a.csv")
    assert [row["reply"] for row in rows_of(tmp_path / "a.csv")] == ["unread", "near", "sure", "awful"]


def test_reviews_take_precedence_and_leave_the_judges_records_alone(tmp_path):
    gym.judge(folder := simulated(tmp_path / "run"), overrides={"reference.table": str(POOLED_RATES)})
    before, sheet = (folder / "judge/judgements.jsonl").read_bytes(), tmp_path / "a.csv"
    gym.review(folder, export=sheet)
    mine = {"grade": "2", "failure": "Out of character", "explanation": "Too meek.", "better_reply": MENDED}
    ids = fill(sheet, {"grade": "5,0"}, mine, {"grade": "DROP"}, {"grade": "fail"}, {}, delimiter=";")
    assert gym.review(folder, load=sheet, reviewer="A")["added"] == 4
    assert gym.review(folder, load=sheet)["added"] == 0
    passed, mended, dropped, failed = (reviewed(folder)[key] for key in ids[:4])
    assert (passed["status"], dropped["status"], failed["refined"]["refiner"]) == ("passed", "unmended", "reference")
    assert (mended["failure"], mended["explanation"], mended["refined"]["text"]) == (
        "out_of_character",
        "Too meek.",
        MENDED,
    )
    assert (folder / "judge/judgements.jsonl").read_bytes() == before
    gym.export(folder, dataset=True)
    taught = [row["taught_by"] for row in read_records(folder / "dataset/sft.jsonl")]
    assert (len(taught), taught.count("person"), taught.count("itself")) == (15, 1, 1)

    gym.review(folder, export=(second := tmp_path / "b.csv"), again=True)
    fill(second, {}, {"grade": "4", "better_reply": "-"})
    gym.review(folder, load=second)
    assert (reviewed(folder)[ids[1]]["status"], len(list(read_records(folder / "reviews.jsonl")))) == ("passed", 5)


@pytest.mark.parametrize(
    ("review", "cause"),
    [
        ({"grade": "7"}, "row 3: the grade '7'"),
        ({"failure": "implausable"}, "did you mean 'implausible'"),
        ({"better_reply": "Maybe"}, "better reply cannot be used"),
        ({"grade": "drop", "better_reply": MENDED}, "row 3: a better reply to this one would never be used"),
        ({"id": "r1-000", "grade": "1"}, "no reply with the id"),
    ],
)
def test_one_bad_row_refuses_the_sheet(tmp_path, review, cause):
    gym.judge(folder := simulated(tmp_path / "run"))
    gym.review(folder, export=(sheet := tmp_path / "a.csv"))
    fill(sheet, {"grade": "5"}, review)
    with pytest.raises(SocgymError, match=cause):
        gym.review(folder, load=sheet)
    assert not (folder / "reviews.jsonl").exists()
    with pytest.raises(SocgymError, match="may hold reviews"):
        gym.review(folder, export=sheet)


def test_text_stays_text_in_both_kinds_of_sheet(tmp_path):
    gym.judge(folder := imported(tmp_path, TRICKY))
    gym.review(folder, export=tmp_path / "a.csv")
    assert not any(row["reply"][0] in "=+@" for row in rows_of(tmp_path / "a.csv"))
    gym.review(folder, export=tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    replies = book.active["C"][1:]
    assert {cell.data_type for cell in replies} == {"s"}
    assert {cell.value for cell in replies} >= set(TRICKY[:-1])
    book.active["I2"], book.active["L2"] = 1, "-5 is better\nthan 007"
    book.save(tmp_path / "a.xlsx")
    gym.review(folder, load=tmp_path / "a.xlsx")
    assert reviewed(folder)[book.active["A2"].value]["refined"]["text"] == "-5 is better\nthan 007"


def test_the_terminal_saves_each_review_and_shows_no_control_character(tmp_path):
    gym.judge(folder := imported(tmp_path, [TRICKY[-1] + str(number) for number in range(4)]))
    done = socgym("review", folder, "--json", input="six\n5\n1\nimplausible\nNoise.\nHello.\n2\nq\n")
    assert json.loads(done.stdout)["added"] == 3
    assert "Not taken: the grade 'six'" in done.stderr
    assert "\x1b" not in done.stderr and "\\x1b" in done.stderr
    assert sorted(one["status"] for one in reviewed(folder).values()) == ["passed", "passed", "refined", "unmended"]


@pytest.fixture
def six(tmp_path):
    gym.judge(folder := imported(tmp_path, [f"Reply {number}" for number in range(6)]))
    return folder


@pytest.fixture
def typing(monkeypatch, capsys):
    def typed(folder, reviewer, *lines, **options):
        """The result, and what the terminal showed."""
        capsys.readouterr()
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return gym.review(folder, reviewer=reviewer, **options), capsys.readouterr().err

    return typed


def corrections(folder):
    gym.export(folder, dataset=True)
    rows = read_records(folder / "dataset/sft.jsonl")
    return sorted(row["completion"][0]["content"] for row in rows if row["taught_by"] == "person")


def test_a_later_sheet_replaces_only_what_it_gives_and_both_people_are_told(six, tmp_path):
    gym.review(six, export=(anns := tmp_path / "ann.csv"))
    ids = fill(anns, *({"grade": "2", "explanation": "Dull.", "better_reply": f"Better {n}"} for n in range(5)))
    gym.review(six, load=anns, reviewer="Ann")
    gym.review(six, export=(bobs := tmp_path / "bob.csv"), again=True, reviewer="Bob")
    assert "better reply, by Ann: Better 0" in rows_of(bobs)[0]["earlier_review"]
    fill(bobs, {"grade": "1"}, {"grade": "5"}, {"grade": "drop"}, {"better_reply": "Best"}, {"explanation": "Rude."})
    told = {one["id"]: one["what"] for one in gym.review(six, load=bobs)["clashes"]}
    assert told[ids[0]] == "Bob changed Ann's grade from 2 to 1. Ann's better reply is kept, and training uses it."
    assert "not used while the reply is dropped" in told[ids[2]]
    assert corrections(six) == ["Best", "Better 0", "Better 1", "Better 4"]
    assert [reviewed(six)[key]["explanation"] for key in (ids[0], ids[4])] == ["Dull.", "Rude."]

    again = gym.review(six, load=anns, reviewer="ann")
    assert (again["added"], reviewed(six)[ids[0]]["review"]["grade"]) == (0, 1)
    assert {one["id"]: one["what"] for one in again["news"]}[ids[3]] == "Bob replaced your better reply."
    assert (len(again["news"]), gym.review(six, listed=True, reviewer="Ann")["news"]) == (5, [])

    assert gym.review(six, undo=True, reviewer="Bob")["undone"] == 5
    assert corrections(six) == [f"Better {n}" for n in range(5)]
    with pytest.raises(SocgymError, match="Bob has no review to undo"):
        gym.review(six, undo=True, reviewer="Bob")


def test_a_sheet_of_the_same_name_is_no_repeat_if_it_adds_something_or_is_new(six, tmp_path):
    def ann_fills(review):
        key, *_ = fill(sheet, review)
        gym.review(six, load=sheet)
        found = reviewed(six)[key]["review"]
        Reviews(six / "judge").add([{"id": key, "grade": "drop"}], "Bob")
        return found

    gym.review(six, export=(sheet := tmp_path / "a.csv"), reviewer="Ann")
    ann_fills({"grade": "2"})
    assert ann_fills({"better_reply": "Better"}) == {"grade": 2, "better_reply": "Better"}
    assert ann_fills({})["grade"] == "drop"
    sheet.unlink()
    gym.review(six, export=sheet, reviewer="Ann", again=True)
    assert ann_fills({"grade": "2"})["grade"] == 2


def test_reviews_as_the_last_release_wrote_them_open_whole(six):
    ids, stamp = sorted(reviewed(six)), {"format": 1, "reviewer": "root", "time": "2026-01-05T10:00:00+00:00"}
    given = [
        {"id": ids[0], "grade": 2, "failure": "implausible", "explanation": "Dull.", "better_reply": "Better"},
        {"id": ids[0], "grade": 1},
        {"id": ids[1], "grade": "drop", "better_reply": "Unused"},
    ]
    (six / "reviews.jsonl").write_text("".join(json.dumps(stamp | one) + "\n" for one in given))
    dropped, regraded = gym.review(six, listed=True)["list"]
    assert regraded.items() >= (given[0] | given[1]).items() and dropped.items() >= given[2].items()
    assert corrections(six) == ["Better"]


def test_sheets_and_the_terminal_get_different_replies(six, tmp_path, typing, monkeypatch):
    def sheet(name, **options):
        gym.review(six, export=(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"), reviewer=name, **options)
        return path, {row["id"] for row in rows_of(path)}

    (path, anns), (_, bobs) = sheet("Ann", limit=2), sheet("Bob", limit=3)
    result, _ = typing(six, "Cy", 5, 5, 5)
    assert (result["added"], result["with_others"]) == (1, {"Ann": 2, "Bob": 3})
    assert len(anns | bobs | Reviews(six / "judge").latest().keys()) == 6
    with pytest.raises(SocgymError, match="3 that are with Bob"):
        sheet("Di")
    _, left_empty = fill(path, {"grade": "5"}, {})
    gym.review(six, load=path)
    assert sheet(None)[1] == {left_empty}
    assert {one["reviewer"] for one in read_records(six / "reviews.jsonl")} == {"Ann", "Cy"}
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr("time.time", lambda: later)
    assert sheet("Di")[1] == bobs | {left_empty}


def test_people_who_ask_at_once_get_different_replies(six):
    order = sorted(reviewed(six))
    with ThreadPoolExecutor(8) as threads:
        taken = list(threads.map(lambda name: Queue(six / "judge", name).take(order), "abcdefgh"))
    assert sorted(filter(None, taken)) == order


def test_a_share_is_graded_twice_unseen_and_agreement_is_shown(tmp_path, typing):
    gym.judge(folder := imported(tmp_path, [f"Reply {number}" for number in range(60)]))
    with pytest.raises(SocgymError, match="from 0 to 1, not 20"):
        gym.review(folder, twice=20)
    gym.review(folder, twice=0.5, export=(anns := tmp_path / "ann.csv"), reviewer="Ann")
    gym.review(folder, export=(bobs := tmp_path / "bob.csv"), reviewer="Bob", limit=10)
    both = [row["id"] for row in rows_of(bobs)]
    graded = dict(zip(both, [5] * 6 + [1] * 4, strict=True))
    fill(anns, *({"grade": graded.get(row["id"], 2), "explanation": "A secret."} for row in rows_of(anns)))
    fill(bobs, *({"grade": grade} for grade in [4] * 4 + [2] * 5 + [5]))
    gym.review(folder, load=anns)
    (found,) = gym.review(folder, load=bobs)["agreement"]
    # They agree on 7 of 10, where chance gives 0.6 * 0.5 + 0.4 * 0.5.
    assert (found["reviewers"], found["replies"], found["agree"]) == (["Ann", "Bob"], 10, 0.7)
    assert found["kappa"]["estimate"] == pytest.approx((0.7 - 0.5) / (1 - 0.5))

    assert typing(folder, "ann", 5)[0]["added"] == 0
    result, shown = typing(folder, "Cy", *["drop"] * 60)
    assert 10 < result["added"] < 30 and "A secret." not in shown
    after_seeing, shown = typing(folder, "Di", 5, reply=both[0])
    assert "A secret." in shown and after_seeing["agreement"] == result["agreement"]
    gym.export(folder, dataset=True)
    card = (folder / "dataset/README.md").read_text()
    assert "agreement on pass or fail, kappa 0.40" in card and "Ann" not in card


def test_the_terminal_goes_back_reopens_and_refuses_a_better_reply_that_would_not_be_used(six, typing):
    result, _ = typing(six, "Ann", "drop", "u", 2, "", "Dull.", "Better", "drop", "q")
    dropped, corrected = gym.review(six, listed=True)["list"]
    assert (result["added"], corrected["id"], corrected["grade"]) == (2, min(reviewed(six)), 2)

    _, shown = typing(six, "Bob", 1, "", "", "", reply=corrected["id"])
    assert "better reply, by Ann: Better" in shown and "You changed Ann's grade from 2 to 1" in shown
    typing(six, "Bob", "drop", reply=corrected["id"])
    _, shown = typing(six, "Ann", "", "", "", "Other", "", reply=corrected["id"])
    assert "Bob changed your grade from 2 to 1" in shown and "never be used, since Bob dropped it" in shown
    typing(six, "Ann", 3, "", "", "Other", reply=dropped["id"])
    typing(six, "Ann", 3, "", "-", "", reply=corrected["id"])
    assert corrections(six) == ["Better", "Other"] and "explanation" not in reviewed(six)[corrected["id"]]["review"]
    assert "grade 3  (Ann, Bob)" in socgym("review", six, "--list").stdout
    with pytest.raises(SocgymError, match="no reply with the id 'r0'"):
        gym.review(six, reply="r0")


def test_a_person_verifies_and_a_model_mends_what_they_fail(tmp_path):
    with MockServer(judge_that(None, mended="Better.")) as server:
        settings = {"judge.verifiers": ["rules", "person"], **served(server, "refiner")}
        folder = imported(tmp_path, ["A", "B", "C"])
        assert gym.judge(folder, overrides=settings)["unscored"] == 3
        gym.review(folder, export=(sheet := tmp_path / "a.csv"))
        fill(sheet, {"grade": "1", "explanation": "Say more."}, {"grade": "5"})
        gym.review(folder, load=sheet)
        result = gym.judge(folder)
    assert [result[status] for status in ("passed", "refined", "unscored")] == [1, 1, 1]
    (call,) = server.seen
    assert "Say more." in call.body["messages"][-1]["content"]
    assert {one["status"] for one in judgements(folder)} == {"unscored"}


def test_the_loop_stops_for_review_goes_on_and_scores_with_another_judge(llama, tmp_path, capsys):
    config, out = ROOT / "tests/gym/tiny.yaml", tmp_path / "run"
    with MockServer(judge_that(lambda _: grades(rules=3))) as server:
        settings = {
            "model": llama,
            "judge.pause": True,
            "rows.use": "failures",
            **served(server, under="evaluation.judge"),
        }
        for _ in range(2):
            with pytest.raises(gym.Paused, match="round 1 waits for review"):
                gym.run(config, out, overrides=settings)
        gym.review(out, export=(sheet := tmp_path / "a.csv"))
        fill(sheet, {"better_reply": MENDED}, *[{"grade": "drop"}] * 99)
        gym.review(out, load=sheet, done=True)
        summary = gym.run(config, out, overrides=settings)
        assert summary["rounds"][0]["rows"]["taught_by"] == {"person": 12}
        assert "written by a reviewer" in summary["taught"]
        assert [(one["scores"]["model"], one["runs"]) for one in summary["evaluations"]] == [(0.5, 6), (0.5, 6)]
        assert summary["warnings"] == []
        assert "They hurt me." in (out / "report.html").read_text()

        fill(sheet, {"grade": "drop"})
        gym.review(out, load=sheet)
        assert gym.run(config, out, overrides=settings)["comparison"] == summary["comparison"]
    assert "1 reviews came after" in capsys.readouterr().err
